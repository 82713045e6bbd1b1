"""The fact-checking bot on the reference servers, with a scripted model."""

import socket
import tomllib
from datetime import timedelta

import pytest
import tomli_w
from fastapi.testclient import TestClient

from tests.bluesky.community import MONTH, on_day
from tests.bluesky.network import LABELER
from tests.command import uth
from tests.factcheck.scripts import CLAIM, COUNTER_FACT, finding, opener, reading, review, staged
from tests.factcheck.world import DOSSIERS, world_in
from tests.importers.records import dataset, iso
from tests.processes import SECRET, wait_for
from uth_factcheck import clock
from uth_factcheck.bot.setup import open_listener
from uth_factcheck.dossier.app import create_app
from uth_idl.days import from_ms
from uth_idl.settings import load_settings
from uth_net.public_web import PublicWeb

pytestmark = pytest.mark.bluesky


def write(account, text, **more):
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": iso(account.network.now_ms)} | more
    made = account.call(
        "com.atproto.repo.createRecord", {"repo": account.did, "collection": record["$type"], "record": record}
    )
    return {"uri": made["uri"], "cid": made["cid"]}


def summon(account, bot, root, parent):
    feature = {"$type": "app.bsky.richtext.facet#mention", "did": bot.did}
    facet = {"index": {"byteStart": 0, "byteEnd": len(bot.handle) + 1}, "features": [feature]}
    return write(account, f"@{bot.handle} is this so?", facets=[facet], reply={"root": root, "parent": parent})


def also_find_localhost(monkeypatch):
    """The reference servers go by that name, and the scripted world knows only its own sites."""
    look_up = socket.getaddrinfo

    def with_localhost(host, *arguments, **options):
        return look_up("127.0.0.1" if host == "localhost" else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", with_localhost)


@pytest.fixture
def in_the_month(network, community, monkeypatch):
    """After the community has written its posts: the keys that date them never go back, though the clock does."""
    before = network.now_ms
    network.set_clock(on_day(20))
    monkeypatch.setattr(clock, "now", lambda: from_ms(on_day(20, hour=13)))
    yield
    network.set_clock(before)


@pytest.mark.usefixtures("guided")  # whose fetch must not see the label that is added here
def test_from_a_mention_to_a_reply_to_an_llm_row_beside_the_labelers(network, in_the_month, tmp_path, monkeypatch):
    bot, author, asker = (network.account(name) for name in ("checker", "claimant", "asker"))
    root = write(asker, "Any news of the crossing?")
    post = write(author, CLAIM, reply={"root": root, "parent": root})
    summon(author, bot, root, post)
    mention = summon(asker, bot, root, post)
    monkeypatch.setenv("UTH_BOT_HANDLE", bot.handle)
    monkeypatch.setenv("UTH_BOT_PASSWORD", bot.app_password("uth"))
    with world_in(tmp_path, monkeypatch) as world:
        also_find_localhost(monkeypatch)
        world.more_settings = network.settings()
        world.uth("enrol", "bluesky", asker.handle, tone="agreeable").require_success()
        world.model.answers = [*staged([finding()]), review(), *opener("A naïve worry? Not at all.")]
        printed = []

        def listen():
            printed.append(world.uth("listen", "bluesky", live=True, once=True).require_success().out)
            return "".join(printed)

        wait_for(lambda: f"answered {mention['uri']}" in listen(), seconds=60)
        assert listen().count("its author is not enrolled") == 1 and printed[-1] == ""
        assert "Any news of the crossing?" in world.model.was_told(0)
        world.imported()
    network.labeler.label({"$type": "com.atproto.repo.strongRef"} | post, "rumor")
    (of_the_bot,) = dataset(tmp_path / "in", "posts")
    (tmp_path / "network.toml").write_text(network.settings())
    uth("fetch", "atproto", labeler=LABELER, out=tmp_path / "in", config=tmp_path / "network.toml")
    assert [row for row in dataset(tmp_path / "in", "posts") if row["tweetId"] == of_the_bot["tweetId"]] == [of_the_bot]

    listed = network.http.get(
        "com.atproto.repo.listRecords", params={"repo": bot.did, "collection": "app.bsky.feed.post"}
    )
    (reply,) = (record["value"] for record in listed.json()["records"])
    assert reply["reply"] == {"root": root, "parent": mention} and COUNTER_FACT in reply["text"]
    ((place, (link,)),) = ((facet["index"], facet["features"]) for facet in reply["facets"])
    assert reply["text"].encode()[place["byteStart"] : place["byteEnd"]] == b"Sources (AI-written)"
    assert link["uri"] == f"{DOSSIERS}verdicts/{world.frozen[0].stem}"

    monkeypatch.setenv("UTH_DOSSIER_SECRET", SECRET)
    settings = tmp_path / "in" / "uth.toml"
    wanted = tomllib.loads(settings.read_text())
    wanted["report"] |= {"dossier_url": DOSSIERS, "sections": ["post_ids"]}
    settings.write_text(tomli_w.dumps(wanted))
    house = {"config": settings, "warehouse": tmp_path / "warehouse"}
    uth("run", input=tmp_path / "in", from_=from_ms(on_day(20)).date(), to=MONTH.last + timedelta(7), **house)
    report = uth("report", user=author.did, month=MONTH, format="json", **house).json
    row, of_the_labeler = report["postLabels"]
    assert (row["label"], row["source"], row["posts"]) == ("FACT_CHECK_REFUTED", "llm", "1")
    assert (of_the_labeler["label"], of_the_labeler["posts"]) == ("rumor", "1")
    (evidence,) = row["dossierUrls"].values()
    assert TestClient(create_app(load_settings(world.config).factcheck)).get(evidence).url == link["uri"]


def test_a_session_is_refreshed_a_lost_quote_is_declared_and_a_retraction_deletes_the_reply(
    network, in_the_month, tmp_path, monkeypatch
):
    def replies():
        wanted = {"repo": bot.did, "collection": "app.bsky.feed.post"}
        return network.http.get("com.atproto.repo.listRecords", params=wanted).json()["records"]

    bot, author = (network.account(name) for name in ("retractor", "accused"))
    never_written = write(author, "Gone.") | {"uri": f"at://{author.did}/app.bsky.feed.post/3aaaaaaaaaaaa"}
    post = write(author, CLAIM, embed={"$type": "app.bsky.embed.record", "record": never_written})
    summon(author, bot, post, post)
    monkeypatch.setenv("UTH_BOT_HANDLE", bot.handle)
    monkeypatch.setenv("UTH_BOT_PASSWORD", "wrong")
    with world_in(tmp_path, monkeypatch) as world:
        also_find_localhost(monkeypatch)
        world.more_settings, world.model.answers = network.settings(), [reading("decline")]
        world.uth("enrol", "bluesky", author.did, tone="neutral").require_success()
        assert "the app password was not accepted" in world.uth("listen", "bluesky", once=True).refusal()
        monkeypatch.setenv("UTH_BOT_PASSWORD", bot.app_password("uth"))
        with open_listener("bluesky", load_settings(world.config), print, is_live=True) as listener:
            network.set_clock(network.now_ms + 3 * 3_600_000)
            called, request = [], PublicWeb.request
            monkeypatch.setattr(
                PublicWeb, "request", lambda web, *at, **parts: called.append(at[1]) or request(web, *at, **parts)
            )
            wait_for(lambda: listener.poll() or replies(), seconds=60)
        assert [url.rpartition(".")[2] for url in called if url.endswith("Session")] == ["refreshSession"]
        assert world.model.post_as_told()["not_shown"] == ["something that it quotes, which cannot be read"]
        assert "deleted the reply" in world.uth("retract", post["uri"]).require_success().out
    assert replies() == []
