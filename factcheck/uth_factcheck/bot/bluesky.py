"""The bot's account on Bluesky."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import httpx

from uth_factcheck import clock
from uth_factcheck.bot.platform import (
    MOST_PARENTS,
    Gone,
    Mention,
    News,
    NotNow,
    from_environment,
    images_at,
    require_no_outage,
)
from uth_factcheck.case import Case, PostId
from uth_factcheck.records import CheckedPost
from uth_factcheck.replies.rules import LINK_TEXT
from uth_idl.days import from_ms, to_ms
from uth_idl.errors import Refused
from uth_idl.settings.atproto import AtprotoSettings
from uth_idl.settings.factcheck import BLUESKY
from uth_importers import fields
from uth_importers.atproto.fetch.xrpc import pages
from uth_importers.atproto.subjects import POST_COLLECTION, parse_subject, written_ms
from uth_importers.fields import Object
from uth_net.atproto_identity import Identities, parse_name
from uth_net.public_web import PublicWeb, json_object


def _error_of(reply: httpx.Response) -> object:
    try:
        return fields.as_object(reply.json()).get("error") if reply.is_client_error else None
    except (ValueError, fields.Skip):
        return None


def _strong_ref(post: Object) -> dict[str, str]:
    return {name: fields.optional_text(post, name) for name in ("uri", "cid")}


def _mention_of(notification: Object) -> Mention:
    record = fields.part(notification, "record")
    place = fields.part(record, "reply")
    return Mention(
        id=fields.text(notification, "uri"),
        author=fields.text(fields.part(notification, "author"), "did"),
        text=fields.optional_text(record, "text"),
        time=from_ms(fields.time_ms(notification, "indexedAt")),
        parent=fields.optional_text(fields.part(place, "parent"), "uri") or None,
        reply_refs={"root": _strong_ref(fields.part(place, "root")), "parent": _strong_ref(notification)},
    )


def _text_of(post: Object) -> str:
    return fields.optional_text(fields.part(post, "record"), "text")


def _above(thread: Object) -> Iterator[str]:
    """Nearest first."""
    while post := fields.part(thread := fields.part(thread, "parent"), "post"):
        yield _text_of(post)


def _quoted(embed: Object, media: Object) -> str:
    """Beside media, the quoted post lies one level deeper."""
    record, card = fields.part(embed, "record"), fields.part(media, "external")
    post = fields.optional_text(fields.part(fields.part(record, "record") or record, "value"), "text")
    return "\n".join(filter(None, [post, *(fields.optional_text(card, name) for name in ("title", "description"))]))


class Bluesky:
    name = BLUESKY

    def __init__(self, settings: AtprotoSettings, web: PublicWeb) -> None:
        handle, self._password = from_environment("UTH_BOT_HANDLE", "UTH_BOT_PASSWORD")
        identity = Identities(settings, web).find(parse_name(handle))
        self.account, self._pds, self._web, self._post_url = identity.did, identity.pds, web, settings.post_url
        self._token = self._sign_in()

    def _send(self, verb: str, method: str, **parts: Any) -> httpx.Response:
        reply = self._web.request(verb, f"{self._pds}/xrpc/{method}", **parts)
        require_no_outage(reply, "ratelimit-reset")
        return reply

    def _sign_in(self) -> str:
        credentials = {"identifier": self.account, "password": self._password}
        reply = self._send("POST", "com.atproto.server.createSession", json=credentials)
        if reply.is_client_error:
            raise Refused("the bot's app password was not accepted")
        return fields.optional_text(json_object(reply), "accessJwt")

    def _call(self, verb: str, method: str, **parts: Any) -> Object:
        def send() -> httpx.Response:
            return self._send(verb, method, headers={"Authorization": f"Bearer {self._token}"}, **parts)

        reply = send()
        if _error_of(reply) == "ExpiredToken":
            self._token = self._sign_in()
            reply = send()
        if _error_of(reply) == "NotFound":
            raise Gone("the post is gone")
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise NotNow("Bluesky does not accept the bot's session")
        return json_object(reply)

    def _notifications(self, since: datetime) -> Iterator[Object]:
        """They come newest first, and the cursor leads into the past."""

        def ask(cursor: Object) -> Object:
            return self._call("GET", "app.bsky.notification.listNotifications", params={"limit": 100} | cursor)

        for page in pages(ask, "notifications"):
            for notification in page.items:
                if fields.time_ms(notification, "indexedAt") < to_ms(since):
                    return
                yield notification

    def news(self, position: str | None, since: datetime) -> News:
        """Reads back to `since` every time. A post that reaches the AppView late is listed at its own, earlier time."""
        found = self._notifications(since)
        return News([_mention_of(one) for one in found if one.get("reason") == "mention"], None)

    def _checked_post(self, post: Object) -> CheckedPost:
        subject, claimed_ms = parse_subject(fields.text(post, "uri")), fields.time_ms(post, "indexedAt")
        key = subject.key or ""
        created_ms = written_ms(key, to_ms(clock.now()), claimed_ms)
        url = self._post_url.replace("{did}", subject.did).replace("{key}", key)
        return CheckedPost(name=subject.name, author=subject.did, created_at=from_ms(created_ms), url=url)

    def case_of(self, mention: Mention) -> Case:
        wanted = {"uri": mention.parent, "depth": 0, "parentHeight": MOST_PARENTS}
        thread = fields.part(self._call("GET", "app.bsky.feed.getPostThread", params=wanted), "thread")
        if not (post := fields.part(thread, "post")):
            raise Gone("the post is hidden from the bot")
        embed, checked = fields.part(post, "embed"), self._checked_post(post)
        media = fields.part(embed, "media") or embed
        return Case(
            text=_text_of(post),
            request=mention.text,
            thread=tuple(_above(thread))[::-1],
            quoted=_quoted(embed, media),
            images=images_at(self._web, (fields.text(image, "fullsize") for image in fields.parts(media, "images"))),
            has_video="playlist" in media,
            post_id=PostId.of(checked.name),
            post=checked,
        )

    def reply(self, mention: Mention, text: str, link: str) -> None:
        start = len(f"{text}\n".encode())
        facet = {
            "index": {"byteStart": start, "byteEnd": start + len(LINK_TEXT.encode())},
            "features": [{"$type": "app.bsky.richtext.facet#link", "uri": link}],
        }
        record = {
            "$type": POST_COLLECTION,
            "text": f"{text}\n{LINK_TEXT}",
            "facets": [facet],
            "reply": mention.reply_refs,
            "createdAt": clock.now().isoformat(timespec="milliseconds"),
        }
        body = {"repo": self.account, "collection": POST_COLLECTION, "record": record}
        self._call("POST", "com.atproto.repo.createRecord", json=body)
