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
SIGN_IN, REFRESH = "/xrpc/com.atproto.server.createSession", "/xrpc/com.atproto.server.refreshSession"
THREAD, EXPIRED = "/xrpc/app.bsky.feed.getPostThread", Reply({"error": "ExpiredToken"}, 400)


def view(kind, **parts):
    return {"$type": f"app.bsky.embed.{kind}#view", **parts}


def quote_of(*embeds):
    return view("record", record={"value": {"text": "Quoted."}, "embeds": embeds})


@pytest.fixture
def routes(world, monkeypatch):
    url, now = world.server.url, clock.now().isoformat()
    record = {"text": "@bot true?", "reply": {"root": ROOT, "parent": POST}}
    mention = MENTION | {"reason": "mention", "author": {"did": ANN}, "indexedAt": now, "record": record}
    pages = {
        None: {"notifications": [{"reason": "like", "indexedAt": now}], "cursor": "older"},
        "older": {"notifications": [mention]},
    }
    embed = view("recordWithMedia", media=view("images", images=[{"fullsize": f"{url}/sign.png"}]), record=quote_of())
    post = POST | {"indexedAt": now, "record": {"text": CLAIM}, "embed": embed}
    thread = {"post": post, "parent": {"post": {"record": {"text": "Any news?"}}}}
    world.server.routes |= {
        f"/{BOT}": {"id": BOT, "service": [{"id": "#atproto_pds", "serviceEndpoint": url}]},
        SIGN_IN: {"accessJwt": "token", "refreshJwt": "refresh"},
        THREAD: {"thread": thread},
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


def test_a_retraction_deletes_the_reply_with_the_account_that_posted_it(world, routes):
    delete, world.model.answers = "/xrpc/com.atproto.repo.deleteRecord", [reading("decline")] * 2
    routes |= {CREATE: {"uri": f"at://{BOT}/app.bsky.feed.post/reply"}, delete: {}}
    listen(world)
    routes[f"/{ANN}"] = routes[f"/{BOT}"] | {"id": ANN}
    with pytest.MonkeyPatch.context() as other:
        other.setenv("UTH_BOT_HANDLE", ANN)
        assert "posted by another account" in world.uth("retract", POST["uri"]).refusal(1)
    world.uth("retract", f"https://bsky.app/profile/{BEN}/post/post").require_success()
    (body,) = (json.loads(asked.body) for asked in world.server.asked if asked.path == delete)
    assert body == {"repo": BOT, "collection": "app.bsky.feed.post", "rkey": "reply"}


def authorizations(world, path):
    return [asked.headers["authorization"] for asked in world.server.asked if asked.path == path]


@pytest.mark.parametrize(("refreshed", "sign_ins"), [({"accessJwt": "newer"}, 1), (EXPIRED, 2)])
def test_it_refreshes_its_session_and_signs_in_again_only_if_that_has_ended(world, routes, refreshed, sign_ins):
    replies, world.model.answers = [EXPIRED, {"uri": "at://reply"}], [reading("decline")]
    routes |= {CREATE: lambda asked: replies.pop(0), REFRESH: refreshed}
    assert listen(world).startswith("answered")
    assert (authorizations(world, REFRESH), len(authorizations(world, SIGN_IN))) == (["Bearer refresh"], sign_ins)
    assert authorizations(world, CREATE) == ["Bearer token", "Bearer newer" if sign_ins == 1 else "Bearer token"]


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (401, "AuthenticationRequired", "the app password was not accepted"),
        (401, "AccountTakedown", "the account has been taken down"),
        (401, "AuthFactorTokenRequired", "the account asks for a code by email"),
        (403, "Forbidden", "the sign-in was refused"),
    ],
)
def test_a_refused_sign_in_is_named_by_its_cause(world, routes, status, error, words):
    routes[SIGN_IN] = Reply({"error": error}, status)
    refusal = world.uth("listen", "bluesky", once=True).refusal()
    assert refusal.startswith(f"uth: {words}") and f"{status} {error}" in refusal


def test_an_item_that_the_appview_leaves_out_of_a_gallery_is_declared(world, routes):
    post, world.model.answers = routes[THREAD]["thread"]["post"], [reading("decline")]
    post["embed"] = view("gallery", items=[{"fullsize": f"{world.server.url}/sign.png"}])
    post["record"]["embed"] = {"$type": "app.bsky.embed.gallery", "items": [{"image": {}}, {"sound": {}}]}
    listen(world)
    assert world.model.post_as_told()["not_shown"] == ["an attachment that cannot be read"]


def test_a_reply_waits_while_the_bot_cannot_sign_in_again(world, routes):
    working, world.model.answers = dict(routes), [reading("decline")]
    sessions = [routes[SIGN_IN], Reply({"error": "AuthenticationRequired"}, 401)]
    routes |= {CREATE: EXPIRED, REFRESH: EXPIRED, SIGN_IN: lambda asked: sessions.pop(0)}
    assert "app password" in world.uth("listen", "bluesky", live=True, once=True).refusal(1)
    routes |= working
    assert listen(world).startswith("answered")


UNREADABLE, QUOTED = "an attachment that cannot be read", "in the quoted post, "
LOST_QUOTE = "something that it quotes, which cannot be read"


def gallery(count):
    return view("gallery", items=[{"fullsize": "SERVER/sign.png"}] * count)


@pytest.mark.parametrize(
    ("embed", "images", "not_shown"),
    [
        (gallery(2), ["post"] * 2, []),
        (gallery(10), ["post"] * 4, ["6 further images"]),
        (view("gallery", items=[{"playlist": "later"}]), [], [UNREADABLE]),
        (quote_of(view("images", images=[{"fullsize": "SERVER/sign.png"}])), ["quoted"], []),
        (
            view("recordWithMedia", media=gallery(3), record=quote_of(gallery(2))),
            ["post", "post", "post", "quoted"],
            [f"{QUOTED}1 further image"],
        ),
        (view("video"), [], ["a video"]),
        (quote_of(view("video")), [], [f"{QUOTED}a video"]),
        (quote_of(quote_of()), [], [QUOTED + LOST_QUOTE]),
        (view("record", record={"notFound": True}), [], [LOST_QUOTE]),
        (view("external", external={"title": "A title"}), [], []),
        (view("external", external={"thumb": "https://a.example"}), [], ["the picture or GIF on a link's card"]),
        (view("hologram"), [], [UNREADABLE]),
        (None, [], [UNREADABLE]),
    ],
)
def test_each_embed_is_shown_to_the_model_or_declared(world, routes, embed, images, not_shown):
    post, world.model.answers = routes[THREAD]["thread"]["post"], [reading("decline")]
    post["embed"] = json.loads(json.dumps(embed).replace("SERVER", world.server.url))
    if embed is None:  # as the AppView shows a kind that it does not know
        post["record"]["embed"] = {"$type": "com.example.embed"}
    assert listen(world).startswith("answered")
    told = world.model.post_as_told()
    assert (told["images_are_from"], told["not_shown"]) == (images, not_shown)
    assert world.model.was_told(0).count("image/png") == len(images)
