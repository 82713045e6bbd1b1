"""What can be wrong with one sample. Errors and the first four warnings are those of the dataset's own checker."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Any, NamedTuple

from uth_importers.fields import Object
from uth_importers.replies.taxonomy import LABELS

AI_REPLY, EVIDENCE = "ai_reply", "evidence"
PARENT, OTHER_PARENT = "parent_status_id", "in_reply_to_status_id"

_ROLES = ("original_post", AI_REPLY, EVIDENCE, "other_reply", "context")
_METRICS = ("like_count", "reply_count", "repost_count", "quote_count", "view_count")
_COUNTS = ("follower_count", "following_count", "tweet_count")
_OPTIONAL = dict.fromkeys(("source_url", "display_name", "user_id", "bio", PARENT), str) | {
    "verified": bool,
    "metrics": dict,
}
_TYPE_NAMES = {str: "a string", list: "a list", bool: "true or false", dict: "an object", int: "a whole number"}


class Error(StrEnum):
    NOT_AN_OBJECT = auto()
    REPEATED_ID = auto()
    MISSING_FIELD = auto()
    MISTYPED_FIELD = auto()
    WRONG_PLATFORM = auto()
    NO_LABELS = auto()
    REPEATED_LABEL = auto()
    UNKNOWN_LABEL = auto()
    NO_TWEETS = auto()
    NO_AI_REPLY = auto()
    REPEATED_STATUS_ID = auto()
    OWN_PARENT = auto()
    MISSING_PARENT = auto()
    HANDLE_WITH_AT = auto()
    UNKNOWN_ROLE = auto()
    BAD_TIME = auto()
    NEGATIVE_COUNT = auto()


class Caution(StrEnum):
    BLANK_LINE = auto()
    ODD_STATUS_ID = auto()
    BLANK_TEXT = auto()
    UNKNOWN_METRIC = auto()
    PARENT_CYCLE = auto()
    NO_EVIDENCE = auto()
    ABSENT_PARENT_KEY = auto()
    BOOLEAN_COUNT = auto()
    OLDER_THAN_PARENT = auto()
    REPLY_IN_TWO_SAMPLES = auto()


class Fault(NamedTuple):
    kind: Error | Caution
    message: str


def _time(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _typed(record: Object, at: str, required: Mapping[str, type], optional: Mapping[str, type]) -> Iterator[Fault]:
    for name, kind in {**required, **optional}.items():
        value = record.get(name)
        is_blank = isinstance(value, str) and not value.strip() and name != "text"
        if name in required and (value is None or is_blank):
            yield Fault(Error.MISSING_FIELD, f"{at}{name} is missing")
        elif name in record and not isinstance(value, kind) and (name, value) != (PARENT, None):
            yield Fault(Error.MISTYPED_FIELD, f"{at}{name} is not {_TYPE_NAMES[kind]}")
        elif name.endswith("_at") and _time(value) is None:
            yield Fault(Error.BAD_TIME, f"{at}{name} is not an ISO 8601 time")
        elif kind is int and isinstance(value, bool):
            yield Fault(Caution.BOOLEAN_COUNT, f"{at}{name} is true or false, not a count")
        elif isinstance(value, int) and value < 0:
            yield Fault(Error.NEGATIVE_COUNT, f"{at}{name} is negative")


def text_in(record: Object, name: str) -> str:
    """The field if it is text that is not blank, else empty. `_typed` has reported the rest."""
    value = record.get(name)
    return value if isinstance(value, str) and value.strip() else ""


def _tweet(tweet: Object, at: str) -> Iterator[Fault]:
    required = dict.fromkeys(("status_id", "handle", "text", "role", "created_at"), str)
    yield from _typed(tweet, at, required, _OPTIONAL | dict.fromkeys(_COUNTS, int))
    if (status := text_in(tweet, "status_id")) and not re.fullmatch("[0-9]{16,20}", status):
        yield Fault(Caution.ODD_STATUS_ID, f"{at}status_id is not 16 to 20 digits")
    if text_in(tweet, "handle").startswith("@"):
        yield Fault(Error.HANDLE_WITH_AT, f"{at}handle starts with @")
    if isinstance(tweet.get("text"), str) and not text_in(tweet, "text"):
        yield Fault(Caution.BLANK_TEXT, f"{at}text is blank")
    if text_in(tweet, "role") not in ("", *_ROLES):
        yield Fault(Error.UNKNOWN_ROLE, f"{at}role is not one of {', '.join(_ROLES)}")
    if PARENT not in tweet:
        yield Fault(
            Caution.ABSENT_PARENT_KEY, f"{at}{PARENT} is absent" + f"; it has {OTHER_PARENT}" * (OTHER_PARENT in tweet)
        )
    if isinstance(metrics := tweet.get("metrics"), dict):
        yield from _typed(metrics, f"{at}metrics.", {}, dict.fromkeys(_METRICS, int))
        yield from (
            Fault(Caution.UNKNOWN_METRIC, f"{at}metrics has {name[:40]!r}") for name in metrics if name not in _METRICS
        )


def _has_cycle(parents: dict[str, str]) -> bool:
    first_seen_from: dict[str, str] = {}
    for start in parents:
        status = start
        while status in parents and status not in first_seen_from:
            first_seen_from[status], status = start, parents[status]
        if first_seen_from.get(status) == start:
            return True
    return False


def _thread(tweets: Mapping[str, Object]) -> Iterator[Fault]:
    by_id: dict[str, Object] = {}
    for at, tweet in tweets.items():
        if (status := text_in(tweet, "status_id")) and by_id.setdefault(status, tweet) is not tweet:
            yield Fault(Error.REPEATED_STATUS_ID, f"{at}status_id repeats an earlier one")
    for at, tweet in tweets.items():
        parent = tweet.get(PARENT)
        if isinstance(parent, str) and parent == tweet.get("status_id"):
            yield Fault(Error.OWN_PARENT, f"{at}{PARENT} is the tweet itself")
        elif isinstance(parent, str) and parent not in by_id:
            yield Fault(Error.MISSING_PARENT, f"{at}{PARENT} is not in the sample")
        own, above = (_time(one.get("created_at")) for one in (tweet, by_id.get(parent_of(tweet), {})))
        if own and above and own < above:
            yield Fault(Caution.OLDER_THAN_PARENT, f"{at}created_at is before that of its parent")
    if _has_cycle({status: parent_of(tweet) for status, tweet in by_id.items() if parent_of(tweet) != status}):
        yield Fault(Caution.PARENT_CYCLE, "the parents form a cycle")
    roles = [tweet.get("role") for tweet in tweets.values()]
    if AI_REPLY not in roles:
        yield Fault(Error.NO_AI_REPLY, f"no tweet has the role {AI_REPLY}")
    if EVIDENCE not in roles:
        yield Fault(Caution.NO_EVIDENCE, f"no tweet has the role {EVIDENCE}")


def parent_of(tweet: Object) -> str:
    return text_in(tweet, PARENT) or text_in(tweet, OTHER_PARENT)


def _labels(labels: list[Any]) -> Iterator[Fault]:
    if not labels:
        yield Fault(Error.NO_LABELS, "labels is empty")
    for place, label in enumerate(labels):
        if not isinstance(label, str) or label not in LABELS:
            yield Fault(Error.UNKNOWN_LABEL, f"labels[{place}] is not a known label")
    if any(count > 1 for count in Counter(label for label in labels if isinstance(label, str)).values()):
        yield Fault(Error.REPEATED_LABEL, "labels has a label twice")


def sample_faults(sample: Object) -> Iterator[Fault]:
    required = {"id": str, "platform": str, "collected_at": str, "labels": list, "tweets": list}
    yield from _typed(sample, "", required, {"notes": str})
    if text_in(sample, "platform") not in ("", "x"):
        yield Fault(Error.WRONG_PLATFORM, "platform is not x")
    if isinstance(sample.get("labels"), list):
        yield from _labels(sample["labels"])
    if sample.get("tweets") == []:
        yield Fault(Error.NO_TWEETS, "tweets is empty")
    elif isinstance(sample.get("tweets"), list):
        tweets = {f"tweets[{place}].": tweet for place, tweet in enumerate(sample["tweets"])}
        for at, tweet in tweets.items():
            yield from (
                _tweet(tweet, at)
                if isinstance(tweet, dict)
                else [Fault(Error.MISTYPED_FIELD, f"{at[:-1]} is not an object")]
            )
        yield from _thread({at: tweet for at, tweet in tweets.items() if isinstance(tweet, dict)})
