"""What the jobs know that a month or a standing may have wrong. They store it, and the page says it."""

from enum import StrEnum


class Caveat(StrEnum):
    """The values are stored."""

    LOST_POSTS = "lostPosts"
    """A month counts posts or labels that the input no longer has."""
    LOST_ACCOUNT_EVENTS = "lostAccountEvents"
    """Days may have been counted without account events that the input once had."""
    TAKEDOWNS = "takedowns"
    """The input has takedowns, and their section is off."""
    UNPLACED = "unplaced"
    """Some actions are on posts with no known author."""
    UNREAD = "unread"
    """Some actions are bad rows, are not understood, or precede their posts."""
    OLD_RECORDS = "oldRecords"
    """Some days' actions were read by an earlier release, or under other settings."""
    BEHIND = "behind"
    """The input of some days has changed, and that was not taken in."""
    AHEAD = "ahead"
    """Some actions are dated after the moment at which they were read, as those in a local time may be."""
    OUTAGE = "outage"
    """A feed lacks some days: it usually has rows and has few or none then, or the operator has said so."""
    HIDDEN_LABELS = "hiddenLabels"
    """The catalog would not show every label. This one is the reader's own."""
    OTHER_LABELERS = "otherLabelers"
    """The catalog names its labelers, so there are others. This one is the reader's own too."""
