"""Keeps the table `decisions` in step with `daily_actions`, and reads it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, DAY_MS, Days, listed, parse_day, stretches, to_yyyymmdd
from uth_idl.decisions import IN_FORCE_YYYYMMDD
from uth_idl.errors import Refused
from uth_jobs.columns.times import ms_within, quotient
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Build, Manifest, State
from uth_jobs.planning.recipes import Shape
from uth_jobs.planning.serving import needs_replay
from uth_jobs.running.actions import stored_actions
from uth_jobs.running.records import new_build
from uth_jobs.transforms.decisions import advance, ended_after, new_actions, what_may_change
from uth_jobs.warehouse import Warehouse, tables

log = logging.getLogger(__name__)

_WEEK_MS = 7 * DAY_MS


def actions_since(warehouse: Warehouse, day: date) -> DataFrame:
    """And the earlier ones that can tell which post an edit belongs to."""
    return stored_actions(warehouse, Days(day - timedelta(warehouse.settings.posts.reach_days), date.max))


def _days_to_replay(manifest: Manifest) -> tuple[date, date]:
    """The day up to whose end the table is right, and that as of which it should be."""
    expired = manifest.actions_expired_through()
    as_of = max(manifest.actions_known_through() or BEGINNING, expired)
    right_through = parse_day(str(manifest.replay.as_of)) if manifest.replay else BEGINNING
    return max(min(right_through, as_of), expired), as_of


@contextmanager
def _new_actions(warehouse: Warehouse, right_through: date, as_of: date) -> Iterator[DataFrame]:
    stored, actions = warehouse.read(tables.DECISIONS), actions_since(warehouse, right_through)
    with warehouse.kept(new_actions(stored, actions, right_through, as_of)) as new:
        yield new


def _rows_to_rewrite(changing: DataFrame, right_through: date) -> str:
    """A condition that leaves alone the decisions in force on the posts of every week in which none may change."""
    not_ended = f"endedYyyymmdd > {to_yyyymmdd(right_through)}"
    if right_through == BEGINNING:
        return not_ended
    weeks = changing.select(quotient(F.col("postCreatedMs"), _WEEK_MS).alias("week")).dropna().distinct().collect()
    ranges = (f"postCreatedMs BETWEEN {week * _WEEK_MS} AND {(week + 1) * _WEEK_MS - 1}" for (week,) in sorted(weeks))
    kinds = [f"endedYyyymmdd < {IN_FORCE_YYYYMMDD}", "postCreatedMs IS NULL", *ranges]
    return f"{not_ended} AND ({' OR '.join(kinds)})"


def users_to_publish(warehouse: Warehouse) -> DataFrame:
    """Those whose decisions may differ from the last standing's."""
    read = warehouse.read if _has_unpublished_users(warehouse.manifest) else warehouse.empty
    return read(tables.CHANGED_USERS).distinct()


def _has_unpublished_users(manifest: Manifest) -> bool:
    return manifest.standing is not None and manifest.changed_users > manifest.standing.serial


def update(warehouse: Warehouse) -> None:
    manifest = warehouse.manifest
    if not needs_replay(manifest):
        return
    right_through, as_of = _days_to_replay(manifest)
    note_users = warehouse.append if _has_unpublished_users(manifest) else warehouse.overwrite
    manifest.replay = Build(state=State.UNFINISHED, as_of=str(right_through))
    manifest.changed_users = manifest.next_serial()
    warehouse.save_manifest()
    with _new_actions(warehouse, right_through, as_of) as new:
        changing = what_may_change(warehouse.read(tables.DECISIONS), new, right_through, as_of)
        rewritten = _rows_to_rewrite(changing, right_through)
        if manifest.standing:  # first, since afterwards a decision that has gone would leave no trace
            note_users(tables.CHANGED_USERS, changing.select("userId").distinct())
        stored, actions = warehouse.read(tables.DECISIONS).where(rewritten), actions_since(warehouse, right_through)
        warehouse.replace_where(tables.DECISIONS, advance(stored, new, actions, right_through, as_of), rewritten)
    manifest.replay = new_build(manifest, Shape({}), as_of) if as_of > BEGINNING else None
    warehouse.save_manifest()


def require_known(warehouse: Warehouse) -> date:
    """The day as of which decisions are judged."""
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


def _require_started_in(warehouse: Warehouse, days: Days, as_of: date) -> None:
    """Refuses days of which only some decisions are left, since any share of those would mislead."""
    expired = warehouse.manifest.actions_expired_through()
    if days.first <= expired:
        raise Refused(f"retention has deleted the decisions that ended by {expired}; give a later first day")
    if days.first > as_of:
        raise Refused(f"decisions are known only through {as_of}")
    if days.last > as_of:
        log.warning("the days after %s have not run", as_of)


@contextmanager
def started_in(warehouse: Warehouse, days: Days) -> Iterator[tuple[DataFrame, date]]:
    """The decisions that started in the days, and the day as of which they are. Writes nothing."""
    as_of, found = require_known(warehouse), warehouse.read(tables.DECISIONS)
    _require_started_in(warehouse, days, as_of)
    is_wanted = ended_after(days.first - timedelta(1)) & ms_within(F.col("startedMs"), days)
    with ExitStack() as stack:
        if needs_replay(warehouse.manifest):
            right_through, _ = _days_to_replay(warehouse.manifest)
            new = stack.enter_context(_new_actions(warehouse, right_through, as_of))
            later = advance(found, new, actions_since(warehouse, right_through), right_through, as_of)
            found = found.where(~ended_after(right_through)).union(later)
        yield stack.enter_context(warehouse.kept(found.where(is_wanted))), as_of
