"""Merges a month's stored rows into the rows that a report shows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from uth_idl import sources
from uth_idl.structs import Record
from uth_reporting.catalog import Labels


class Counts(NamedTuple):
    carried: int = 0
    removed: int = 0


@dataclass
class PostTally:
    """The posts of one report row, by the day that they were written."""

    days: dict[int, Counts] = field(default_factory=dict)

    def keep_greater(self, day: int, counts: Counts) -> None:
        """Rows that merge may count the same posts, so a day keeps the greater count and not the sum."""
        self.days[day] = max(self.days.get(day, counts), counts)

    def merge(self, stored: Record) -> None:
        for day in stored.days or ():
            self.keep_greater(day.dayOfMonth, Counts(day.carried or 0, day.removed or 0))

    @property
    def posts(self) -> int:
        return sum(counts.carried for counts in self.days.values())


def post_count(month: Record) -> int:
    return sum(day.count or 0 for day in month.eligiblePostAgg or ())


def by_label_and_source(stored_rows: Iterable[Record], labels: Labels) -> dict[tuple[str, str], PostTally]:
    """The shown post labels, in order of (name, source)."""
    tallies: dict[tuple[str, str], PostTally] = defaultdict(PostTally)
    for stored in stored_rows:
        if name := labels.name_of(stored.label):
            tallies[name, sources.reported(stored.source)].merge(stored)
    return {key: tallies[key] for key in sorted(tallies) if tallies[key].posts}


def active_days(stored_rows: Iterable[Record], labels: Labels) -> dict[str, set[int]]:
    """The days of each shown account label, in order of name."""
    days: dict[str, set[int]] = defaultdict(set)
    for stored in stored_rows:
        if name := labels.name_of(stored.label):
            days[name].update(stored.activeDays or ())
    return {name: days[name] for name in sorted(days) if days[name]}
