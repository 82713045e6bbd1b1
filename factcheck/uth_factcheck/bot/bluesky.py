"""The bot's account on Bluesky."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import httpx

from uth_factcheck import clock
from uth_factcheck.bot.attachments import case_with
from uth_factcheck.bot.bluesky_embeds import attachments_of
from uth_factcheck.bot.mentions import Mention, News
from uth_factcheck.bot.platform import (
    MOST_PARENTS,
    Gone,
    LockedOut,
    from_environment,
    require_no_outage,
)
from uth_factcheck.case import Case, PostId
from uth_factcheck.records import CheckedPost
from uth_factcheck.replies.rules import LINK_TEXT
from uth_idl.days import from_ms, to_ms
from uth_idl.settings.atproto import AtprotoSettings
from uth_idl.settings.factcheck import BLUESKY
from uth_importers import fields
from uth_importers.atproto.fetch.session import Session, SignInRefused
from uth_importers.atproto.fetch.xrpc import Declined, Server, pages
from uth_importers.atproto.subjects import POST_COLLECTION, author_in, parse_subject, written_ms
from uth_importers.fields import Object
from uth_net.atproto_identity import Identities, parse_name
from uth_net.public_web import PublicWeb, WebError


class _Pds(Server):
    def _request(self, verb: str, method: str, **parts: Any) -> httpx.Response:
        reply = super()._request(verb, method, **parts)
        require_no_outage(reply, "ratelimit-reset")
        return reply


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


class Bluesky:
    name = BLUESKY

    def __init__(self, settings: AtprotoSettings, web: PublicWeb) -> None:
        handle, password = from_environment("UTH_BOT_HANDLE", "UTH_BOT_PASSWORD")
        identity = Identities(settings, web).find(parse_name(handle))
        self.account, self._web, self._post_url = identity.did, web, settings.post_url
        self._pds = _Pds(web, identity.pds)
        self._session = Session(self._pds, identity.did, password)

    def _call(self, send: Callable[[str, Object, dict[str, str]], Object], method: str, given: Object) -> Object:
        try:
            return self._session.call(partial(send, method, given))
        except SignInRefused as error:
            raise LockedOut(str(error)) from error
        except Declined as error:
            if error.name == "NotFound":
                raise Gone("the post is gone") from error
            if error.status == httpx.codes.UNAUTHORIZED:
                raise LockedOut(f"Bluesky does not accept the bot's account: {error}") from error
            raise

    def _notifications(self, since: datetime) -> Iterator[Object]:
        """They come newest first, and the cursor leads into the past."""

        def ask(cursor: Object) -> Object:
            return self._call(self._pds.query, "app.bsky.notification.listNotifications", {"limit": 100} | cursor)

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
        thread = fields.part(self._call(self._pds.query, "app.bsky.feed.getPostThread", wanted), "thread")
        if not (post := fields.part(thread, "post")):
            raise Gone("the post is hidden from the bot")
        checked = self._checked_post(post)
        return replace(
            case_with(_text_of(post), *attachments_of(post), self._web),
            request=mention.text,
            thread=tuple(_above(thread))[::-1],
            post_id=PostId.of(checked.name),
            post=checked,
        )

    def reply(self, mention: Mention, text: str, link: str) -> str:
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
        return fields.optional_text(self._call(self._pds.procedure, "com.atproto.repo.createRecord", body), "uri")

    def delete(self, reply_id: str) -> None:
        body = {"repo": self.account, "collection": POST_COLLECTION, "rkey": reply_id.rpartition("/")[2]}
        if author_in(reply_id) != self.account:  # the server would find no such post of this account, and agree
            raise WebError("the reply was posted by another account than UTH_BOT_HANDLE")
        self._call(self._pds.procedure, "com.atproto.repo.deleteRecord", body)
