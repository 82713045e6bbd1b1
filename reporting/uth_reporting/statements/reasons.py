"""What a catalog says of a label for its statements, held to the rules of the Commission's validator."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeVar

from uth_reporting.statements.categories import CATEGORY, FOR_ORDERS, KEYWORD, KEYWORDS, OTHER

_Table = TypeVar("_Table", "Reasons", "WhenManual")


class _Words(NamedTuple):
    prefix: str
    words: Sequence[str]

    def spelled(self, name: str, given: str) -> str:
        """As the Commission writes it. The prefix may be left out, and letter case is ignored."""
        for word in self.words:
            if given.strip().upper() in (word.upper(), self.prefix + word):
                return self.prefix + word
        raise ValueError(f"unknown {name} {given!r} (known: {', '.join(self.words)})")


_VISIBILITIES = """
    CONTENT_REMOVED CONTENT_DISABLED CONTENT_DEMOTED CONTENT_AGE_RESTRICTED CONTENT_INTERACTION_RESTRICTED
    CONTENT_LABELLED OTHER"""
_PROVISIONS = "PARTIAL_SUSPENSION TOTAL_SUSPENSION PARTIAL_TERMINATION TOTAL_TERMINATION"
_CONTENT_TYPES = "APP AUDIO IMAGE PRODUCT SYNTHETIC_MEDIA TEXT VIDEO OTHER"
_SOURCE_TYPES = "ARTICLE_16 TRUSTED_FLAGGER TYPE_OTHER_NOTIFICATION VOLUNTARY"
_EEA = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK"
_GROUPS = {"EEA": _EEA.split(), "EU": [country for country in _EEA.split() if country not in ("IS", "LI", "NO")]}
_KEYWORDS = [*(name for own in KEYWORDS.values() for name in own), "KEYWORD_STALKING"]
"""The database has one that the templates lack."""

_WORDS = {
    "category": _Words(CATEGORY, [name.removeprefix(CATEGORY) for name in KEYWORDS if name != FOR_ORDERS]),
    "category_specification": _Words(KEYWORD, list(dict.fromkeys(name.removeprefix(KEYWORD) for name in _KEYWORDS))),
    "decision_ground": _Words("DECISION_GROUND_", ("INCOMPATIBLE_CONTENT", "ILLEGAL_CONTENT")),
    "decision_visibility": _Words("DECISION_VISIBILITY_", _VISIBILITIES.split()),
    "decision_account": _Words("DECISION_ACCOUNT_", ("SUSPENDED", "TERMINATED")),
    "decision_provision": _Words("DECISION_PROVISION_", _PROVISIONS.split()),
    "decision_monetary": _Words("DECISION_MONETARY_", ("SUSPENSION", "TERMINATION", "OTHER")),
    "content_type": _Words("CONTENT_TYPE_", _CONTENT_TYPES.split()),
    "source_type": _Words("SOURCE_", _SOURCE_TYPES.split()),
    "territorial_scope": _Words("", _EEA.split()),
    "automated_detection": _Words("", ("Yes", "No")),
    "automated_decision": _Words("AUTOMATED_DECISION_", ("PARTIALLY", "NOT_AUTOMATED")),
}
_LONGEST = {"decision_facts": 5_000, "incompatible_content_explanation": 2_000, "illegal_content_explanation": 2_000}
_LONGEST_OTHERWISE = 500

END_DATES = {
    "decision_visibility": "end_date_visibility_restriction",
    "decision_account": "end_date_account_restriction",
    "decision_provision": "end_date_service_restriction",
    "decision_monetary": "end_date_monetary_restriction",
}
"""Each kind of restriction, of which a statement needs one, with the field for its end."""

_ALWAYS_NEEDED = ("category", "decision_ground", "decision_facts", "content_type", "source_type", "territorial_scope")
_NEEDED_WITH = {
    "DECISION_GROUND_INCOMPATIBLE_CONTENT": ("incompatible_content_ground", "incompatible_content_explanation"),
    "DECISION_GROUND_ILLEGAL_CONTENT": ("illegal_content_legal_ground", "illegal_content_explanation"),
    "DECISION_VISIBILITY_OTHER": ("decision_visibility_other",),
    "DECISION_MONETARY_OTHER": ("decision_monetary_other",),
    "CONTENT_TYPE_OTHER": ("content_type_other",),
    OTHER: ("category_specification_other",),
}
"""A value, and the fields that go with it and with nothing else."""


def _checked(name: str, value: str | tuple[str, ...]) -> str | list[str]:
    if isinstance(value, tuple):
        groups = _GROUPS if name == "territorial_scope" else {}
        words = (word for given in value for word in groups.get(given.strip().upper(), [given]))
        return list(dict.fromkeys(_WORDS[name].spelled(name, word) for word in words))
    if name in _WORDS:
        return _WORDS[name].spelled(name, value)
    if len(value.strip()) > (longest := _LONGEST.get(name, _LONGEST_OTHERWISE)):
        raise ValueError(f"{name} is longer than {longest:,} characters")
    return value.strip()


def _given(table: Any) -> dict[str, Any]:
    values = {key.name: getattr(table, key.name) for key in fields(table) if key.name != "when_manual"}
    checked = {name: _checked(name, value) for name, value in values.items() if value}
    return {name: value for name, value in checked.items() if value}


def _filled(own: _Table, defaults: _Table) -> _Table:
    return replace(defaults, **{name: value for name, value in vars(own).items() if value})


@dataclass(frozen=True)
class WhenManual:
    """What the source `manual` does not settle."""

    automated_detection: str | None = None
    automated_decision: str | None = None

    def __post_init__(self) -> None:
        _given(self)


@dataclass(frozen=True)
class Reasons:
    """The names are the Commission's."""

    category: str | None = None
    decision_ground: str | None = None
    incompatible_content_ground: str | None = None
    incompatible_content_explanation: str | None = None
    illegal_content_legal_ground: str | None = None
    illegal_content_explanation: str | None = None
    decision_visibility: tuple[str, ...] = ()
    decision_visibility_other: str | None = None
    decision_account: str | None = None
    decision_provision: str | None = None
    decision_monetary: str | None = None
    decision_monetary_other: str | None = None
    decision_facts: str | None = None
    content_type: tuple[str, ...] = ()
    content_type_other: str | None = None
    source_type: str | None = None
    territorial_scope: tuple[str, ...] = ()
    when_manual: WhenManual = field(default_factory=WhenManual)
    category_specification: tuple[str, ...] = ()
    category_specification_other: str | None = None

    def __post_init__(self) -> None:
        _given(self)

    def over(self, defaults: "Reasons") -> "Reasons":
        """With the values of `defaults` where it has none."""
        return replace(_filled(self, defaults), when_manual=_filled(self.when_manual, defaults.when_manual))

    def fields_for(self, *, is_manual: bool) -> tuple[dict[str, Any], list[str]]:
        """The fields of a statement that its label and its source give, and the names of those that it lacks."""
        found = _given(self)
        if "category_specification_other" in found:
            found.setdefault("category_specification", [OTHER])
        if is_manual:
            found |= {"automated_decision": "AUTOMATED_DECISION_NOT_AUTOMATED"} | _given(self.when_manual)
        else:
            found |= {"automated_decision": "AUTOMATED_DECISION_FULLY", "automated_detection": "Yes"}
        chosen = {word for name in found.keys() & _WORDS for word in _as_list(found[name])}
        needed = [*_ALWAYS_NEEDED, *(name for word in _NEEDED_WITH if word in chosen for name in _NEEDED_WITH[word])]
        lacking = [name for name in needed if name not in found]
        if not found.keys() & END_DATES:
            lacking.append("a restriction, such as decision_visibility")
        if "automated_detection" not in found:
            lacking.append("when_manual.automated_detection")
        excluded = {name for word in _NEEDED_WITH if word not in chosen for name in _NEEDED_WITH[word]}
        return {name: value for name, value in found.items() if name not in excluded}, lacking


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


@dataclass(frozen=True)
class KindOfPost:
    content_type: tuple[str, ...] = ()
    content_type_other: str | None = None

    def __post_init__(self) -> None:
        _given(self)


@dataclass(frozen=True)
class StatementTables:
    """`[statements]` in a catalog."""

    all: Reasons = field(default_factory=Reasons)
    post_labels: dict[str, Reasons] = field(default_factory=dict)
    account_labels: dict[str, Reasons] = field(default_factory=dict)
    kinds: dict[str, KindOfPost] = field(default_factory=dict)

    def of_kind(self, kind: str) -> Reasons:
        """A kind such as `video`, which is a content type itself, needs no table."""
        by_name = KindOfPost((kind,) if kind.upper() in _CONTENT_TYPES.split() else ())
        return Reasons(**vars(self.kinds.get(kind, by_name)))

    def over(self, earlier: "StatementTables") -> "StatementTables":
        return StatementTables(
            self.all.over(earlier.all),
            earlier.post_labels | self.post_labels,
            earlier.account_labels | self.account_labels,
            earlier.kinds | self.kinds,
        )
