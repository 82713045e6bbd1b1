"""Reads one record of each of the dataset's three files. It is more lenient than the checker."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from uth_idl.days import to_ms
from uth_idl.ids import HANDLE
from uth_idl.sources import MANUAL
from uth_importers import fields
from uth_importers.fields import Object, Skip
from uth_importers.replies.rules import AI_REPLY, EVIDENCE, parent_of
from uth_importers.replies.taxonomy import LABELS

ACCOUNT_LABEL = "ai_reply_bot"
"""For a listed account whose row names no label."""

_DAY_FORMATS = ("%b %d, %Y", "%B %d, %Y", "%Y-%m-%d")


class Tweet(NamedTuple):
    id: int
    handle: str
    user_id: int | None
    created_ms: int
    role: str = AI_REPLY
    parent: str = ""


class Flag(NamedTuple):
    handle: str
    label: str
    time_ms: int
    source: str | None


def _handle(record: Object) -> str:
    handle = "@" + fields.text(record, "handle").removeprefix("@")
    if not re.fullmatch(HANDLE, handle):
        raise Skip("handle has a character that no handle has")
    return handle


def _created_ms(record: Object, post: int) -> int:
    return fields.time_ms(record, "created_at") if record.get("created_at") else fields.snowflake_ms(post)


def _tweet(record: Object, post: int, author: Object) -> Tweet:
    user_id = fields.number_id(author, "user_id") if author.get("user_id") else None
    return Tweet(post, _handle(author), user_id, _created_ms(record, post))


def thread_tweet(record: Object) -> Tweet:
    tweet = _tweet(record, fields.number_id(record, "status_id"), record)
    return tweet._replace(role=fields.optional_text(record, "role"), parent=parent_of(record))


def flat_reply(record: Object) -> Tweet:
    return _tweet(record, fields.number_id(record, "source_id"), fields.part(record, "reply_author"))


def labels_of(sample: Object) -> list[str]:
    labels = fields.items(sample, "labels")
    if fields.optional_text(sample, "platform").lower() not in ("x", ""):
        raise Skip("platform is not x")
    if not labels or not all(isinstance(label, str) and label in LABELS for label in labels):
        raise Skip("labels is empty, or has an unknown label")
    return labels


def evidence_ms(reply: Tweet, thread: list[Tweet]) -> int | None:
    """The first evidence that answers the reply, or else the first of the sample that is not older than it."""
    later = [tweet for tweet in thread if tweet.role == EVIDENCE and tweet.created_ms >= reply.created_ms]
    return min(later, key=lambda tweet: (tweet.parent != str(reply.id), tweet.created_ms)).created_ms if later else None


def flagged_account(record: Object) -> Flag:
    """The tagger's name is dropped; that there is one says that a person flagged the account."""
    handle, written = _handle(record), fields.optional_text(record, "flagged_date")
    label = fields.label_name(record.get("label") or ACCOUNT_LABEL)
    for style in _DAY_FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(written.partition("T")[0] if written[:1].isdigit() else written, style).replace(
                tzinfo=UTC
            )
            if fields.is_believable(to_ms(day)):
                return Flag(handle, label, to_ms(day), MANUAL if fields.optional_text(record, "tagger") else None)
    raise Skip("the account's flagged_date names no day" if written else "the account has no flagged_date")
