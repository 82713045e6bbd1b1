"""Tells the empty days of a feed that has stalled from those that its habit explains."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from uth_idl.days import Days

_DAY = timedelta(1)
_DAYS_OF_HABIT = 28
_DAYS_OF_A_NEW_PACE = 14
_FEWEST_DAYS = 3
_CHANCE_OF_A_SILENCE = 0.1
_CHANCE_OF_AN_OUTAGE = 0.001
"""Far lower, since the doubt stays until the operator acts."""


class Silence(NamedTuple):
    """Days without a row, in a feed that usually has rows."""

    days: Days
    has_ended: bool
    is_outage: bool
    """Whether rows are so likely to be missing that the doubt outlasts the silence."""


def _is_usual(habit: Sequence[int]) -> bool:
    """`habit` has the number of rows of each day."""
    days_with_rows = sum(map(bool, habit))
    return days_with_rows >= _FEWEST_DAYS and days_with_rows * 2 > len(habit)


def _may_be_silent(habit: Sequence[int], empty_days: int) -> bool:
    return (habit.count(0) / len(habit)) ** empty_days <= _CHANCE_OF_A_SILENCE


def _rows_of_a_slow_day(days: Sequence[int]) -> int:
    """Never the slowest, which may be the one in whose course the feed stopped."""
    return sorted(days)[max(1, len(days) // 10)]


def _is_outage(habit: Sequence[int], empty_days: int) -> bool:
    """A busy feed tells by the rows that even slow days would have brought, and a small one by its days alone."""
    on_a_slow_day = max(_rows_of_a_slow_day(habit), _rows_of_a_slow_day(habit[-_DAYS_OF_A_NEW_PACE:]))
    by_rows = math.exp(-on_a_slow_day * empty_days)
    # Laplace's rule of succession, since a habit with few empty days may have been luck.
    by_days = math.prod((habit.count(0) + n + 1) / (len(habit) + n + 2) for n in range(empty_days))
    return min(by_rows, by_days) <= _CHANCE_OF_AN_OUTAGE


def silences(
    rows_by_day: Mapping[date, int],
    last: date,
    first: date = date.max,
    quiet: Collection[Days] = (),
    *,
    is_last_whole: bool = True,
) -> Iterator[Silence]:
    """Those that go on until `last`, and the outages before it.

    From `first` on, a day without a row counts against the feed's habit, even before its own first row. A day that
    is not whole may yet get rows, so it can only end a silence.
    """
    with_rows = sorted(day for day, rows in rows_by_day.items() if rows and day <= last)
    outages: list[Days] = []
    for before, after in pairwise([*with_rows, last + _DAY if is_last_whole else last]):
        if after - before <= _DAY:
            continue
        habit_days = Days(max(min(first, with_rows[0]), before - timedelta(_DAYS_OF_HABIT - 1)), before)
        habit = [rows_by_day.get(day, 0) for day in habit_days]
        if not _is_usual(habit):
            continue
        empty = Days(before + _DAY, after - _DAY).outside(quiet)
        # One outage must not make the next look usual.
        sound = [rows_by_day.get(day, 0) for day in habit_days.outside(outages)]
        is_outage, has_ended = _is_outage(sound, len(empty)), before < with_rows[-1]
        if is_outage:
            outages.append(Days(empty[0], empty[-1]))
        if is_outage or (not has_ended and _may_be_silent(habit, len(empty))):
            yield Silence(Days(empty[0], empty[-1]), has_ended, is_outage)
