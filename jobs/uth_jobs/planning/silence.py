"""Feeds that have stalled, now or in the past. Such a feed looks like days on which nothing happened."""

from datetime import date
from typing import NamedTuple

from uth_idl.days import BEGINNING, Days, from_ms, stretches, today
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_idl.settings.days_by_feed import FEEDS, DaysByFeed
from uth_jobs.planning.habits import Silence, silences
from uth_jobs.planning.manifest import Manifest


class Silences(NamedTuple):
    by_feed: dict[str, list[Silence]]
    missing: DaysByFeed
    """The outages that the operator knows of, whether or not the rows show them."""

    @property
    def silent_since(self) -> dict[str, date]:
        """The feeds that are silent still."""
        return {name: one.days.first for name, found in self.by_feed.items() for one in found if not one.has_ended}

    def unlisted_outages(self, *, with_ongoing: bool = False) -> dict[str, list[Days]]:
        """Those that only the rows show."""

        def of(name: str) -> list[Days]:
            seen = (one.days for one in self.by_feed[name] if one.is_outage and (one.has_ended or with_ongoing))
            return stretches(day for days in seen for day in days.outside(self.missing.of(name)))

        return {name: days for name in self.by_feed if (days := of(name))}

    def outages(self, *, with_ongoing: bool = False) -> dict[str, list[Days]]:
        unlisted = self.unlisted_outages(with_ongoing=with_ongoing)
        return {name: days for name in FEEDS if (days := [*self.missing.of(name), *unlisted.get(name, ())])}


def _watched(manifest: Manifest, settings: Settings) -> list[str]:
    """With their section off, takedowns are no longer surveyed."""
    reads_takedowns = Section.TAKEDOWNS in settings.report.sections
    return [name for name in FEEDS if name in manifest.feeds and (reads_takedowns or name != "takedown_events")]


def _of_feed(manifest: Manifest, settings: Settings, name: str, last: date, *, is_whole: bool) -> list[Silence]:
    first, quiet = manifest.span.first if manifest.span else date.max, settings.inputs.quiet_days
    rows = manifest.feeds[name].known_rows_by_day()
    return list(silences(rows, last, first, quiet.of(name), quiet.weekdays_of(name), is_last_whole=is_whole))


def through(manifest: Manifest, settings: Settings, last: date) -> Silences:
    names, is_whole = _watched(manifest, settings), last < today()
    found = {name: _of_feed(manifest, settings, name, last, is_whole=is_whole) for name in names}
    return Silences(found, settings.inputs.missing_days)


def of_days_run(manifest: Manifest, settings: Settings) -> Silences:
    return through(manifest, settings, manifest.span.last if manifest.span else BEGINNING)


def of_decisions(manifest: Manifest, settings: Settings) -> Silences:
    """As of the last refresh, for the feeds at which a refresh looks."""
    known, refreshed = manifest.actions_known_through() or BEGINNING, manifest.refreshed_until()

    def of(name: str) -> list[Silence]:
        if refreshed and not (name == "posts" and settings.inputs.is_in_a_database(name)):
            return _of_feed(manifest, settings, name, from_ms(refreshed).date(), is_whole=False)
        return _of_feed(manifest, settings, name, known, is_whole=known < today())

    return Silences({name: of(name) for name in _watched(manifest, settings)}, settings.inputs.missing_days)
