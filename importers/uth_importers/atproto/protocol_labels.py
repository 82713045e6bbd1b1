"""The labels that the protocol defines, so that no labeler needs to declare them."""

from functools import cache
from typing import NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import PROFILE
from uth_importers.atproto.effects import SUBSCRIBERS, WORDS, Behaviour, Effect, effect_on
from uth_importers.atproto.records import SUSPEND, TAKEDOWN

NO_EFFECT = "Bluesky's moderation code gives this label no effect."

_FOLLOWERS = "Services that follow the labeler's takedowns"
_PROFILE_BLURRED = "your avatar, banner and display name are blurred"


class Texts(NamedTuple):
    about: str
    effect: str
    title: str | None = None
    limits: bool = True


def _texts(title: str, about: str, effect: Effect) -> Texts:
    return Texts(about, effect.text, title, effect.limits)


def _of_the_app_view(kind: str) -> dict[str, Texts]:
    """These act before an app sees anything."""
    down = f"{_FOLLOWERS} do not show {'your account and your posts' if kind == ACCOUNT else 'it'}."
    if kind == PROFILE:  # the AppView heeds no label there, but Ozone also tells the servers that it moderates
        down = "Services that the labeler itself moderates show your account without its name, text and pictures."
    waiting = Effect(
        f"{_FOLLOWERS} leave {'your posts' if kind == ACCOUNT else 'it'} out of threads, quotes and notifications, "
        "except for people who follow you.",
        True,
    )
    return {
        TAKEDOWN: Texts("The labeler took this down.", down, "Taken down"),
        SUSPEND: Texts("The labeler suspended this for a time.", down, "Suspended"),
        "needs-review": _texts(
            "Waiting for a review",
            "The labeler marked this as waiting for a review.",
            waiting if kind in (POST, ACCOUNT) else Effect(NO_EFFECT, False),
        ),
    }


def _of_no_choice(kind: str) -> dict[str, Texts]:
    warned = {ACCOUNT: "your profile and your posts are behind a warning", POST: "it is behind a warning"}
    hidden_when_signed_out = WORDS[ACCOUNT if kind == PROFILE else kind].hidden
    return {
        "!hide": Texts(
            "The labeler marked this to be hidden.",
            f"{SUBSCRIBERS}, {WORDS[kind].hidden or _PROFILE_BLURRED}, and they cannot choose otherwise.",
            "Hidden",
        ),
        "!warn": Texts(
            "The labeler marked this to be shown with a warning.",
            f"{SUBSCRIBERS}, {warned.get(kind) or WORDS[kind].content or _PROFILE_BLURRED}.",
            "Behind a warning",
        ),
        "!no-unauthenticated": Texts(
            "The labeler marked this as not for visitors who are signed out.",
            f"For visitors who are signed out of an app that applies the labeler's labels, {hidden_when_signed_out}.",
            "Hidden from signed-out visitors",
        ),
    }


def _of_media(kind: str) -> dict[str, Texts]:
    def found(title: str, what: str, default_setting: str, *, is_adult_only: bool = True) -> Texts:
        behaviour = Behaviour("media", "none", default_setting, is_adult_only)
        return _texts(title, f"The labeler found {what}.", effect_on(kind, behaviour))

    return {
        "porn": found("Adult content", "explicit sexual images", "hide"),
        "sexual": found("Sexually suggestive", "sexually suggestive images", "warn"),
        "nudity": found("Nudity", "nudity", "ignore", is_adult_only=False),
        **dict.fromkeys(("graphic-media", "gore"), found("Graphic media", "images that may disturb", "warn")),
    }


@cache
def on(kind: str) -> dict[str, Texts]:
    """By label, for one kind of subject."""
    bot = Texts("The labeler marked this as automated.", NO_EFFECT, "Automated", limits=False)
    return _of_the_app_view(kind) | _of_no_choice(kind) | _of_media(kind) | {"bot": bot}
