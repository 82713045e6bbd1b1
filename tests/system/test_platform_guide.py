"""docs/platforms.md, followed from `uth init` to a signed-in page."""

import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest

from tests.browser import chromium, headline, press
from tests.command import attempt
from tests.platform_servers import CLIENT_ID, ENVIRONMENT, discourse_server, lemmy_server, log_in, mastodon_server
from tests.platforms import grant, make_database
from tests.processes import UTH, free_port, in_process_of_its_own, serving, wait_for
from uth_idl.days import today

pytestmark = pytest.mark.web

GUIDE = (Path(__file__).parents[2] / "docs" / "platforms.md").read_text()
PEOPLE = {"ada": 11}
BUTTONS = {
    "mastodon": "Sign in with Mastodon",
    "discourse": "Sign in with your forum account",
    "lemmy": "Log in at Lemmy",
}
REASONS = {"mastodon": "Purged since", "discourse": "For good & ever", "lemmy": "Their cats"}


def commands(**ours):
    """The guide's, without `uth`, and with our values for its examples."""
    examples = {
        "mastodon": ours["name"],
        "https://social.example": ours["site"],
        "postgresql://uth@localhost/social": ours["url"],
        "2026-07-01": str(today() - timedelta(2)),
    }
    lines = re.findall(r"^\$ uth (.*)", GUIDE, re.MULTILINE)
    return [[examples.get(word, word) for word in shlex.split(line)] for line in lines]


def fill_in(settings, **values):
    text = re.sub(r"^# (\w+ = )", r"\1", settings.read_text(), flags=re.MULTILINE)
    for key, value in values.items():
        text = re.sub(rf"^{key} = .*", f'{key} = "{value}"', text, flags=re.MULTILINE)
    settings.write_text(text)


@contextmanager
def running(words):
    with subprocess.Popen([*UTH, *words]) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.mark.parametrize("name", BUTTONS)
def test_three_commands_lead_to_a_persons_decisions(name, postgres_url, tmp_path, monkeypatch):
    for variable, value in (ENVIRONMENT | {"JAVA_HOME": os.devnull}).items():
        monkeypatch.setenv(variable, value)
    monkeypatch.delenv("UTH_ENGINE", raising=False)
    monkeypatch.chdir(tmp_path)
    url, role = make_database({"lemmy": "lemmy-0.19"}.get(name, name), postgres_url)
    page_url = f"http://localhost:{(port := free_port())}/"
    servers = {
        "mastodon": mastodon_server,
        "discourse": discourse_server,
        "lemmy": lambda people, _: lemmy_server(people),
    }
    with servers[name](PEOPLE, page_url) as platform, chromium() as browser:
        if name == "lemmy":
            page_url = platform.put_in_front_of(f"http://127.0.0.1:{port}")
        init, refresh, serve = commands(name=name, site=platform.url, url=url)
        grant(postgres_url, role, in_process_of_its_own(*init).require_success().out)
        with running(refresh):
            wait_for(lambda: attempt("standing", user=11, warehouse="warehouse", config="uth.toml").status == 0, 120)
            fill_in(tmp_path / "uth.toml", public_url=page_url, client_id=CLIENT_ID)
            with serving(*serve[1:], "--port", port, secret=""):
                page = browser.new_page()
                page.goto(page_url)
                press(page, BUTTONS[name])
                log_in(page, "ada")
                if name == "mastodon":
                    press(page, "Authorize")
                page.goto(page_url)
                assert "now" in headline(page) and REASONS[name] in page.text_content("main")
