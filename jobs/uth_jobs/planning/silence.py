"""Feeds that have stalled. Such a feed looks like days on which nothing happened."""

from collections.abc import Mapping
from datetime import date, timedelta

from uth_idl.days import BEGINNING, Days, from_ms
from uth_jobs.planning.manifest import Manifest

WATCHED = ("posts", "label_events", "account_label_events")
"""The feeds without which a label can come or go unseen."""

_DAYS_OF_HABIT = 28
_FEWEST_DAYS = 3
_TELLING_CHANCE = 0.1


def silent_since(rows_by_day: Mapping[date, int], last: date, first: date = date.max) -> date | None:
    """The first of the days without a row that end with `last`, if the feed usually has rows and chance won't do.

    From `first` on, a day without a row counts against its habit, even before the feed's own first row.
    """
    with_rows = [day for day, rows in rows_by_day.items() if rows and day <= last]
    if not with_rows or last in with_rows:
        return None
    newest = max(with_rows)
    habit = Days(max(min([first, *with_rows]), newest - timedelta(_DAYS_OF_HABIT - 1)), newest)
    days_with_rows = sum(day in habit for day in with_rows)
    share_empty = 1 - days_with_rows / len(habit)
    is_usual = days_with_rows >= _FEWEST_DAYS and share_empty < 0.5
    return newest + timedelta(1) if is_usual and share_empty ** (last - newest).days <= _TELLING_CHANCE else None


def silent_now(manifest: Manifest) -> dict[str, date]:
    """As of the decisions. A day that has not ended may yet get rows, so it can only end a silence."""
    last, refreshed = manifest.actions_known_through() or BEGINNING, manifest.refreshed_until()
    if refreshed is None:
        return silent_feeds(manifest, last)
    today = from_ms(refreshed).date()
    still = silent_feeds(manifest, today)
    return {name: since for name, since in silent_feeds(manifest, today - timedelta(1)).items() if name in still}


def silent_feeds(manifest: Manifest, last: date) -> dict[str, date]:
    first = manifest.span.first if manifest.span else date.max
    watched = {name: manifest.feeds[name].rows_by_day() for name in WATCHED if name in manifest.feeds}
    found = {name: silent_since(rows_by_day, last, first) for name, rows_by_day in watched.items()}
    return {name: since for name, since in found.items() if since}
