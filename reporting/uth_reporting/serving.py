"""Puts month choice, eligibility and the report together for one person."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from uth_idl import codec
from uth_idl.caveats import Caveat
from uth_idl.days import Days, Month
from uth_idl.errors import NoReport
from uth_idl.ids import other_kind_of_ids
from uth_idl.sections import Layout
from uth_idl.settings import PostSettings, ReportSettings
from uth_idl.structs import Record, inputs, rows
from uth_reporting import merging
from uth_reporting.catalog import load_catalog
from uth_reporting.eligibility import Shortfall, eligibility_checks, shortfall_of
from uth_reporting.month_choice import choose_month, expected_month, is_final
from uth_reporting.peers import PeerIndex, Peers, index_rates
from uth_reporting.report import build_report, compact_json
from uth_reporting.store import Holdings, Store, StoredMonth

AGE_UNKNOWN = "the account is not in `users`, so its age is not known"
NO_RECORD = "there is no record of this account"


class State(StrEnum):
    READY = "ready"
    NOT_ELIGIBLE = "not_eligible"
    PENDING = "pending"
    SUSPENDED = "suspended"
    ERASED = "erased"


@dataclass(frozen=True)
class Answer:
    state: State
    month: Month
    checks: dict[str, bool] | None = None
    report: dict[str, Any] | None = None
    window: int = PostSettings.observation_days
    shortfall: Shortfall | None = None
    caveats: tuple[Caveat, ...] = ()

    @property
    def report_info(self) -> dict[str, Any] | None:
        return None if self.checks is None else {"reportPeriod": self.month.title, "eligibilityChecks": self.checks}

    @property
    def report_json(self) -> str | None:
        return None if self.report is None else compact_json(self.report)

    def require_report(self) -> dict[str, Any]:
        if self.report is not None:
            return self.report
        if self.state is State.SUSPENDED:
            raise NoReport("no report: the account is suspended")
        if self.state is State.ERASED:
            raise NoReport(f"no report: {NO_RECORD}")
        if self.state is State.PENDING:
            raise NoReport(f"no report: {self.month} is not published, or not final yet")
        failed = "; ".join(name for name, passed in (self.checks or {}).items() if not passed)
        is_age_unknown = self.shortfall and self.shortfall.is_age_unknown
        cause = f"; {AGE_UNKNOWN}" if is_age_unknown else ""
        raise NoReport(f"no report for {self.month}: not eligible (needs: {failed}){cause}")


@lru_cache(maxsize=256)
def _coverage(value: bytes) -> Record:
    return codec.decode(rows.UthUserMonthAggregate, value)


@lru_cache(maxsize=256)
def _peer_index(coverage: bytes) -> PeerIndex:
    return index_rates(_coverage(coverage).peers)


def _is_final(stored: StoredMonth | None) -> bool:
    # A user's row is published together with the coverage row and repeats its days, so one look serves for both.
    return stored is not None and is_final(_coverage(stored.coverage))


def final_months(holdings: Holdings) -> list[Month]:
    """The months that can be served, newest first."""
    return sorted((month for month, stored in holdings.months.items() if _is_final(stored)), reverse=True)


def window_of(holdings: Holdings) -> int:
    """The observation window of the warehouse that the months came from."""
    if not holdings.months:
        return PostSettings.observation_days
    return int(_coverage(holdings.months[max(holdings.months)].coverage).daysIncluded.postObservationDays)


def awaited_month(holdings: Holdings, month: Month) -> Month:
    """That month, or the first one that will have reports, while none has. A month before that is not late."""
    return month if final_months(holdings) else max(month, min(holdings.months, default=month))


def covered_days(holdings: Holdings, month: Month) -> Days | None:
    """Those that a served month's figures are about. A warehouse's first month may lack some."""
    stored = holdings.months.get(month)
    return merging.covered_days(_coverage(stored.coverage)) if stored and _is_final(stored) else None


def caveats_of(holdings: Holdings, month: Month) -> list[Caveat]:
    stored = holdings.months.get(month)
    return list(map(Caveat, _coverage(stored.coverage).caveats or ())) if stored else []


def has_text_ids(coverage: bytes) -> bool:
    return _coverage(coverage).idTexts is not None


def require_kind_of_ids(holdings: Holdings, text_ids: bool) -> None:
    """Call it for whatever was read by an id that a person gave."""
    kinds = [has_text_ids(stored.coverage) for stored in holdings.months.values()]
    if holdings.standing:
        kinds.append(codec.decode(rows.UthUserDecisions, holdings.standing.coverage).hasTextIds)
    if any(kind != text_ids for kind in kinds):
        raise other_kind_of_ids("the serving store", has_text_ids=not text_ids)


def _id_text(holdings: Holdings, month: Month) -> str | None:
    stored = holdings.months[month]
    if not has_text_ids(stored.coverage):
        return None
    in_month = stored.value and codec.decode(rows.UthUserMonthAggregate, stored.value).idTexts.user
    return in_month or getattr(user_of(holdings), "userIdText", None)


def user_of(holdings: Holdings) -> Record | None:
    return codec.decode(inputs.User, holdings.user) if holdings.user else None


def may_have_no_record(holdings: Holdings) -> bool:
    """Whether the person was erased, by us or as `users` says, or `users` lacks them."""
    user = user_of(holdings)
    return holdings.is_erased or (bool(user.erased) if user else holdings.has_users)


def _is_suspended(holdings: Holdings, user: Record | None) -> bool:
    return holdings.suspended or bool(user and user.suspended)


def is_suspended(holdings: Holdings) -> bool:
    """By `uth suspend`, or by the user's row of `users`."""
    return _is_suspended(holdings, user_of(holdings))


class Reporter:
    """Answers from stored values. Every way of getting a report goes through `answer`."""

    def __init__(self, settings: ReportSettings) -> None:
        self.settings = settings
        self.catalog = load_catalog(settings.catalog)

    @classmethod
    def for_page(cls, settings: ReportSettings) -> "Reporter":
        """The page has a card for each label, whatever layout reportJson has."""
        return cls(replace(settings, layout=Layout.BY_LABEL))

    def for_support(self) -> "Reporter":
        """An operator who helps a suspended person must see the decisions about them."""
        reporter = copy(self)
        reporter.settings = replace(self.settings, tell_suspended=True)
        return reporter

    def answer(self, holdings: Holdings, now: datetime, month: Month | None = None) -> Answer:
        def final(candidate: Month) -> bool:
            return _is_final(holdings.months.get(candidate))

        window, user = window_of(holdings), user_of(holdings)
        month = month or choose_month(now, final, window) or expected_month(now, window)
        if _is_suspended(holdings, user):
            return Answer(State.SUSPENDED, month)
        if not final(month):
            return Answer(State.PENDING, month, window=window)
        stored = holdings.months[month]
        record = codec.decode(rows.UthUserMonthAggregate, stored.value) if stored.value else _coverage(stored.coverage)
        posts = None if record.onlyLabelledPosts else merging.post_count(record)
        checks = eligibility_checks(posts, user, now, self.settings)
        if holdings.is_erased:
            return Answer(State.ERASED, month, checks)
        if not all(checks.values()):
            return Answer(State.NOT_ELIGIBLE, month, checks, shortfall=shortfall_of(posts, user, now, self.settings))
        peers = Peers(_peer_index(stored.coverage), user.followers if user else None)
        report = build_report(record, self.catalog, self.settings, peers)
        return Answer(State.READY, month, checks, report, caveats=tuple(caveats_of(holdings, month)))

    def export(self, store: Store, month: Month, now: datetime) -> Iterator[tuple[int, str]]:
        """Each eligible user's id and reportJson, in order of id."""
        return ((user_id, text) for user_id, _, text in self._every_report(store, month, now))

    def export_as_named(self, store: Store, month: Month, now: datetime) -> Iterator[tuple[str, str]]:
        """The same, with each id as the platform writes it."""
        for user_id, holdings, text in self._every_report(store, month, now):
            yield _id_text(holdings, month) or str(user_id), text

    def _every_report(self, store: Store, month: Month, now: datetime) -> Iterator[tuple[int, Holdings, str]]:
        require_final(store, month)
        for user_id, holdings in store.scan(month):
            if text := self.answer(holdings, now, month).report_json:
                yield user_id, holdings, text


def require_final(store: Store, month: Month) -> None:
    if month not in final_months(store.read(None)):
        Answer(State.PENDING, month).require_report()
