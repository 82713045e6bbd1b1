"""Counts a period's decisions and complaints, in the terms that their statements have."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import iso_seconds
from uth_idl.labels import match_key
from uth_idl.sources import AUTOMATED, LLM, STORED
from uth_reporting.statements.batches import Omission
from uth_reporting.statements.categories import KEYWORDS, OTHER, Topic
from uth_reporting.statements.causes import Notice, Order
from uth_reporting.statements.measures import ILLEGAL, NOTICE_SOURCES, Decided, LeftOut, Measures, lacks
from uth_reporting.transparency.facts import FILE_NAME, MODELS, RULES, Facts

SYSTEMS = {AUTOMATED: RULES, LLM: MODELS}
MEASURES, BY_AUTOMATION = "measures", "by automation"
_VISIBILITIES = ("REMOVED", "DISABLED", "DEMOTED", "AGE_RESTRICTED", "INTERACTION_RESTRICTED", "LABELLED")
RESTRICTIONS = (
    *(f"VISIBILITY_CONTENT_{name}" for name in _VISIBILITIES),
    *("VISIBILITY_OTHER", "MONETARY_SUSPENSION", "MONETARY_TERMINATION", "MONETARY_OTHER"),
    *("PROVISION_SUSPENSION", "PROVISION_TERMINATION", "ACCOUNT_SUSPENDED", "ACCOUNT_TERMINATED"),
)
"""In the order of their columns."""
BASES = ("VISIBILITY", "PROVISION", "ACCOUNT", "MONETARY")
"""Of a complaint, in the order of their rows."""
_BY_SEVERITY = ("ACCOUNT", "PROVISION", "MONETARY", "VISIBILITY")


class Appeal(NamedTuple):
    """Against one decision."""

    decided: Decided
    opened_ms: int
    closed_ms: int | None
    is_granted: bool


class Complaint(NamedTuple):
    basis: str
    outcome: str | None
    """A field of `Outcomes`, or None while it is open."""
    duration_ms: int | None


class Action(NamedTuple):
    """What was done on a notice or an order."""

    started_ms: int
    is_on_law: bool
    system: str | None


def restrictions_of(fields: Mapping[str, Any]) -> set[str]:
    others = (fields.get(f"decision_{kind}") for kind in ("account", "provision", "monetary"))
    words = [*fields.get("decision_visibility", ()), *filter(None, others)]
    return {word.removeprefix("DECISION_").replace("_PARTIAL", "").replace("_TOTAL", "") for word in words}


def _topic(fields: Mapping[str, Any]) -> Topic:
    """A measure has one keyword here: the first of its own category."""
    if "category" not in fields:
        raise lacks(["category"])
    keyword = next(
        (one for one in fields.get("category_specification", ()) if one in KEYWORDS[fields["category"]]), None
    )
    if keyword is None or (keyword == OTHER and "category_specification_other" not in fields):
        raise lacks(["a category_specification of its category, or category_specification_other"])
    return Topic(fields["category"], keyword, fields["category_specification_other"] if keyword == OTHER else "")


@dataclass
class Tally:
    measures: Measures
    facts: Facts
    has_erased: bool = False
    has_appeals: bool = False
    own_initiative: dict[bool, dict[Topic, Counter[str]]] = field(
        default_factory=lambda: {True: defaultdict(Counter), False: defaultdict(Counter)}
    )
    """By whether the ground is the law. Each counts MEASURES, BY_AUTOMATION and RESTRICTIONS."""
    actions: dict[str, list[Action]] = field(default_factory=lambda: defaultdict(list))
    """By what led to them."""
    by_system: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    """All measures by system, which is None for a person, and by label on posts, which is empty for an account."""
    own_by_system: Counter[str | None] = field(default_factory=Counter)
    complaints: list[Complaint] = field(default_factory=list)
    left_out: list[tuple[str, Omission]] = field(default_factory=list)
    """Each with its time."""

    def _is_a_measure(self, decided: Decided) -> bool:
        return all(match_key(decided.label) != match_key(label) for label in self.facts.not_measures)

    def _fields(self, decided: Decided) -> Mapping[str, Any]:
        fields = self.measures.fields_of(decided)[0]
        if not restrictions_of(fields):
            raise lacks([f"a restriction; if it is none, add the label to not_measures in {FILE_NAME}"])
        if "decision_ground" not in fields:
            raise lacks(["decision_ground"])
        return fields

    def _count_own(self, fields: Mapping[str, Any], system: str | None) -> None:
        if "source_type" not in fields:
            raise lacks(["source_type"])
        if fields["source_type"] in NOTICE_SOURCES:
            raise LeftOut("the catalog puts its label down to notices, and it names none")
        counts = self.own_initiative[fields["decision_ground"] == ILLEGAL][_topic(fields)]
        counts.update([MEASURES, *restrictions_of(fields), *([BY_AUTOMATION] if system else [])])
        self.own_by_system[system] += 1

    def _count(self, decided: Decided) -> None:
        cause, source = self.measures.cause_of(decided), decided.source or self.facts.unknown_source
        if source not in STORED:
            raise LeftOut(f"its source is unknown; unknown_source in {FILE_NAME} can say who decided")
        system = SYSTEMS.get(source)
        if cause is None:
            self._count_own(self._fields(decided), system)
        else:
            is_on_law = isinstance(cause, Order) or self._fields(decided)["decision_ground"] == ILLEGAL
            self.actions[str(decided.led_by)].append(Action(decided.started_ms, is_on_law, system))
        self.by_system[system, decided.label if decided.subject == POST else ""] += 1

    def add_decisions(self, decisions: Iterable[Decided]) -> None:
        for decided in filter(self._is_a_measure, decisions):
            try:
                self._count(decided)
            except LeftOut as reason:
                self.left_out.append((iso_seconds(decided.started_ms), Omission.of(decided, reason)))

    def _restrictions_of_label(self, subject: str, label: str) -> set[str]:
        reasons = self.measures.catalog.reasons_for(subject, label)
        return restrictions_of(reasons.fields_for(is_manual=False)[0]) if reasons else set()

    def _basis(self, decided: Decided) -> str:
        kinds = {one.partition("_")[0] for one in self._restrictions_of_label(decided.subject, decided.label)}
        if not kinds:
            raise LeftOut("a complaint is about it, and the catalog lacks its restriction")
        return min(kinds, key=_BY_SEVERITY.index)

    def _complaint(self, appeals: Sequence[Appeal]) -> Complaint:
        basis = min((self._basis(one.decided) for one in appeals), key=_BY_SEVERITY.index)
        if any(one.closed_ms is None for one in appeals):
            return Complaint(basis, None, None)
        granted = sum(one.is_granted for one in appeals)
        outcome = "reversed" if granted == len(appeals) else "partly_reversed" if granted else "upheld"
        return Complaint(basis, outcome, max((one.closed_ms or 0) - one.opened_ms for one in appeals))

    def add_appeals(self, appeals: Iterable[Appeal]) -> None:
        """A person's appeals at one moment are one complaint, whose basis is the severest of their restrictions."""
        together = defaultdict(list)
        for appeal in appeals:
            self.has_appeals = True
            if self._is_a_measure(appeal.decided):
                together[appeal.opened_ms, appeal.decided.user_id].append(appeal)
        for (opened_ms, _), own in sorted(together.items()):
            try:
                self.complaints.append(self._complaint(own))
            except LeftOut as reason:
                self.left_out.append((iso_seconds(opened_ms), Omission.of(own[0].decided, reason)))

    def possible_restrictions(self) -> set[str]:
        """Those that some label of the catalog has. The others cannot apply."""
        tables = self.measures.catalog.statements
        named = [*((POST, name) for name in tables.post_labels), *((ACCOUNT, name) for name in tables.account_labels)]
        return {one for pair in named for one in self._restrictions_of_label(*pair)}

    def notices(self) -> dict[str, Notice]:
        return {name: one for name, one in self.measures.causes.items() if isinstance(one, Notice)}

    def orders(self) -> dict[str, Order]:
        return {name: one for name, one in self.measures.causes.items() if isinstance(one, Order)}
