"""From a labeler's declared definitions to catalog texts."""

from typing import NamedTuple

from uth_importers import fields
from uth_importers.atproto.records import SUSPEND, TAKEDOWN
from uth_importers.fields import Object


class Texts(NamedTuple):
    about: str
    effect: str


_SUBSCRIBERS = "For people who subscribe to the labeler"
_DEPENDS = f"{_SUBSCRIBERS}, it depends on their settings."
UNDECLARED = Texts("A labeler gave this label, and no definition of it was imported.", _DEPENDS)

GLOBAL = {
    TAKEDOWN: Texts("The labeler took this down.", "Services that follow the labeler's takedowns do not show it."),
    SUSPEND: Texts(
        "The labeler suspended the account for a time.", "Services that follow the labeler's takedowns do not show it."
    ),
    "!hide": Texts("The labeler marked this to be hidden.", f"{_SUBSCRIBERS}, it is hidden."),
    "!warn": Texts("The labeler marked this to be shown with a warning.", f"{_SUBSCRIBERS}, it is behind a warning."),
    "porn": Texts("The labeler found explicit sexual images in this.", _DEPENDS),
    "sexual": Texts("The labeler found sexually suggestive images in this.", _DEPENDS),
    "nudity": Texts("The labeler found nudity in this.", _DEPENDS),
    "graphic-media": Texts("The labeler found images in this that may disturb.", _DEPENDS),
}
"""Labels that the protocol defines, so that no labeler declares them."""

_BLURRED = {"content": "it is behind a warning", "media": "its images and videos are behind a warning"}
_BADGES = {"alert": "it carries a warning badge", "inform": "it carries a badge"}


def declared(record: Object) -> list[Object] | None:
    """The definitions in a service record, or in an answer of getRecord or getServices. None for any other record."""
    holders = [record, fields.part(record, "value"), *fields.parts(record, "views")]
    policies = [fields.part(holder, "policies") for holder in holders if "policies" in holder]
    policies += [record] * ("labelValueDefinitions" in record)
    return (
        [found for policy in policies for found in fields.parts(policy, "labelValueDefinitions")] if policies else None
    )


def _effect(definition: Object) -> str:
    blurs, severity, setting = (
        fields.optional_text(definition, name) for name in ("blurs", "severity", "defaultSetting")
    )
    warned = _BLURRED.get(blurs) or _BADGES.get(severity)
    default = {"hide": "it is hidden", "ignore": None}.get(setting, warned) or "nothing changes"
    return f"{_SUBSCRIBERS}, {default}, unless they choose otherwise."


def texts_of(definition: Object) -> Texts:
    locales = sorted(
        fields.parts(definition, "locales"), key=lambda one: not fields.optional_text(one, "lang").startswith("en")
    )
    words = [fields.optional_text(locale, name) for locale in locales[:1] for name in ("name", "description")]
    return Texts(": ".join(filter(None, words)) or "The labeler does not describe this label.", _effect(definition))
