"""What the jobs know that a month or a standing may have wrong. They store it, and the page says it."""

from enum import StrEnum


class Caveat(StrEnum):
    """The values are stored."""

    LOST_POSTS = "lostPosts"
    """A month counts posts or labels that the input no longer has."""
    LOST_ACCOUNT_EVENTS = "lostAccountEvents"
    """Days may have been counted without account events that the input once had."""
