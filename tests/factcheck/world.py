"""A model, a search engine and web sites on loopback, with settings that lead to them and to nothing else."""

import json
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from tests.command import attempt
from tests.factcheck.scripts import CLAIM, DOMAINS, QUERIES, SAYS, ScriptedModel, article
from tests.scripted import Reply, name_servers, scripted

DOSSIERS = "https://checks.example/"


class World:
    def __init__(self, folder, server):
        self.folder, self.server, self.model = folder, server, ScriptedModel(server)
        self.pages = {url: article(text) for url, text in SAYS.items()}
        self.results = dict(zip(QUERIES, [list(SAYS)[:3], list(SAYS)[3:]], strict=True))
        server.routes |= {"*": self._page, "/search": self._search}
        (folder / "domains.toml").write_text(DOMAINS)
        self.settings = {"provider": "openai", "model": "scripted", "search": "searxng", "searxng_url": server.url}
        self.settings |= {"verdicts": "verdicts", "domains": "domains.toml", "allow_loopback": True}
        self.settings |= {"operator": "Wexmere Checks", "opt_out": "Write to https://checks.example/stop"}
        self.report, self.more_settings = {"dossier_url": DOSSIERS}, ""
        self.is_openai_itself = False

    def stand_in_for_openai(self, monkeypatch):
        """With no model_url. The provider's library is led here by its own variable."""
        monkeypatch.setenv("OPENAI_BASE_URL", f"{self.model.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        self.is_openai_itself, self.settings["model"] = True, "gpt-5.4"
        del self.server.routes["/v1/chat/completions"]

    def _page(self, asked):
        page = self.pages.get(f"http://{asked.headers['host']}{asked.path}", Reply(status=404))
        return page(asked) if callable(page) else page

    def _search(self, asked):
        assert asked.query["format"] == "json"
        return {"results": [{"url": url, "title": "A report"} for url in self.results.get(asked.query["q"], [])]}

    @property
    def config(self):
        url = self.model.url + ("/v1" if self.settings["provider"] == "openai" else "")
        server = {} if self.is_openai_itself else {"model_url": url}
        tables = {"factcheck": server | self.settings, "report": self.report}
        (self.folder / "uth.toml").write_text(tomli_w.dumps(tables) + self.more_settings)
        return self.folder / "uth.toml"

    def uth(self, *words, **options):
        return attempt("factcheck", *words, config=self.config, **options)

    def check(self, answers, claim=CLAIM, **options):
        self.model.answers = list(answers)
        return self.uth(claim, **options)

    def verdict(self, answers, **options):
        return json.loads(Path(self.check(answers, json=True, **options).json["file"]).read_text())

    @property
    def frozen(self):
        return sorted((self.folder / "verdicts").glob("*.json"))

    def imported(self):
        folder = self.folder / "verdicts"
        return attempt("import", "verdicts", folder, out=self.folder / "in", config=self.config, json=True).json

    def fetched(self):
        return [f"http://{asked.headers['host']}{asked.path}" for asked in self.server.asked if asked.method == "GET"]


@contextmanager
def world_in(folder, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "UTH_DOSSIER_SECRET"):
        monkeypatch.delenv(variable, raising=False)
    with scripted() as server:
        sites = ("news", "www.news", "council", "wire", "checks", "blog")
        name_servers(monkeypatch, **{name: [server] for name in sites})
        yield World(folder, server)
