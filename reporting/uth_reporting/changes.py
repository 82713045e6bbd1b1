"""What a publish would change in the reports that are served."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from uth_idl import codec, sources
from uth_idl.batches import in_batches
from uth_idl.days import Month
from uth_idl.structs import COVERAGE_USER_ID, Record, inputs, rows
from uth_idl.text import counted
from uth_reporting import merging
from uth_reporting.catalog import Catalog
from uth_reporting.month_choice import is_final
from uth_reporting.percentages import percentage
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings, Slot, Store, StoredMonth
from uth_reporting.store.released import Key, as_slot

POSTS, ACCOUNT_DAYS = "posts", "days with an account label"
FIGURES = {POSTS: POSTS} | {source: f"post labels, {source}" for source in sources.REPORTED}
FIGURES[ACCOUNT_DAYS] = ACCOUNT_DAYS

_BATCH = 5_000


class Tally(NamedTuple):
    """Posts, or stored labels, of one user or of many."""

    figure: str
    """POSTS, ACCOUNT_DAYS, or for a post label its source."""
    label: str | None
    is_takedown: bool
    amount: int


def totals(tallies: Iterable[Tally], catalog: Catalog) -> Counter[str]:
    """The keys of FIGURES, without the labels that the catalog lacks."""
    found: Counter[str] = Counter()
    for tally in tallies:
        labels = catalog.accounts if tally.figure == ACCOUNT_DAYS else catalog.posts
        if tally.figure == POSTS or tally.is_takedown or labels.name_of(tally.label):
            found[tally.figure] += tally.amount
    return found


def _tallies(value: bytes | None) -> Iterator[Tally]:
    if value is None:
        return
    month = codec.decode(rows.UthUserMonthAggregate, value)
    yield Tally(POSTS, None, False, merging.post_count(month))
    for row in month.postLabelAgg or ():
        posts = sum(day.carried or 0 for day in row.days or ())
        yield Tally(sources.reported(row.source), row.label, row.countryCodes is not None, posts)
    for row in month.accountLabelAgg or ():
        yield Tally(ACCOUNT_DAYS, row.label, row.countryCodes is not None, len(row.activeDays or ()))


def _moved(before: Mapping[str, int], after: Mapping[str, int], figures: Iterable[str]) -> float:
    """How far a group of figures moves, from 0 to 1."""
    pairs = [(before.get(figure, 0), after.get(figure, 0)) for figure in figures]
    up, down = sum(max(0, new - old) for old, new in pairs), sum(max(0, old - new) for old, new in pairs)
    return max(up, down) / max(1, *map(sum, zip(*pairs, strict=True)))


@dataclass
class MonthChange:
    month: Month
    was_served: bool
    is_served: bool
    reports: int = 0
    """After the publish."""
    added: int = 0
    lost: int = 0
    changed: int = 0
    before: Counter[str] = field(default_factory=Counter)
    after: Counter[str] = field(default_factory=Counter)

    @property
    def share(self) -> float:
        """The greatest share by which anything moves. Few people have a label, so reports alone would not show it."""
        if not self.was_served:
            return 0
        groups = [POSTS], sources.REPORTED, [ACCOUNT_DAYS]
        touched = (self.added + self.lost + self.changed) / max(1, self.reports + self.lost)
        return max(touched, *(_moved(self.before, self.after, group) for group in groups))

    @property
    def takes_month_out_of_service(self) -> bool:
        return self.was_served and not self.is_served

    def lines(self) -> list[str]:
        if not self.is_served:
            outcome = "every report is lost" if self.was_served else "no report changes"
            return [f"{self.month}: not final, so {outcome}"]
        moves = f"{self.added:,} added, {self.lost:,} lost, {self.changed:,} changed"
        return [f"{self.month}: {counted(self.reports, 'report')}, {moves}"] + [
            f"  {title:<27}{self.before[figure]:>12,} -> {self.after[figure]:,}" for figure, title in FIGURES.items()
        ]


@dataclass(frozen=True)
class UsersChange:
    before: int
    after: int
    lost: int

    @property
    def share(self) -> float:
        """Only those who are lost: they fail the check of account age, and a suspension in `users` ends."""
        return self.lost / max(1, self.before)

    def lines(self) -> list[str]:
        return [f"users: {self.after:,}, {self.after - self.before + self.lost:,} added, {self.lost:,} lost"]


@dataclass
class Changes:
    months: list[MonthChange] = field(default_factory=list)
    users: UsersChange | None = None

    def lines(self) -> list[str]:
        return [line for part in (*self.months, self.users) if part for line in part.lines()]

    def objection(self, max_change: float | None) -> str | None:
        """Why the publish needs to be accepted, if it does."""
        for change in self.months:
            if change.takes_month_out_of_service:
                return f"{change.month} is served now, and this build of it is not final"
        shares = {str(change.month): change.share for change in self.months}
        if self.users:
            shares["users"] = self.users.share
        for name, share in shares.items():
            if max_change is not None and share > max_change:
                moved = percentage(round(share * 10**6), 10**6)
                return f"{name} would change by {moved}, and [publish] max_change is {max_change:g}"
        return None


class Staged(NamedTuple):
    """What the jobs know of a month that is about to be published."""

    is_final: bool
    reports: int
    """By the checks alone, whatever `uth suspend` has set."""
    totals: Counter[str]


def first_change(month: Month, staged: Staged) -> MonthChange:
    """For a month of which nothing is served."""
    return MonthChange(month, False, staged.is_final, staged.reports, added=staged.reports, after=staged.totals)


def _checked_facts(value: bytes | None) -> tuple[int, bool] | None:
    """What of a `User` decides whether they get a report."""
    if value is None:
        return None
    user = codec.decode(inputs.User, value)
    return user.createdAtMsec, bool(user.suspended)


class Comparison:
    """Staged versions against those that are served. Reports are rendered only where they may differ."""

    def __init__(self, store: Store, versions: Mapping[Key, int], reporter: Reporter, now: datetime) -> None:
        self.store, self.reporter, self.now = store, reporter, now
        self.versions = {as_slot(key): version for key, version in versions.items()}
        self.old_users = store.served_version(Slot.users())
        self.new_users = self.versions.get(Slot.users(), self.old_users)

    @cached_property
    def _with_other_facts(self) -> set[int]:
        if self.new_users == self.old_users:
            return set()
        pairs = self.store.side_by_side(self.old_users, self.new_users)
        return {user_id for user_id, old, new in pairs if old != new and _checked_facts(old) != _checked_facts(new)}

    def _with_other_values(self, old: int | None, new: int, old_days: Record, new_days: Record) -> set[int]:
        """Every value repeats its month's `daysIncluded`, which says when it was generated.

        So an old value is given the new `daysIncluded` before it is compared, unless the days covered differ too.
        """
        pairs = self.store.side_by_side(old, new)
        if old_days.firstCoveredDay != new_days.firstCoveredDay:
            return {user_id for user_id, _, _ in pairs}
        was, now = codec.encode(old_days), codec.encode(new_days)
        return {user_id for user_id, before, after in pairs if before is None or before.replace(was, now, 1) != after}

    def users(self) -> UsersChange | None:
        if Slot.users() not in self.versions:
            return None
        lost = self.store.missing(self.old_users, self.new_users)
        return UsersChange(self.store.size(self.old_users), self.store.size(self.new_users), len(lost))

    def _report(self, month: Month, coverage: bytes, value: bytes | None, user: bytes | None) -> dict[str, Any] | None:
        if value is None and user is None:
            return None
        report = self.reporter.answer(Holdings({month: StoredMonth(coverage, value)}, user), self.now, month).report
        return report and report | {"generatedAt": None}

    def month(self, month: Month, staged: Staged) -> MonthChange:
        store, slot = self.store, Slot.reports(month)
        old, new = store.served_version(slot), self.versions[slot]
        served = store.values_of(old, [COVERAGE_USER_ID]).get(COVERAGE_USER_ID)
        if served is None or not is_final(old_record := codec.decode(rows.UthUserMonthAggregate, served)):
            return first_change(month, staged)
        change = MonthChange(
            month, True, staged.is_final, staged.reports, before=staged.totals.copy(), after=staged.totals
        )
        if not staged.is_final:
            return change
        coverage = store.values_of(new, [COVERAGE_USER_ID])[COVERAGE_USER_ID]
        new_days = codec.decode(rows.UthUserMonthAggregate, coverage).daysIncluded
        user_ids = self._with_other_values(old, new, old_record.daysIncluded, new_days) | self._with_other_facts
        for batch in in_batches(sorted(user_ids), _BATCH):
            self._compare(change, coverage, batch, old, new)
        return change

    def _compare(self, change: MonthChange, coverage: bytes, user_ids: list[int], old: int | None, new: int) -> None:
        """Both reports get the new peer rates, so only what is the person's own counts as a change."""
        old_values, new_values, old_users, new_users = (
            self.store.values_of(version, user_ids) for version in (old, new, self.old_users, self.new_users)
        )
        for user_id in user_ids:
            old_value, new_value = old_values.get(user_id), new_values.get(user_id)
            change.before.update(totals(_tallies(old_value), self.reporter.catalog))
            change.before.subtract(totals(_tallies(new_value), self.reporter.catalog))
            before = self._report(change.month, coverage, old_value, old_users.get(user_id))
            after = self._report(change.month, coverage, new_value, new_users.get(user_id))
            if before and after:
                change.changed += before != after
            elif before:
                change.lost += 1
            elif after:
                change.added += 1
