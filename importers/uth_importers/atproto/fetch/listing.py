"""Lists one author's posts on their own server. Of each post, only its key and its time are kept."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from uth_importers import fields
from uth_importers.atproto.fetch.xrpc import Declined, Server, pages
from uth_importers.atproto.subjects import POST_COLLECTION, Subject, parse_subject, tid_ms, written_ms
from uth_importers.fields import Skip
from uth_net.atproto_identity import Identities, NoSuchAccount
from uth_net.public_web import PublicWeb, WebError

MOST_POSTS, MOST_SECONDS = 100_000, 900
"""For one author, whose server could otherwise keep a fetch busy for ever."""

_GONE = ("RepoNotFound", "RepoTakendown", "RepoSuspended", "RepoDeactivated")
_GONE_IN_WORDS = "Could not find repo"
"""The reference server gives this error no name of its own."""


class Post(NamedTuple):
    subject: Subject
    time_ms: int


def _post(item: Any, did: str, now_ms: int) -> Post:
    record = fields.as_object(item)
    subject = parse_subject(fields.text(record, "uri"))
    if subject.did != did or not subject.key or subject.collection != POST_COLLECTION:
        raise Skip("the record is not a post of this author")
    try:
        claimed_ms = fields.time_ms(fields.part(record, "value"), "createdAt")
    except Skip:
        claimed_ms = None
    return Post(subject, written_ms(subject.key, now_ms, claimed_ms))


def _has_reached(page: list[Post], start_ms: int) -> bool:
    """Whether all further posts are older. That is only known where the keys are times, and come newest first."""
    keys = [post.subject.key or "" for post in page]
    return len(keys) > 1 and keys == sorted(keys, reverse=True) and (tid_ms(keys[-1]) or start_ms) < start_ms


def _posts(pds: Server, did: str, start_ms: int, now_ms: int) -> Iterator[Post]:
    wanted = {"repo": did, "collection": POST_COLLECTION, "limit": 100}
    count, deadline = 0, time.monotonic() + MOST_SECONDS
    for items, _ in pages(lambda at: pds.query("com.atproto.repo.listRecords", wanted | at), "records"):
        count += len(items)
        if count > MOST_POSTS or time.monotonic() > deadline:
            raise WebError(f"listing their posts takes more than {MOST_POSTS:,} records or {MOST_SECONDS} seconds")
        page = [_post(item, did, now_ms) for item in items]
        yield from (post for post in page if post.time_ms >= start_ms)
        if _has_reached(page, start_ms):
            return


def posts_since(did: str, start_ms: int, now_ms: int, identities: Identities, web: PublicWeb) -> list[Post]:
    """All of them, or an error. An account that is deleted, deactivated or taken down gives `NoSuchAccount`."""
    try:
        return list(_posts(Server(web, identities.of_did(did).pds), did, start_ms, now_ms))
    except Declined as error:
        if error.name in _GONE or error.message.startswith(_GONE_IN_WORDS):
            raise NoSuchAccount(str(error)) from error
        raise
    except Skip as reason:
        raise WebError(f"the author's server lists something else: {reason}") from reason
