"""From a check, through the import and a run, to the author's report, and from there back to the evidence."""

import json
import re
from datetime import UTC, datetime

import pytest
import tomli_w
from fastapi.testclient import TestClient

from tests.command import uth
from tests.factcheck.scripts import COUNTER_FACT, finding, review, staged
from tests.factcheck.world import DOSSIERS
from tests.importers.records import dataset, save
from tests.processes import SECRET
from tests.stored import SCHEMA
from tests.world import at
from uth_factcheck import clock
from uth_factcheck.dossier.app import create_app
from uth_idl.ids import stable_id
from uth_idl.settings import load_settings

REFUTED = [*staged([finding()]), review()]


@pytest.mark.parametrize(("post", "text_ids"), [("70", False), ("007-Note/é", True)])
def test_a_label_on_a_report_links_to_its_dossier(spark, world, monkeypatch, post, text_ids):
    monkeypatch.setenv("UTH_DOSSIER_SECRET", SECRET)
    monkeypatch.setattr(clock, "now", lambda: datetime(2026, 7, 31, 12, tzinfo=UTC))
    more = {"inputs": {"text_ids": text_ids}, "posts": {"observation_days": 1}}
    world.more_settings = tomli_w.dumps(more)
    verdict, folder = world.verdict(REFUTED, post=post), world.folder / "in"
    world.verdict(REFUTED, post=(retracted := f"{post}0"))
    monkeypatch.setattr(clock, "now", lambda: datetime(2026, 7, 31, 13, tzinfo=UTC))
    world.uth("retract", retracted).require_success()
    world.imported()
    posts = [{"tweetId": post, "userId": "5"}, {"tweetId": retracted, "userId": "6"}]
    save(folder / "posts.jsonl", [row | {"createdAtMsec": at(31, 1)} for row in posts])
    world.report |= {"catalog": "in/catalog.imported.toml", "min_posts": 1, "min_account_age_days": 0}
    world.report |= {"sections": ["post_ids", "decisions"]}
    house = {"config": world.config, "warehouse": world.folder / "warehouse"}
    uth("run", input=folder, from_="2026-07-31", to="2026-08-01", **house)

    report = uth("report", user="5", month="2026-07", **house).json
    SCHEMA.validate(report)
    (row,) = report["postLabels"]
    link = row["dossierUrls"][post]
    assert (row["label"], row["source"], link.startswith(DOSSIERS)) == ("FACT_CHECK_REFUTED", "llm", True)
    page = uth("report", user="5", month="2026-07", format="html", **house).out
    assert set(re.findall(r'href="([^"]+)"[^>]*>See the evidence', page)) == {link}
    dossier = TestClient(create_app(load_settings(world.config).factcheck)).get(link)
    assert dossier.url.path == f"/verdicts/{verdict['invocation_id']}" and COUNTER_FACT in dossier.text

    assert "Called false by an AI fact check" in page and "Tell Wexmere Checks which check is wrong" in page
    assert "KI-Faktencheck" in uth("report", user="5", month="2026-07", format="text", language="de", **house).out

    assert uth("standing", user="6", **house).json["postLabels"] == []
    (decision,) = uth("history", user="6", **house).json["decisions"]
    assert (decision["state"], decision["source"], decision["endedBy"]) == ("lifted", "llm", "manual")

    monkeypatch.delenv("UTH_DOSSIER_SECRET")
    assert "dossierUrls" not in uth("report", user="5", month="2026-07", **house).out
    (saved := world.folder / "report.json").write_text(json.dumps(report))
    assert f"The evidence: {link}" in uth("view", saved, format="text").out
    saved.write_text(json.dumps(report).replace(link, "javascript:alert(1)"))
    assert "javascript" not in uth("view", saved, format="html").out

    other = world.verdict(REFUTED, post="71")
    monkeypatch.chdir(folder)
    if not text_ids:  # once is enough
        del world.settings["verdicts"]
        assert "no verdict is erased" in uth("erase", user="7", **house | {"config": world.config}).err
        world.settings["verdicts"] = "verdicts"
    assert "deleted 2 verdicts in" in uth("erase", "--user", "5", user="6", **house | {"config": world.config}).out
    assert [file.stem for file in (world.folder / "verdicts").rglob("*.json")] == [other["invocation_id"]]


def test_a_post_on_bluesky_is_named_by_its_uri_whose_hash_tells_no_time(world):
    uris = [f"at://did:plc:{'a' * 24}/app.bsky.feed.post/{key}" for key in "abcdefgh"]
    uri = min(uris, key=stable_id)  # as a snowflake, its id would lie years back
    world.verdict(REFUTED, post=uri)
    (only_warning,) = world.imported()["warnings"]
    assert "has no posts yet" in only_warning and stable_id(uri) < 10**18
    assert [event["tweetId"] for event in dataset(world.folder / "in", "label_events")] == [str(stable_id(uri))]
