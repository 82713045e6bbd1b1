"""Which rows of the input a survey must read, given what its files say."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from uth_idl.days import BEGINNING, Days, parse_day
from uth_idl.ids import stable_id
from uth_idl.settings import Settings
from uth_idl.settings.days_by_feed import FEEDS
from uth_jobs.planning.feeds import REST, Feed, Fingerprint, Part
from uth_jobs.planning.habits import DAYS_OF_HABIT
from uth_jobs.planning.manifest import HISTORY, Manifest
from uth_jobs.planning.recipes import Recipes, widest
from uth_jobs.planning.request import Request

EVERY_DAY = Days(BEGINNING, date.max)


class Reach(NamedTuple):
    """How far a survey looks in one dataset."""

    days: Days = EVERY_DAY
    """The partitions that the run can depend on."""
    first_read: date = BEGINNING
    """A folder before this day is not opened, unless it was before."""


@dataclass(frozen=True)
class Stamps:
    """What the files of a dataset say of it, with none opened."""

    rest: str | None
    """None for a table or a query."""
    folders: dict[date, str] = field(default_factory=dict)
    is_read_by_day: bool = False
    """Whether some days can be read without the others, though they have no stamps of their own."""
    looked_at: Days | None = None
    """Of a database, the days that it was asked about. Each of those with rows counts as a folder."""


def reaches(manifest: Manifest, request: Request, settings: Settings, recipes: Recipes) -> dict[str, Reach]:
    days = [*manifest.runs(), *request.days(manifest)] or [request.last]
    first = min([max(min(days), request.horizon(settings)), *request.days_to_run(manifest)])
    last, shapes = max([*days, request.last]), list(recipes.counts_on(settings).values())
    if recipes.actions.is_on(settings):
        first_held = min(manifest.action_days(), default=BEGINNING)
        needs_history = HISTORY not in manifest.actions or (request.first or date.max) <= first_held
        shapes.append(recipes.history(settings) if needs_history else recipes.actions.shape(settings))

    def reach(name: str, days_back: int) -> Reach:
        earliest = first - timedelta(min(days_back, (first - BEGINNING).days))
        of_habit = timedelta(DAYS_OF_HABIT if name in FEEDS and name != "posts" else 0)  # posts are too many
        return Reach(Days(earliest, date.max if name in recipes.snapshots else last), max(earliest, first - of_habit))

    needs = widest(*({**shape.needs, **shape.watched} for shape in shapes))
    return {name: reach(name, back) for name, back in needs.items()}


def days_to_ask_again(feed: Feed, stamps: Stamps) -> Days | None:
    """A database is asked only about recent days. Once its query or mapping has changed, so may any that is known."""
    rest, known = feed.parts.get(REST), [parse_day(name) for name in feed.parts if name]
    if not (stamps.looked_at and rest and known) or rest.stamp == stamps.rest:
        return None
    return Days(min(*known, stamps.looked_at.first), stamps.looked_at.last)


class Reading(NamedTuple):
    parts: dict[str, Part]
    """Those that need not be read."""
    ranges: list[Days]
    """The days whose parts must be read. Each range also gives the REST."""


def _of_folders(feed: Feed, stamps: Stamps, reach: Reach) -> Reading:
    rest = feed.parts.get(REST)
    parts, changed = {REST: rest} if rest and rest.stamp == stamps.rest else {}, []
    if looked_at := stamps.looked_at:
        parts |= {name: part for name, part in feed.parts.items() if name and parse_day(name) not in looked_at}
    for day, stamp in stamps.folders.items():
        known = feed.parts.get(str(day))
        is_enough = known and (known.is_read or day < reach.first_read)
        if known and ((known.stamp == stamp and is_enough) or day > reach.days.last):
            parts[str(day)] = known
        elif day < reach.first_read and not (known and known.is_read):
            parts[str(day)] = Part(stamp, {str(day): Fingerprint(1, stable_id(stamp) >> 28)}, is_read=False)
        elif day <= reach.days.last:
            changed.append(day)
    # One old folder that has changed must not cost the reading of all since.
    groups = [day for day in changed if day < reach.first_read], [day for day in changed if day >= reach.first_read]
    ranges = [Days(min(days), max(days)) for days in groups if days]
    return Reading(parts, ranges if ranges or REST in parts else [Days(BEGINNING, BEGINNING)])


def to_read(feed: Feed, stamps: Stamps, reach: Reach) -> Reading:
    if stamps.folders or stamps.looked_at:
        return _of_folders(feed, stamps, reach)
    days, rest = reach.days if stamps.is_read_by_day else EVERY_DAY, feed.parts.get(REST)
    was_read = feed.days_read and feed.days_read[0] <= str(days.first) and str(days.last) <= feed.days_read[1]
    if stamps.rest and rest and rest.stamp == stamps.rest and was_read:
        return Reading(feed.parts, [])
    return Reading({name: part for name, part in feed.parts.items() if name and parse_day(name) not in days}, [days])
