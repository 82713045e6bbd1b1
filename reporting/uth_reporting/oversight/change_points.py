"""Whether a daily count has left its past, and on which day.

Each day that could be the first of a change is tried: the counts from it on are compared with those before it, on the
same weekdays, by a quasi-Poisson likelihood ratio. Days are indexes, and the last is the newest.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

WEEK = 7
LONGEST_CHANGE = 42
"""The days for which a change is looked for, and so the greatest age at which decisions are compared."""

_LEAST_VOLUME_PAST, _LEAST_REVERSAL_PAST = 2 * WEEK, WEEK
_LEAST_VOLUME_RATIO, _LEAST_REVERSAL_RATIO = 2.0, 1.5
"""On a large platform every wobble is significant, so a change must also be this large."""
_USUAL_SWING, _ITS_WEIGHT_IN_DAYS = 0.35, 42
"""A short past says little of how much the days vary, so the estimate is drawn towards a swing of this share."""


class Change(NamedTuple):
    first: int
    observed: int
    expected: float
    z: float
    """How unlikely it is, as so many standard deviations of a normal distribution."""


@dataclass(frozen=True)
class Series:
    decisions: Sequence[int]
    """By the day on which they started."""
    reversals: Sequence[Sequence[int]]
    """For each of those days, how many days later each reversal came."""

    @cached_property
    def first(self) -> int:
        return next((day for day, count in enumerate(self.decisions) if count), len(self.decisions))

    @cached_property
    def reversed_by_age(self) -> list[list[int]]:
        """For a day and an age, how many of that day's decisions had been reversed by then."""
        found = [[0] * LONGEST_CHANGE for _ in self.reversals]
        for counts, ages in zip(found, self.reversals, strict=True):
            for age in ages:
                if age < LONGEST_CHANGE:
                    counts[age] += 1
        return [list(accumulate(counts)) for counts in found]

    def same_weekdays(self, day: int, before: int) -> range:
        """The days of its past that fall on the weekday of `day`."""
        return range(self.first + (day - self.first) % WEEK, before, WEEK)


class _Comparison(NamedTuple):
    observed: int
    expected: float
    weight: float
    """How many times as much the past has seen as the days that are compared with it."""

    def deviance(self) -> float:
        past = self.expected * self.weight
        pooled = (self.observed + past) / (1 + self.weight)
        pairs = ((self.observed, pooled), (past, pooled * self.weight))
        return max(0.0, 2 * sum(count * math.log(count / mean) for count, mean in pairs if count))


def _compared(
    first: int, last: int, past: Series, of_day: Callable[[int, range], tuple[int, float, float, float]]
) -> _Comparison:
    """`of_day` gives a day's count and size, and the same two of some past days together."""
    observed, expected, size, inverse_weight = 0, 0.0, 0.0, 0.0
    for start in range(first, min(first + WEEK, last + 1)):
        earlier = past.same_weekdays(start, first)
        days = [found for day in range(start, last + 1, WEEK) if (found := of_day(day, earlier))[3]]
        if own_size := sum(day[1] for day in days):
            observed += sum(day[0] for day in days)
            expected += sum(own * past_count / past_size for _, own, past_count, past_size in days)
            size, inverse_weight = size + own_size, inverse_weight + own_size**2 / days[0][3]
    return _Comparison(observed, expected, size / inverse_weight if size else 1.0)


def _z(comparison: _Comparison, counts_and_means: Sequence[tuple[float, float]], fitted: int) -> float:
    """Allows for how much the past days varied, and by Wallace's formula for how little that is known."""
    squares = [(count - mean) ** 2 / mean for count, mean in counts_and_means if mean]
    usual = 1 + _USUAL_SWING**2 * fmean(mean for _, mean in counts_and_means)
    freedom = max(len(squares) - fitted, 0) + _ITS_WEIGHT_IN_DAYS
    dispersion = max(1.0, (sum(squares) + usual * _ITS_WEIGHT_IN_DAYS) / freedom)
    t_squared = comparison.deviance() / dispersion
    return math.sqrt(freedom * math.log1p(t_squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)


def _first_days(series: Series) -> range:
    return range(max(len(series.decisions) - LONGEST_CHANGE, series.first), len(series.decisions))


def _best(changes: Iterable[tuple[float, Change]], least_z: float) -> Change | None:
    """Of those that are sure, the one with the greatest deviance."""
    return max((pair for pair in changes if pair[1].z >= least_z), default=(0, None))[1]


def volume_change(series: Series, least_z: float) -> Change | None:
    """A rise or a fall in the number of decisions."""
    counts, changes = series.decisions, []

    def total(days: range) -> int:
        return sum(counts[days.start : days.stop : WEEK])

    for first in _first_days(series):
        if first - series.first < _LEAST_VOLUME_PAST:
            continue
        found = _compared(first, len(counts) - 1, series, lambda day, past: (counts[day], 1, total(past), len(past)))
        least, most = sorted((found.observed, found.expected))
        if most >= least * _LEAST_VOLUME_RATIO and found.deviance() >= least_z**2:
            weekdays = (series.same_weekdays(day, first) for day in range(WEEK))
            past = [(counts[day], total(days) / len(days)) for days in weekdays for day in days]
            changes.append((found.deviance(), Change(first, found.observed, found.expected, _z(found, past, WEEK))))
    return _best(changes, least_z)


def reversal_change(series: Series, fallback: Series, least_z: float) -> Change | None:
    """A rise in the share that is reversed, at equal age. While it has no past, that of `fallback` serves."""
    last, changes = len(series.decisions) - 1, []
    for first in _first_days(series):
        past = series if first - series.first >= _LEAST_REVERSAL_PAST else fallback
        if first - past.first < _LEAST_REVERSAL_PAST:
            continue

        def of_day(day: int, earlier: range, past: Series = past) -> tuple[int, float, float, float]:
            age = last - day
            then = sum(past.reversed_by_age[one][age] for one in earlier)
            size = sum(past.decisions[earlier.start : earlier.stop : WEEK])
            return series.reversed_by_age[day][age], series.decisions[day], then, size

        found = _compared(first, last, past, of_day)
        if found.observed >= found.expected * _LEAST_REVERSAL_RATIO and found.deviance() >= least_z**2:
            days, age = range(past.first, first), last - first
            share = sum(past.reversed_by_age[day][age] for day in days) / sum(past.decisions[day] for day in days)
            before = [(past.reversed_by_age[day][age], past.decisions[day] * share) for day in days]
            changes.append((found.deviance(), Change(first, found.observed, found.expected, _z(found, before, 1))))
    return _best(changes, least_z)
