"""What the manifest knows of one input dataset: a fingerprint of each day's rows, and when it last changed."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from typing import NamedTuple

from uth_idl.days import BEGINNING, Days, parse_day

UNDATED = str(BEGINNING)
"""The day of the rows that have no time, and so may bear on any day."""
REST = ""
"""The part that holds whatever lies in no day's partition."""
CORRECTED_TIME_DAYS = 2
"""A row that has moved by no more than this was corrected, as for a time zone. Any further, it is another."""


class Fingerprint(NamedTuple):
    rows: int = 0
    digest: int = 0
    """The sum of the rows' hashes, so that neither their order nor their files change it."""
    timeless: int = 0
    """The same without the rows' times, by which a row that has moved to another day is told from a lost one."""

    def plus(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(*map(operator.add, self, other))


@dataclass
class Part:
    """One day's folder or partition of a dataset, or the REST."""

    stamp: str | None = None
    """Stands for the names, sizes and times of its files. None where only the rows can tell of a change."""
    days: dict[str, Fingerprint] = field(default_factory=dict)
    """By the day of the rows' own time, which for a late row may be before that of the folder."""
    is_read: bool = True
    """A folder from before the days that a run rechecks is known by its stamp alone, as if that were one row."""


def _once_read(before: Part, now: Part | None) -> Part:
    """To read a folder for the first time is no change of it."""
    return now if now and not before.is_read and now.stamp == before.stamp else before


def _by_day(parts: Mapping[str, Part]) -> dict[str, Fingerprint]:
    found: dict[str, Fingerprint] = defaultdict(Fingerprint)
    for part in parts.values():
        for day, own in part.days.items():
            found[day] = found[day].plus(own)
    return dict(found)


def _neighbourhoods(days: Iterable[str]) -> list[list[str]]:
    """Groups of days among which a row may have moved."""
    groups: list[list[str]] = []
    for day in sorted(days):
        is_near = groups and (parse_day(day) - parse_day(groups[-1][-1])).days <= CORRECTED_TIME_DAYS
        groups.append([*groups.pop(), day] if is_near else [day])
    return groups


def _rows_of(days: Iterable[str], found: Mapping[str, Fingerprint]) -> Fingerprint:
    """Whichever of the days each is on."""
    return reduce(Fingerprint.plus, (found.get(day, Fingerprint()) for day in days))._replace(digest=0)


@dataclass
class Feed:
    parts: dict[str, Part] = field(default_factory=dict)
    days_read: tuple[str, str] | None = None
    """Of a table that is read by partition, the first and the last that the stamp of the REST speaks for."""
    changed: dict[str, int] = field(default_factory=dict)
    """For each day, the serial number at which it last gained or changed rows."""
    lost: dict[str, int] = field(default_factory=dict)
    """The days that have fewer rows than they had, each with that number."""
    first_serial: int = 0
    """That of its first survey, which is taken to have found what an earlier release had read."""

    @property
    def has_rows(self) -> bool:
        return any(part.days for part in self.parts.values())

    def rows_by_day(self) -> dict[date, int]:
        """Also those that it has lost."""
        rows = {day: found.rows for day, found in _by_day(self.parts).items()} | self.lost
        return {parse_day(day): count for day, count in rows.items() if day != UNDATED}

    def known_rows_by_day(self) -> dict[date, int | None]:
        """None for a day whose folder was not read, or may not have been before it was lost."""
        unread = [name for name, part in self.parts.items() if not part.is_read]
        unread += [day for day, rows in self.lost.items() if rows == 1 and day != UNDATED]
        return {**self.rows_by_day(), **dict.fromkeys(map(parse_day, unread))}

    def last_folder_with(self, last: date) -> date:
        """How far a reader must look for the rows up to a day, since late ones may be filed by their arrival."""
        holding = (name for name, part in self.parts.items() if name and part.days and min(part.days) <= str(last))
        return max(last, parse_day(max(holding, default=UNDATED)))

    def take_in(self, parts: dict[str, Part], serial: int, rechecked: Days, *, is_state: bool = False) -> bool:
        """Notes the present parts, and gives whether any day's rows differ from the last ones.

        `rechecked` ends with the last day that has run, after which no row was used and so none can be lost. Where
        each day's rows are a whole state, such as a snapshot, fewer rows are a correction and not a loss.
        """
        self.first_serial = self.first_serial or serial
        known = {name: _once_read(part, parts.get(name)) for name, part in self.parts.items()}
        before, now, self.parts = _by_day(known), _by_day(parts), parts
        differing = [day for day in before.keys() | now.keys() if before.get(day) != now.get(day)]
        later = [day for day in differing if day > str(rechecked.last)]
        self.changed |= dict.fromkeys(later, serial)
        for group in _neighbourhoods(day for day in differing if day <= str(rechecked.last)):
            counts = {day: [found.get(day, Fingerprint()).rows for found in (before, now)] for day in group}
            have_only_moved = _rows_of(group, before) == _rows_of(group, now)
            gains = [parse_day(day) for day, (had, has) in counts.items() if has > had] + list(map(parse_day, later))
            for day, (had, has) in counts.items():
                most = self.lost.pop(day, had) - (had - has) * have_only_moved
                is_loss = has < most and not (is_state and has)
                if is_loss:
                    self.lost[day] = most
                # Beside a loss there may be a correction. That is looked for only where a catch-up would take it in.
                may_have_moved = any(abs((parse_day(day) - gain).days) <= CORRECTED_TIME_DAYS for gain in gains)
                is_rechecked = day == UNDATED or day >= str(rechecked.first)
                if not is_loss or (has and has >= had) or (is_rechecked and (has or may_have_moved)):
                    self.changed[day] = serial
        return bool(differing)

    def accept_losses(self, days: Days, serial: int) -> None:
        """From now on the days count as changed, so whatever was built from their lost rows is built without them."""
        for day in [day for day in self.lost if parse_day(day) in days]:
            del self.lost[day]
            self.changed[day] = serial
