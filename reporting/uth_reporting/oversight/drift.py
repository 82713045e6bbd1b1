"""`uth drift`: the detectors and the labels whose volume or reversals have left their past."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from statistics import NormalDist
from typing import Any, NamedTuple

from uth_idl.days import Days
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_reporting.oversight.change_points import LONGEST_CHANGE, WEEK, Change, Series, reversal_change, volume_change

HISTORY_DAYS = LONGEST_CHANGE + 8 * WEEK
VOLUME, REVERSALS = "volume", "reversals"

_CHANCES = {VOLUME: 2e-6, REVERSALS: 1e-4}
"""That one look passes by chance. Each is shared among all the series, by Bonferroni's rule."""
_DECIDERS = {AUTOMATED: "rules", LLM: "AI models", MANUAL: "people", UNKNOWN: "an unknown source"}


class Decider(NamedTuple):
    """Who puts a label on. With no source, it is everyone together."""

    label: str
    source: str | None = None
    detector: str | None = None

    def __str__(self) -> str:
        return f"{self.label} by {self.detector or _DECIDERS[self.source]}" if self.source else self.label


class DayOfDecider(NamedTuple):
    decider: Decider
    day: date
    decisions: int
    reversal_ages: Sequence[int]
    """For each of them that was reversed, in days."""


class Drift(NamedTuple):
    decider: Decider
    what: str
    since: date
    observed: int
    expected: float

    @property
    def claim(self) -> str:
        if self.what == REVERSALS:
            return f"{self.decider} has been reversed more often since {self.since}"
        way = "more" if self.observed > self.expected else "fewer"
        return f"{self.decider} has had {way} decisions since {self.since}"

    def __str__(self) -> str:
        return f"{self.claim}: {self.observed:,}, where its past gives {self.expected:,.0f}"

    def as_json(self) -> dict[str, Any]:
        label, source, detector = self.decider
        named = {"detector": detector, "label": label, "source": source, "what": self.what, "since": str(self.since)}
        return named | {"observed": self.observed, "expected": round(self.expected, 1)}


def _series(rows: Iterable[DayOfDecider], days: Days) -> Series:
    """What was reversed after the last day is not known yet."""
    length = len(days)
    decisions = [0] * length
    reversals: list[list[int]] = [[] for _ in range(length)]
    for row in rows:
        index = (row.day - days.first).days
        decisions[index] += row.decisions
        reversals[index] += (age for age in row.reversal_ages if index + age < length)
    return Series(decisions, reversals)


class _Label:
    def __init__(self, label: str, rows: Sequence[DayOfDecider], days: Days) -> None:
        by_decider, by_source = defaultdict(list), defaultdict(list)
        for row in rows:
            by_decider[row.decider].append(row)
            by_source[row.decider.source].append(row)
        self.label, self.whole = label, _series(rows, days)
        self.parts = {decider: _series(own, days) for decider, own in by_decider.items()}
        self.sources = {source: _series(own, days) for source, own in by_source.items()}

    @property
    def size(self) -> int:
        return len(self.parts) + (len(self.parts) > 1)

    def _was_replaced(self, decider: Decider, change: Change, least_z: float) -> bool:
        """As by its next version, which has taken over its work."""
        has_successor = any(abs(other.first - change.first) <= WEEK for other in self.parts.values())
        is_fall = change.observed < change.expected
        return is_fall and has_successor and volume_change(self.sources[decider.source], least_z) is None

    def _volumes(self, least_z: float) -> Iterator[tuple[Decider, Change]]:
        for decider, series in self.parts.items():
            if (change := volume_change(series, least_z)) and not self._was_replaced(decider, change, least_z):
                yield decider, change

    def _reversals(self, least_z: float) -> Iterator[tuple[Decider, Change]]:
        """A new detector is held against its source's past on the label, or if that is new too, the label's."""
        for decider, series in self.parts.items():
            alike = self.sources[decider.source]
            if change := reversal_change(series, alike if series.first - alike.first >= WEEK else self.whole, least_z):
                yield decider, change

    def changes(self, least_z: Mapping[str, float]) -> Iterator[tuple[Decider, str, Change]]:
        """The label as a whole is named only where none of its parts is."""
        found = {VOLUME: list(self._volumes(least_z[VOLUME])), REVERSALS: list(self._reversals(least_z[REVERSALS]))}
        if len(self.parts) > 1:
            of_all = {
                VOLUME: volume_change(self.whole, least_z[VOLUME]),
                REVERSALS: reversal_change(self.whole, self.whole, least_z[REVERSALS]),
            }
            found |= {what: [(Decider(self.label), one)] for what, one in of_all.items() if one and not found[what]}
        return ((decider, what, change) for what, pairs in found.items() for decider, change in pairs)


def days_to_look_at(last: date) -> Days:
    return Days(last - timedelta(HISTORY_DAYS - 1), last)


def find_drift(rows: Iterable[DayOfDecider], days: Days) -> list[Drift]:
    """As of the end of the days. Reversals come first, and then the surest."""
    by_label = defaultdict(list)
    for row in rows:
        if row.day in days:
            by_label[row.decider.label].append(row)
    labels = [_Label(label, own, days) for label, own in by_label.items()]
    tests = max(sum(label.size for label in labels), 1)
    least_z = {what: -NormalDist().inv_cdf(chance / tests) for what, chance in _CHANCES.items()}
    found = (one for label in labels for one in label.changes(least_z))
    return [
        Drift(decider, what, days.first + timedelta(change.first), change.observed, change.expected)
        for decider, what, change in sorted(found, key=lambda one: (one[1], -one[2].z, str(one[0])))
    ]
