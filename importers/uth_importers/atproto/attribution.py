"""Who applied a label, by the rules in the settings and by what Ozone's own tools leave behind."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uth_idl.settings import SourceRule
from uth_idl.sources import AUTOMATED, MANUAL


class Signs(NamedTuple):
    """These are looked at and then dropped: a comment may name a person."""

    labeler: str
    tool: str = ""
    comment: str = ""
    is_automated: bool = False


def _meets(signs: Signs, rule: SourceRule) -> bool:
    return (
        rule.labeler in (None, signs.labeler)
        and signs.tool.startswith(rule.tool or "")
        and signs.comment.startswith(rule.comment_prefix or "")
    )


def _by_ozone_defaults(signs: Signs) -> Iterable[str]:
    if signs.tool.startswith("ozone-ui/"):
        yield MANUAL
    if signs.is_automated or "automod" in signs.tool or signs.comment.startswith("[automod]"):
        yield AUTOMATED


def source_of(signs: Signs, rules: Sequence[SourceRule]) -> str | None:
    """What is known of the event itself comes before what is known of its labeler. Signs that disagree give None."""
    met = [rule for rule in rules if _meets(signs, rule)]
    specific = [rule.source for rule in met if rule.tool or rule.comment_prefix]
    found = set(specific[:1] or _by_ozone_defaults(signs)) or {rule.source for rule in met[:1]}
    return found.pop() if len(found) == 1 else None
