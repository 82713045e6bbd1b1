"""Tells the days that a feed lacks from the empty days that its habit explains. docs/operations.md has the rules."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from uth_idl.days import Days

DAYS_OF_HABIT = 28

_DAY = timedelta(1)
_DAYS_OF_A_NEW_PACE = 14
_FEWEST_DAYS = 3
_DAYS_OF_YOUTH = 7
_FREQUENT_GAPS, _WITHIN = 4, timedelta(weeks=8)
_MOST_DAYS_OF_REST = 3
_TRICKLE = 1 / 20
_CHANCE_OF_A_SILENCE = 0.1
_CHANCE_OF_AN_OUTAGE = 0.001
"""Far lower, since the doubt stays until the operator acts."""


class Silence(NamedTuple):
    """Days without a row, or with next to none, in a feed that usually has rows."""

    days: Days
    has_ended: bool
    is_outage: bool
    """Whether rows are so likely to be missing that the doubt outlasts the silence."""


def _rows_of_a_slow_day(days: Sequence[int]) -> int:
    """Never the slowest, which may be the one in whose course the feed stopped."""
    return sorted(days)[max(1, len(days) // 10)]


class _Habit(NamedTuple):
    days: Sequence[int]
    """The number of rows of each."""
    has_frequent_gaps: bool

    @property
    def usually_has_rows(self) -> bool:
        days_with_rows = sum(map(bool, self.days))
        return days_with_rows >= _FEWEST_DAYS and days_with_rows * 2 > len(self.days)

    def is_silence(self, empty_days: int) -> bool:
        return self.usually_has_rows and (self.days.count(0) / len(self.days)) ** empty_days <= _CHANCE_OF_A_SILENCE

    def is_outage(self, empty_days: int) -> bool:
        """A busy feed tells by the rows that even slow days would have brought, and any other by its days alone."""
        if not self.usually_has_rows:
            return False
        on_a_slow_day = max(map(_rows_of_a_slow_day, (self.days, self.days[-_DAYS_OF_A_NEW_PACE:])))
        by_rows = 1 if self.has_frequent_gaps else math.exp(-on_a_slow_day * empty_days)
        # Laplace's rule of succession, since a habit with few empty days may have been luck.
        by_days = math.prod((self.days.count(0) + n + 1) / (len(self.days) + n + 2) for n in range(empty_days))
        return min(by_rows, by_days) <= _CHANCE_OF_AN_OUTAGE


class _Past:
    """A feed's days so far. An outage or a holiday is an exception, and must not make the next outage look usual."""

    def __init__(self, days_before_its_first_row: int) -> None:
        self._lead_in, self._days_with_rows = [0] * min(days_before_its_first_row, DAYS_OF_HABIT), 0
        self._all: deque[tuple[date, int]] = deque(maxlen=DAYS_OF_HABIT)
        self._ordinary: deque[tuple[date, int]] = deque(maxlen=DAYS_OF_HABIT)
        self._gaps: list[Sequence[date]] = []

    def add_day(self, day: date, rows: int, *, is_exception: bool) -> None:
        self._days_with_rows += 1
        self._all.append((day, rows))
        if not is_exception:
            self._ordinary.append((day, rows))

    def add_gap(self, days: Sequence[date], ordinary: Sequence[date]) -> None:
        self._gaps = [*(gap for gap in self._gaps if days[-1] - gap[-1] <= _WITHIN), days]
        self._all.extend((day, 0) for day in days)
        self._ordinary.extend((day, 0) for day in ordinary)

    def days_of_rest(self) -> set[int]:
        """The weekdays that were empty in each week of the habit, if they are few."""
        empty = Counter(day.weekday() for day, rows in self._all if not rows)
        found = {weekday for weekday, weeks in empty.items() if weeks * 7 >= DAYS_OF_HABIT}
        return found if len(found) <= _MOST_DAYS_OF_REST else set()

    def habit_on(self, day: date, rest: Collection[int]) -> _Habit:
        """Gaps that come often are no exceptions. A young feed's first few days may have been a chance cluster."""
        gaps = sum(day - gap[-1] <= _WITHIN and any(one.weekday() not in rest for one in gap) for gap in self._gaps)
        are_frequent = gaps >= _FREQUENT_GAPS
        days = [rows for one, rows in (self._all if are_frequent else self._ordinary) if one.weekday() not in rest]
        lead_in = self._lead_in if self._days_with_rows < _DAYS_OF_YOUTH else []
        return _Habit([*lead_in, *days][-DAYS_OF_HABIT:], are_frequent)

    def is_trickle(self, rows: int) -> bool:
        habit = [rows for _, rows in self._ordinary]
        return len(habit) >= _DAYS_OF_A_NEW_PACE and rows <= _rows_of_a_slow_day(habit) * _TRICKLE


def silences(
    rows_by_day: Mapping[date, int | None],
    last: date,
    first: date = date.max,
    quiet: Collection[Days] = (),
    days_of_rest: Collection[int] = (),
    *,
    is_last_whole: bool = True,
) -> Iterator[Silence]:
    """The one that goes on until `last`, if any, and the outages before it.

    A day's rows are None if it has a folder that was not opened. `first` is the warehouse's first day, and
    `days_of_rest` are weekdays. A day that is not whole may yet get rows, so it can only end a silence.
    """

    def is_quiet(day: date) -> bool:
        return day.weekday() in days_of_rest or any(day in days for days in quiet)

    present = sorted(day for day, rows in rows_by_day.items() if rows != 0 and day <= last)
    if not present:
        return
    past, end = _Past((present[0] - first).days), last + _DAY if is_last_whole else last
    for day, following in pairwise([*present, end]):
        if day < end and (rows := rows_by_day[day]):
            is_trickle = not is_quiet(day) and past.is_trickle(rows)
            past.add_day(day, rows, is_exception=is_trickle)
            if is_trickle:
                yield Silence(Days(day, day), has_ended=True, is_outage=True)
        between = (day + timedelta(later) for later in range(1, (following - day).days))
        if not (gap := [one for one in between if one.weekday() not in days_of_rest]):
            continue
        rest = past.days_of_rest()
        habit, has_ended = past.habit_on(day, rest), day < present[-1]
        unexplained = [one for one in gap if one.weekday() not in rest and not is_quiet(one)]
        is_outage = habit.is_outage(len(unexplained))
        past.add_gap(gap, ordinary=[] if is_outage else unexplained)
        if is_outage or (not has_ended and habit.is_silence(len(unexplained))):
            yield Silence(Days(unexplained[0], unexplained[-1]), has_ended, is_outage)
