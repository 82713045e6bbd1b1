"""From one decision to its statement, or to the reason why it has none."""

import hmac
import json
from datetime import date
from typing import Any

from uth_idl.days import end_ms, from_ms
from uth_idl.errors import Refused
from uth_idl.sources import STORED
from uth_reporting.catalog import Catalog
from uth_reporting.statements.causes import Order
from uth_reporting.statements.measures import Decided as Decided
from uth_reporting.statements.measures import LeftOut as LeftOut
from uth_reporting.statements.measures import Measures, lacks
from uth_reporting.statements.reasons import END_DATES

KEY_VARIABLE = "UTH_STATEMENT_KEY"
SHORTEST_KEY = 32

_EARLIEST = {"content_date": date(2000, 1, 1), "application_date": date(2020, 1, 1)}
_LATEST = date(2038, 1, 1)
_UNDATED = "When the account was made is not known, so the content date is that of the decision."


class Drafter:
    def __init__(self, catalog: Catalog, key: str | None) -> None:
        if len(key := (key or "").strip()) < SHORTEST_KEY:
            raise Refused(
                f"set {KEY_VARIABLE} to a secret of at least {SHORTEST_KEY} characters, such as the output of "
                "`openssl rand -hex 32`, and keep it: with another key every puid changes"
            )
        self._key = key.encode()
        self.measures = Measures(catalog)
        self.has_users = True
        """Without any, as for a labeler, no account's age can be known."""

    def _signed(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()

    @property
    def key_check(self) -> str:
        """Tells one key from another."""
        return self._signed("which key")[:16]

    def puid(self, decided: Decided) -> str:
        """Submitted statements carry these, so this must never change."""
        identity = [decided.user_id, decided.post_id, decided.label, decided.started_ms]
        if decided.scope or decided.is_noted:
            identity += [decided.scope, decided.is_noted]
        return self._signed(json.dumps(identity))

    def _dated(self, decided: Decided, found: dict[str, Any]) -> dict[str, Any]:
        if decided.created_ms is not None:
            created = from_ms(decided.created_ms).date()
        elif decided.post_id is not None:
            raise LeftOut("the dataset posts does not say when the post was written")
        elif self.has_users:
            raise LeftOut("the dataset users does not say when the account was made")
        else:
            created, found = decided.day, found | {"decision_facts": f"{_UNDATED} {found['decision_facts']}"[:5_000]}
        dates = {"content_date": created, "application_date": decided.day}
        for name, day in dates.items():
            if not _EARLIEST[name] <= day <= _LATEST:
                raise LeftOut(f"its {name} is not from {_EARLIEST[name]} to {_LATEST}")
        if decided.first_expiry_ms is not None and decided.first_expiry_ms < end_ms(_LATEST):
            ends = from_ms(decided.first_expiry_ms).date()
            dates |= {end: ends for restriction, end in END_DATES.items() if restriction in found}
        return found | {name: str(day) for name, day in dates.items()}

    def statement(self, decided: Decided) -> dict[str, Any]:
        if isinstance(self.measures.cause_of(decided), Order):
            raise LeftOut("it follows an order, for which no statement is due")
        if decided.source not in STORED:
            raise LeftOut("its source is unknown")
        found, lacking = self.measures.fields_of(decided)
        if lacking:
            raise lacks(lacking)
        return {"puid": self.puid(decided)} | self._dated(decided, found)
