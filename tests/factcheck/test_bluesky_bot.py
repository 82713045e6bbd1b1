"""The bot against a scripted server that speaks Bluesky's API."""

import json

import pytest

from tests.factcheck.scripts import CLAIM, PNG, finding, opener, reading, review, staged
from tests.factcheck.world import DOSSIERS
from tests.importers.records import dataset
from tests.scripted import Reply
from uth_factcheck import clock
from uth_idl.ids import stable_id

BOT, ANN, BEN = (f"did:plc:{letter * 24}" for letter in "abc")
ROOT, POST, MENTION = (
    {"uri": f"at://{did}/app.bsky.feed.post/{key}", "cid": f"cid-{key}"}
    for did, key in [(ANN, "root"), (BEN, "post"), (ANN, "mention")]
)
CREATE, LIST = "/xrpc/com.atproto.repo.createRecord", "/xrpc/app.bsky.notification.listNotifications"


@pytest.fixture
def routes(world, monkeypatch):
    url, now = world.server.url, clock.now().isoformat()
    record = {"text": "@bot true?", "reply": {"root": ROOT, "parent": POST}}
    mention = MENTION | {"reason": "mention", "author": {"did": ANN}, "indexedAt": now, "record": record}
    pages = {
        None: {"notifications": [{"reason": "like", "indexedAt": now}], "cursor": "older"},
        "older": {"notifications": [mention]},
    }
    embed = {
        "media": {"images": [{"fullsize": f"{url}/sign.png"}]},
        "record": {"record": {"value": {"text": "Quoted."}}},
    }
    post = POST | {"indexedAt": now, "record": {"text": CLAIM}, "embed": embed}
    thread = {"post": post, "parent": {"post": {"record": {"text": "Any news?"}}}}
    world.server.routes |= {
        f"/{BOT}": {"id": BOT, "service": [{"id": "#atproto_pds", "serviceEndpoint": url}]},
        "/xrpc/com.atproto.server.createSession": {"accessJwt": "token"},
        "/xrpc/app.bsky.feed.getPostThread": {"thread": thread},
        LIST: lambda asked: pages[asked.query.get("cursor")],
        CREATE: {"uri": "at://reply"},
        "/sign.png": PNG,
    }
    monkeypatch.setenv("UTH_BOT_HANDLE", BOT)
    monkeypatch.setenv("UTH_BOT_PASSWORD", "app-password")
    world.more_settings = f'[atproto]\nplc_url = "{url}"\nhandle_resolver = "{url}"\nallow_loopback = true\n'
    world.uth("enrol", "bluesky", ANN, tone="agreeable").require_success()
    return world.server.routes


def listen(world):
    return world.uth("listen", "bluesky", live=True, once=True).require_success().out


def test_a_mention_gets_one_reply_in_its_thread_with_the_link_at_its_byte_offsets(world, routes):
    world.model.answers = [*staged([finding()]), review(), *opener("Not a naïve worry.")]
    assert listen(world).startswith("answered") and listen(world) == ""
    (reply,) = (json.loads(asked.body)["record"] for asked in world.server.asked if asked.path == CREATE)
    assert reply["reply"] == {"root": ROOT, "parent": MENTION} and reply["text"].startswith("Not a naïve")
    ((place, (link,)),) = ((facet["index"], facet["features"]) for facet in reply["facets"])
    assert reply["text"].encode()[place["byteStart"] : place["byteEnd"]] == b"Sources (AI-written)"
    assert link["uri"] == f"{DOSSIERS}verdicts/{world.frozen[0].stem}"
    assert all(words in world.model.was_told(0) for words in ("Any news?", "Quoted.", "image/png"))
    world.imported()
    (post,) = dataset(world.folder / "in", "posts")
    assert (int(post["tweetId"]), int(post["userId"])) == (stable_id(POST["uri"]), stable_id(BEN))


def test_it_signs_in_again_when_its_session_has_expired(world, routes):
    replies = [Reply({"error": "ExpiredToken"}, 400), {"uri": "at://reply"}]
    routes[CREATE], world.model.answers = lambda asked: replies.pop(0), [reading("decline")]
    assert listen(world).startswith("answered") and replies == []
    assert sum(asked.path.endswith("createSession") for asked in world.server.asked) == 2
