"""A decision in the Commission's terms. Statements and the yearly report both take them from here."""

from datetime import date
from functools import cache
from typing import Any, NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import from_ms
from uth_idl.decisions import NOTICE
from uth_idl.sources import MANUAL
from uth_reporting.catalog import Catalog
from uth_reporting.statements.categories import FOR_NOTICES, FOR_TERMS
from uth_reporting.statements.causes import Causes, Notice, Order
from uth_reporting.statements.reasons import Reasons

ILLEGAL = "DECISION_GROUND_ILLEGAL_CONTENT"
BY_NOTICE, BY_TRUSTED_FLAGGER = NOTICE_SOURCES = ("SOURCE_ARTICLE_16", "SOURCE_TRUSTED_FLAGGER")


class Decided(NamedTuple):
    user_id: int
    post_id: int | None
    label: str
    source: str | None
    started_ms: int
    first_expiry_ms: int | None
    """As it was decided. What happened later is no part of the statement, so a rerun gives the same."""
    created_ms: int | None
    """Of the post, or of the account."""
    scope: str | None = None
    is_noted: bool = False
    post_kind: str | None = None
    led_by: str | None = None

    @property
    def subject(self) -> str:
        return ACCOUNT if self.post_id is None else POST

    @property
    def day(self) -> date:
        return from_ms(self.started_ms).date()


class LeftOut(Exception):
    """The decision gets no statement, or is not counted, since something would have to be guessed."""


def lacks(names: list[str]) -> LeftOut:
    return LeftOut(f"the catalog lacks {', '.join(names)}")


class Measures:
    def __init__(self, catalog: Catalog, causes: Causes | None = None) -> None:
        self.catalog, self.causes = catalog, causes or {}
        self._fields = cache(self._fields_of)

    def cause_of(self, decided: Decided) -> Notice | Order | None:
        if decided.led_by and decided.led_by not in self.causes:
            kind = "notice" if decided.led_by.startswith(NOTICE) else "order"
            raise LeftOut(f"the dataset {kind}s lacks the {kind} that it names")
        return self.causes.get(decided.led_by or "")

    def _fields_of(
        self, subject: str, label: str, kind: str, source_type: str | None, is_manual: bool
    ) -> tuple[dict[str, Any], list[str]]:
        reasons = self.catalog.reasons_for(subject, label)
        if reasons is None:
            raise lacks([f"[statements.{subject}_labels] for this label"])
        own = Reasons(source_type=source_type).over(self.catalog.statements.of_kind(kind))
        found, lacking = own.over(reasons).fields_for(is_manual=is_manual)
        if found.get("category") == FOR_TERMS and found.get("decision_ground") == ILLEGAL:
            raise LeftOut("its category is only for the terms and conditions, and its ground is illegal content")
        if found.get("category") == FOR_NOTICES and found.get("source_type") not in NOTICE_SOURCES:
            raise LeftOut("its category is only for notices, and it follows none")
        return found, lacking

    def fields_of(self, decided: Decided) -> tuple[dict[str, Any], list[str]]:
        """Those of its statement but for the dates, and the names of those that the catalog lacks."""
        cause, source_type = self.cause_of(decided), None
        if isinstance(cause, Notice):
            source_type = BY_TRUSTED_FLAGGER if cause.is_trusted else BY_NOTICE
        kind = decided.post_kind or decided.subject
        return self._fields(decided.subject, decided.label, kind, source_type, decided.source == MANUAL)
