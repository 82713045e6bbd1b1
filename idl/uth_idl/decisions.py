"""The words about decisions that the jobs and the serving layer share. docs/decisions.md has the rules."""

from enum import StrEnum


class Action(StrEnum):
    """What a row of `daily_actions` records."""

    APPLY = "apply"
    REMOVE = "remove"
    CONFIRM = "confirm"
    """A person agreed with the decision in force."""
    NOTE = "note"
    """A decision with no duration, such as a warning."""
    SNAPSHOT = "snapshot"
    """An account snapshot was taken. Each label in it is an apply at that time."""
    EDIT = "edit"
    OPENED = "opened"
    GRANTED = "granted"
    DENIED = "denied"
    RESOLVED = "resolved"


CLOSINGS = (Action.DENIED, Action.RESOLVED, Action.GRANTED)
"""What closes an appeal. At one millisecond a later one here wins."""

APPEALS = (Action.OPENED, *CLOSINGS)


class Ending(StrEnum):
    REMOVED = "removed"
    EXPIRED = "expired"
    NOTED = "noted"
    """It was never in force."""


class LeftOut(StrEnum):
    """Why an action is in no decision. The values are stored."""

    BAD_ROW = "badRow"
    OTHER_AUTHOR = "otherAuthor"
    OTHER_ACTION = "otherAction"
    BEFORE_POST = "beforePost"
    UNPLACED = "unplaced"
    NO_EFFECT = "noEffect"
    UNMATCHED_APPEAL = "unmatchedAppeal"


class Listing(StrEnum):
    """What the decisions in one list of a serving value are on."""

    ACCOUNT = "account"
    POSTS = "posts"
    LATE_POSTS = "late posts"


IN_FORCE_YYYYMMDD = 9999_12_31
"""The partition of the decisions that have not ended."""

MAX_REASON_LENGTH = 2_000
MAX_DETECTOR_LENGTH = 200
KIND_SEPARATOR = ":"
"""A post of another kind than `post` is known by a text like `comment:41`, so that the ids of two kinds never meet."""

PROFILE, LIST, FEED, RECORD = KINDS_APART = ("profile", "list", "feed", "record")
"""The values of `postKind` that are nothing like a post. A label may do something else to each, so they are told apart.

A record is anything else of a person's own.
"""

NOTICE, ORDER = "notice:", "order:"
"""What begins the `ledBy` of a decision. Its id follows."""

GROUPINGS = ("source", "label", "month", "subject", "detector", "day", "kind")
"""What `uth decisions` can count by."""
