"""What a label does for a subscriber who has changed no setting, by the moderation code of `@atproto/api`."""

from typing import NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import FEED, LIST, PROFILE, RECORD

SUBSCRIBERS = "For people who subscribe to the labeler"

_BADGES = {"alert": "a warning badge", "inform": "a badge"}


class Behaviour(NamedTuple):
    """The fields of a label's definition that decide its effect."""

    blurs: str
    severity: str
    default_setting: str
    is_adult_only: bool = False

    @property
    def hides(self) -> bool:
        """Adult content is off until a person turns it on, and that overrides the label's own default."""
        return self.is_adult_only or self.default_setting == "hide"

    @property
    def limits(self) -> bool:
        """On a post or an account."""
        return effect_on(POST, self).limits


class Words(NamedTuple):
    """For each thing that can happen to one kind of subject. None where it cannot."""

    hidden: str | None
    content: str | None
    media: str
    badge: str = "it carries {}"


_BLURRED = "your avatar and banner are blurred"
_OF_A_LIST = Words("it is hidden where it would be listed", "it is behind a warning", "its image is behind a warning")
WORDS = {
    POST: Words(
        "it is hidden from feeds", "it is behind a warning in feeds", "its images and videos are behind a warning"
    ),
    ACCOUNT: Words(
        "your account and your posts are hidden from feeds and lists",
        "your posts are behind a warning in feeds",
        _BLURRED,
        "your profile and your posts carry {}",
    ),
    PROFILE: Words(None, None, _BLURRED, "your profile carries {}"),
    LIST: _OF_A_LIST,
    FEED: _OF_A_LIST,
    # The moderation code has no function for these, so it is up to each app.
    RECORD: Words("apps may hide it", "apps may warn of it", "apps may blur its images", "apps may give it {}"),
}


class Effect(NamedTuple):
    text: str
    limits: bool


def _what_happens(words: Words, behaviour: Behaviour) -> Effect:
    if behaviour.hides and words.hidden:
        return Effect(words.hidden, True)
    if behaviour.hides or behaviour.default_setting != "ignore":
        if blurred := {"content": words.content, "media": words.media}.get(behaviour.blurs):
            return Effect(blurred, True)
        if behaviour.blurs in ("content", "none") and behaviour.severity in _BADGES:
            return Effect(words.badge.format(_BADGES[behaviour.severity]), False)
    return Effect("nothing changes", False)


def effect_on(kind: str, behaviour: Behaviour) -> Effect:
    """`kind` is a key of WORDS."""
    (text, limits), choice = _what_happens(WORDS[kind], behaviour), "choose otherwise"
    if behaviour.is_adult_only and limits:
        choice = "turn on adult content" + " and choose to see it" * (behaviour.default_setting == "hide")
    return Effect(f"{SUBSCRIBERS}, {text}, unless they {choice}.", limits)
