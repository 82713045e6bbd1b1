"""Merges a month's stored rows into the rows that a report shows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uth_idl import sources
from uth_idl.days import Days, from_yyyymmdd
from uth_idl.labels import MERGES
from uth_idl.sections import MAX_POST_IDS, WORLDWIDE
from uth_idl.structs import Record
from uth_reporting.catalog import Entry, Labels


class Shown(NamedTuple):
    """A label as a report shows it."""

    name: str
    catalog_name: str
    entry: Entry
    countries: tuple[str, ...] = ()


def takedown_name(reason: str, countries: Sequence[str]) -> str:
    """Like `LegalRequest(DE, FR)`, or with no country the reason alone."""
    places = "worldwide" if WORLDWIDE in countries else ", ".join(countries)
    return f"{reason}({places})" if places else reason


def by_shown_label(
    stored_rows: Iterable[Record] | None, labels: Labels, takedowns: Labels | None
) -> dict[Shown, list[Record]]:
    """The stored rows that are shown, in order of name. Without `takedowns`, no takedown is."""
    groups: dict[Shown, list[Record]] = defaultdict(list)
    for stored in stored_rows or ():
        countries = getattr(stored, "countryCodes", None)
        known = labels if countries is None else takedowns
        if known and (name := known.name_of(stored.label)):
            codes = tuple(sorted(code.upper() for code in countries or ()))
            groups[Shown(takedown_name(name, codes), name, known.entry_of(name), codes)].append(stored)
    return dict(sorted(groups.items(), key=lambda group: group[0].name))


class Counts(NamedTuple):
    carried: int = 0
    removed: int = 0


@dataclass
class PostTally:
    """The posts of one report row, by the day that they were written."""

    days: dict[int, Counts] = field(default_factory=dict)
    stored_rows: list[Record] = field(default_factory=list)

    def keep_greater(self, day: int, counts: Counts) -> None:
        """Rows that merge may count the same posts, so a day keeps the greater count and not the sum."""
        self.days[day] = max(self.days.get(day, counts), counts)

    def merge(self, stored: Record) -> None:
        self.stored_rows.append(stored)
        for day in stored.days or ():
            self.keep_greater(day.dayOfMonth, Counts(day.carried or 0, day.removed or 0))

    @property
    def posts(self) -> int:
        return sum(counts.carried for counts in self.days.values())

    @property
    def removed(self) -> int:
        return sum(counts.removed for counts in self.days.values())

    def newest_ids(self) -> tuple[list[int], bool]:
        """The ids that a row lists, and whether they are all."""
        times: dict[int, int] = {}
        is_complete = True
        for stored in self.stored_rows:
            ids = stored.postIds or []
            times.update(zip(ids, stored.postTimesMs or [0] * len(ids), strict=True))  # X's values have no times
            is_complete &= len(ids) >= sum(day.carried or 0 for day in stored.days or ())
        newest = sorted(times, key=lambda post: (times[post], post), reverse=True)
        return newest[:MAX_POST_IDS], is_complete and len(newest) <= MAX_POST_IDS


def post_count(month: Record) -> int:
    return sum(day.count or 0 for day in month.eligiblePostAgg or ())


def covered_days(month: Record) -> Days:
    coverage = month.daysIncluded
    return Days(from_yyyymmdd(coverage.firstCoveredDay), from_yyyymmdd(coverage.completeThroughDay))


def post_id_texts(month: Record) -> dict[int, str]:
    """By stored id. Empty unless ids are text."""
    return {post.postId: post.text for post in (month.idTexts and month.idTexts.posts) or ()}


def by_source(stored_rows: Iterable[Record]) -> dict[str, PostTally]:
    """One label's posts, in order of source."""
    tallies: dict[str, PostTally] = defaultdict(PostTally)
    for stored in stored_rows:
        tallies[sources.reported(stored.source)].merge(stored)
    return {source: tallies[source] for source in sorted(tallies) if tallies[source].posts}


class _Cell(NamedTuple):
    day: int
    label: str | None
    source: str | None


def _sum(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


_COMBINE: dict[str, Callable[[list[Counts]], Counts]] = {"sum": _sum, "max": max}


def across_sources(stored_rows: list[Record]) -> PostTally:
    """One label's posts, over all its sources and spellings."""
    cells = {
        _Cell(day, spelling, source): counts
        for spelling in {stored.label for stored in stored_rows}
        for source, part in by_source(stored for stored in stored_rows if stored.label == spelling).items()
        for day, counts in part.days.items()
    }
    for merged_away, how in MERGES:
        groups: dict[_Cell, list[Counts]] = defaultdict(list)
        blanked: dict[str, Any] = {merged_away: None}
        for cell, counts in cells.items():
            groups[cell._replace(**blanked)].append(counts)
        cells = {cell: _COMBINE[how](group) for cell, group in groups.items()}
    return PostTally({cell.day: counts for cell, counts in cells.items()}, stored_rows)


def active_days(stored_rows: Iterable[Record]) -> set[int]:
    return {day for stored in stored_rows for day in stored.activeDays or ()}


def days_by_source(stored_rows: list[Record]) -> dict[str, int]:
    """One account label's days, in order of source. Where aliases disagree on a day, the stronger source has it."""
    weakest_first = (sources.UNKNOWN, *sources.STORED)
    found = dict.fromkeys(active_days(stored_rows), sources.UNKNOWN)
    for part in (part for stored in stored_rows for part in stored.sourceDays or ()):
        for day in found.keys() & set(part.days or ()):
            found[day] = max(found[day], sources.reported(part.source), key=weakest_first.index)
    return dict(sorted(Counter(found.values()).items()))


def late_by_source(stored_rows: Iterable[Record]) -> dict[str, int]:
    """One label's late posts, in order of source."""
    tallies: dict[str, PostTally] = defaultdict(PostTally)
    for stored in stored_rows:
        for day in stored.days or ():
            tallies[sources.reported(stored.source)].keep_greater(day.dayOfMonth, Counts(day.count or 0))
    return {source: tallies[source].posts for source in sorted(tallies) if tallies[source].posts}
