"""From one decision to its statement, or to the reason why it has none."""

import hmac
import json
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import end_ms, from_ms
from uth_idl.errors import Refused
from uth_idl.sources import MANUAL, STORED
from uth_reporting.catalog import Catalog
from uth_reporting.statements.reasons import END_DATES

KEY_VARIABLE = "UTH_STATEMENT_KEY"
SHORTEST_KEY = 32

_EARLIEST = {"content_date": date(2000, 1, 1), "application_date": date(2020, 1, 1)}
_LATEST = date(2038, 1, 1)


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

    @property
    def subject(self) -> str:
        return ACCOUNT if self.post_id is None else POST

    @property
    def day(self) -> date:
        return from_ms(self.started_ms).date()


class LeftOut(Exception):
    """The decision gets no statement, since something would have to be guessed."""


class Drafter:
    def __init__(self, catalog: Catalog, key: str | None) -> None:
        if len(key := (key or "").strip()) < SHORTEST_KEY:
            raise Refused(
                f"set {KEY_VARIABLE} to a secret of at least {SHORTEST_KEY} characters, such as the output of "
                "`openssl rand -hex 32`, and keep it: with another key every puid changes"
            )
        self._catalog, self._key = catalog, key.encode()
        self._of_label = cache(self._fields_of_label)

    def puid(self, decided: Decided) -> str:
        """Submitted statements carry these, so this must never change."""
        identity = [decided.user_id, decided.post_id, decided.label, decided.started_ms]
        if decided.scope or decided.is_noted:
            identity += [decided.scope, decided.is_noted]
        return hmac.new(self._key, json.dumps(identity).encode(), "sha256").hexdigest()

    def _fields_of_label(self, subject: str, label: str, is_manual: bool) -> tuple[dict[str, Any], list[str]]:
        reasons = self._catalog.reasons_for(subject, label)
        if reasons is None:
            return {}, [f"[statements.{subject}_labels] for this label"]
        return reasons.fields_for(is_manual=is_manual)

    def statement(self, decided: Decided) -> dict[str, Any]:
        if decided.source not in STORED:
            raise LeftOut("its source is unknown")
        found, lacking = self._of_label(decided.subject, decided.label, decided.source == MANUAL)
        if lacking:
            raise LeftOut(f"the catalog lacks {', '.join(lacking)}")
        if decided.created_ms is None and decided.post_id is not None:
            raise LeftOut("the dataset posts does not say when the post was written")
        if decided.created_ms is None:
            raise LeftOut("the dataset users does not say when the account was made")
        dates = {"content_date": from_ms(decided.created_ms).date(), "application_date": decided.day}
        for name, day in dates.items():
            if not _EARLIEST[name] <= day <= _LATEST:
                raise LeftOut(f"its {name} is not from {_EARLIEST[name]} to {_LATEST}")
        if decided.first_expiry_ms is not None and decided.first_expiry_ms < end_ms(_LATEST):
            ends = from_ms(decided.first_expiry_ms).date()
            dates |= {end: ends for restriction, end in END_DATES.items() if restriction in found}
        return {"puid": self.puid(decided)} | found | {name: str(day) for name, day in dates.items()}
