"""Keeps the table `decisions` in step with `daily_actions`, and reads it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, DAY_MS, Days, end_ms, from_ms, listed, now_ms, parse_day, stretches, to_yyyymmdd
from uth_idl.decisions import IN_FORCE_YYYYMMDD
from uth_idl.errors import Refused
from uth_jobs.columns.times import ms_within, quotient
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Build, Manifest, State
from uth_jobs.planning.recipes import Shape
from uth_jobs.planning.serving import needs_replay
from uth_jobs.running import changed_users, left_out
from uth_jobs.running.actions import recent_actions, stored_actions
from uth_jobs.running.records import new_build
from uth_jobs.transforms.decisions import advance, as_known_at, ended_after, new_actions, what_may_change
from uth_jobs.transforms.unused_actions import unused_actions
from uth_jobs.warehouse import Warehouse, tables

log = logging.getLogger(__name__)

_WEEK_MS = 7 * DAY_MS


def actions_since(warehouse: Warehouse, day: date) -> DataFrame:
    """Also those of the last refresh, and the earlier ones that can tell which post an edit belongs to."""
    first = day - timedelta(warehouse.settings.posts.reach_days)
    if warehouse.manifest.refreshed_until() is None:
        return stored_actions(warehouse, Days(first, date.max))
    through = F.col("dayYyyymmdd") <= to_yyyymmdd(_days_to_replay(warehouse.manifest)[1])
    # By name, since Sail loses the columns of a nested union whose second part ends with a filter.
    return stored_actions(warehouse, Days(first, date.max)).where(through).unionByName(recent_actions(warehouse))


def _days_to_replay(manifest: Manifest) -> tuple[date, date]:
    """The day up to whose end the table is right, and that as of which it should be."""
    expired = manifest.actions_expired_through()
    as_of = max(manifest.actions_known_through() or BEGINNING, expired)
    right_through = parse_day(str(manifest.replay.as_of)) if manifest.replay else BEGINNING
    return max(min(right_through, as_of), expired), as_of


def _rows_to_rewrite(changing: DataFrame, right_through: date) -> str:
    """A condition that leaves alone the decisions in force on the posts of every week in which none may change."""
    not_ended = f"endedYyyymmdd > {to_yyyymmdd(right_through)}"
    if right_through == BEGINNING:
        return not_ended
    weeks = changing.select(quotient(F.col("postCreatedMs"), _WEEK_MS).alias("week")).dropna().distinct().collect()
    ranges = (f"postCreatedMs BETWEEN {week * _WEEK_MS} AND {(week + 1) * _WEEK_MS - 1}" for (week,) in sorted(weeks))
    kinds = [f"endedYyyymmdd < {IN_FORCE_YYYYMMDD}", "postCreatedMs IS NULL", *ranges]
    return f"{not_ended} AND ({' OR '.join(kinds)})"


def update(warehouse: Warehouse) -> None:
    manifest = warehouse.manifest
    if not needs_replay(manifest):
        return
    right_through, as_of = _days_to_replay(manifest)
    manifest.replay = Build(state=State.UNFINISHED, as_of=str(right_through))
    warehouse.save_manifest()
    stored, actions = warehouse.read(tables.DECISIONS), actions_since(warehouse, right_through)
    with warehouse.keeping() as keep:
        new = keep(new_actions(stored, actions, right_through, as_of))
        changing = keep(what_may_change(stored, new, right_through, as_of))
        rewritten = _rows_to_rewrite(changing, right_through)
        changed_users.note(warehouse, changing)
        later = advance(stored.where(rewritten), new, actions, right_through, as_of, keep=keep)
        warehouse.replace_where(tables.DECISIONS, later, rewritten)
        unused = unused_actions(new, warehouse.engine.in_few_parts(warehouse.read(tables.DECISIONS))).collect()
    left_out.record(manifest, Days(right_through + timedelta(1), date.max), left_out.BY_THE_REPLAY, unused)
    manifest.replay = new_build(manifest, Shape({}), as_of) if as_of > BEGINNING else None
    warehouse.save_manifest()


def require_known(warehouse: Warehouse) -> date:
    """The last day whose actions have all been read."""
    manifest, last_run = warehouse.manifest, warehouse.require_days().last
    known, freshness = manifest.actions_known_through(), Freshness(manifest)
    if known is None:
        raise Refused(f"{warehouse.location} knows no decisions; run {last_run} again with the section decisions on")
    if stale := freshness.stale_among(freshness.action_intervals(), State.WHOLE):
        days = listed(stretches(stale))
        log.warning("the input of %s has changed; `uth run --catch-up --from %s` takes it in", days, stale[0])
    if known < last_run:
        log.warning("decisions are known only through %s; run the days after it, or forget a mistyped one", known)
    return known


def known_through(warehouse: Warehouse) -> date:
    """As `require_known`, without its warnings."""
    return warehouse.manifest.actions_known_through() or require_known(warehouse)


def require_started_in(warehouse: Warehouse, days: Days) -> date:
    """Gives the day as of which they are. Refuses days of which only some are left, since any share would mislead."""
    manifest = warehouse.manifest
    known, expired = known_through(warehouse), manifest.actions_expired_through()
    as_of = max(known, from_ms(judged_at(manifest)).date())
    if days.first <= expired:
        raise Refused(f"retention has deleted the decisions that ended by {expired}; give a later first day")
    if days.first > as_of:
        raise Refused(f"decisions are known only through {as_of}")
    return as_of


def judged_at(manifest: Manifest) -> int:
    """The last refresh, or else the last millisecond that was read of the last day run."""
    end = end_ms(_days_to_replay(manifest)[1]) - 1
    return min(manifest.refreshed_until() or min(end, manifest.early.until_ms if manifest.early else end), now_ms())


@contextmanager
def present(warehouse: Warehouse, users: DataFrame | None = None) -> Iterator[DataFrame]:
    """Everyone's decisions, or those of `users`, as `judged_at`. Writes nothing."""
    manifest, found = warehouse.manifest, warehouse.read(tables.DECISIONS)
    (right_through, known), until_ms = _days_to_replay(manifest), judged_at(manifest)
    with warehouse.keeping() as keep:
        if users:
            found = keep(warehouse.engine.in_few_parts(found).join(users, "userId", "left_semi"))
        if needs_replay(manifest) or manifest.refreshed_until():
            log = actions_since(warehouse, right_through) if needs_replay(manifest) else recent_actions(warehouse)
            as_of = max(known, from_ms(until_ms).date())
            new = new_actions(found, log, right_through, as_of)
            if users:
                new = new.join(users, "userId", "left_semi").unionByName(new.where(F.isnull("userId")))
            later = advance(found, keep(new), log, right_through, as_of, until_ms, keep)
            found = keep(found.where(~ended_after(right_through)).union(later))
        yield as_known_at(found, until_ms) if until_ms < end_ms(known) - 1 else found


@contextmanager
def started_in(warehouse: Warehouse, days: Days) -> Iterator[tuple[DataFrame, date]]:
    """The decisions that started in the days, and the day as of which they are. Writes nothing."""
    require_known(warehouse)
    if days.last > (as_of := require_started_in(warehouse, days)):
        log.warning("the days after %s have not run", as_of)
    is_wanted = ended_after(days.first - timedelta(1)) & ms_within(F.col("startedMs"), days)
    with present(warehouse) as found, warehouse.kept(found.where(is_wanted)) as wanted:
        yield wanted, as_of
