"""The caveats that the manifest calls for."""

from collections.abc import Iterable
from datetime import date

from uth_idl.caveats import Caveat
from uth_idl.days import BEGINNING, Days, Month, parse_day, start_ms, stretches
from uth_idl.decisions import LeftOut
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.planning import silence
from uth_jobs.planning.feeds import Feed
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Build, Manifest
from uth_jobs.planning.recipes import Recipes

_CLOCKS_DIFFER_MS = 600_000


def lost_days(manifest: Manifest, dataset: str, last: date) -> list[Days]:
    return stretches(day for day in map(parse_day, manifest.feeds.get(dataset, Feed()).lost) if day <= last)


def forgotten_account_days(manifest: Manifest, last: date) -> list[Days]:
    """Those whose account events are lost, where neither `daily_actions` nor a snapshot can stand in for them."""
    lost = lost_days(manifest, "account_label_events", last)
    are_recalled = lost and manifest.actions and lost[0].first > manifest.actions_expired_through()
    return [] if are_recalled or manifest.feeds.get("account_label_snapshot", Feed()).has_rows else lost


def _stale(manifest: Manifest, intervals: Iterable[tuple[date, Build]]) -> bool:
    freshness = Freshness(manifest)
    return any(freshness.changed_datasets(build, day) for day, build in intervals)


def is_month_behind(manifest: Manifest, month: Month) -> bool:
    """Whether the input has changed since one of its days ran, or since it was built, if it cannot be built again."""
    days, built = Days(month.first, manifest.final_on(month)), manifest.month_builds.get(str(month))
    intervals = [(day, build) for day, build in Freshness(manifest).count_intervals() if day in days]
    return _stale(manifest, [*intervals, *([(days.last, built)] if built and manifest.has_expired(month) else [])])


def has_outage(manifest: Manifest, month: Month, settings: Settings) -> bool:
    """A post's label counts within its window. A label on an account, or a takedown, holds on from any earlier day."""
    final = manifest.final_on(month)
    bearing = {
        "posts": Days(month.first, month.last),
        "label_events": Days(month.first, final),
        "account_label_events": Days(BEGINNING, month.last),
        "takedown_events": Days(BEGINNING, final),
    }
    outages = silence.of_days_run(manifest, settings).outages(with_ongoing=True)
    return any(days.overlaps(bearing[feed]) for feed, found in outages.items() for days in found)


def of_month(manifest: Manifest, month: Month, settings: Settings) -> list[Caveat]:
    lost = [days for name in ("posts", "label_events") for days in lost_days(manifest, name, month.last)]
    applies = {
        Caveat.LOST_POSTS: any(days.last >= month.first for days in lost),
        Caveat.LOST_ACCOUNT_EVENTS: forgotten_account_days(manifest, month.last),
        Caveat.BEHIND: is_month_behind(manifest, month),
        Caveat.OUTAGE: has_outage(manifest, month, settings),
    }
    return [caveat for caveat, does in applies.items() if does]


def has_actions_ahead(manifest: Manifest) -> bool:
    """Whether the last reading of a day that had not ended found some whose time is further off than clocks differ."""
    if (cut := manifest.recent or manifest.early) is None:
        return False
    feeds = (feed for name, feed in manifest.feeds.items() if name.endswith("_events"))
    times = [cut.last_action_ms or 0, *(start_ms(day) for feed in feeds for day in feed.rows_by_day())]
    return max(times) > cut.until_ms + _CLOCKS_DIFFER_MS


def of_standing(manifest: Manifest, settings: Settings, recipes: Recipes) -> list[Caveat]:
    intervals = Freshness(manifest).action_intervals()
    shapes = {one.name for one in (recipes.actions.shape(settings), recipes.history(settings), recipes.future())}
    left_out = {reason for reason, counts in manifest.left_out.items() if counts}
    applies = {
        Caveat.TAKEDOWNS: manifest.has_takedowns and Section.TAKEDOWNS not in settings.report.sections,
        Caveat.UNPLACED: LeftOut.UNPLACED in left_out,
        Caveat.UNREAD: left_out & {LeftOut.BAD_ROW, LeftOut.OTHER_AUTHOR, LeftOut.OTHER_ACTION, LeftOut.BEFORE_POST},
        Caveat.OLD_RECORDS: any(one.shape not in shapes for _, one in intervals),
        Caveat.BEHIND: _stale(manifest, intervals),
        Caveat.AHEAD: has_actions_ahead(manifest),
        Caveat.OUTAGE: silence.of_decisions(manifest, settings).outages(),
    }
    return [caveat for caveat, does in applies.items() if does]
