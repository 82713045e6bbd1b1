"""Writing `daily_actions`, which takes the decisions back to before the first action that changes."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import Self

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, end_ms, from_ms, from_yyyymmdd, listed, parse_day, stretches, to_yyyymmdd
from uth_jobs.columns.times import yyyymmdd_within
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.planning import caveats
from uth_jobs.planning.feeds import CORRECTED_TIME_DAYS
from uth_jobs.planning.manifest import FUTURE, HISTORY, Build, Cut, Manifest, State
from uth_jobs.planning.reach import EVERY_DAY
from uth_jobs.planning.schedule import FAR_DAYS
from uth_jobs.planning.steps import BuildDays
from uth_jobs.running import changed_users, left_out
from uth_jobs.running.records import new_build
from uth_jobs.staging.action_reading import Found, events_of
from uth_jobs.tables import actions
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms import placing
from uth_jobs.transforms.lost_rows import differences
from uth_jobs.warehouse import Warehouse, tables

log = logging.getLogger(__name__)

_DAY = timedelta(1)


def stored_actions(warehouse: Warehouse, days: Days) -> DataFrame:
    return warehouse.read(tables.ACTIONS).where(yyyymmdd_within(F.col("dayYyyymmdd"), days))


def recent_actions(warehouse: Warehouse, last: date = date.max) -> DataFrame:
    """Those that a refresh has taken in, and that no day's run has taken over yet."""
    recent = warehouse.manifest.recent
    if recent is None or parse_day(recent.first) > last:
        return warehouse.empty(tables.ACTIONS)
    days = Days(parse_day(recent.first), last)
    return warehouse.read(tables.RECENT_ACTIONS).where(yyyymmdd_within(F.col("dayYyyymmdd"), days))


def drop_recent_actions(warehouse: Warehouse) -> None:
    if warehouse.manifest.recent:
        warehouse.manifest.recent = None
        warehouse.save_manifest()
        warehouse.overwrite(tables.RECENT_ACTIONS, warehouse.empty(tables.RECENT_ACTIONS))


def take_decisions_back(manifest: Manifest, earliest: DataFrame) -> None:
    """Before actions are added or deleted. `earliest` is one row with the least of their times, or null."""
    if manifest.replay and (time := earliest.collect()[0][0]) is not None:
        right_through = str(max(from_ms(time).date() - _DAY, BEGINNING))
        if right_through < str(manifest.replay.as_of):
            manifest.replay = Build(state=State.UNFINISHED, as_of=right_through)


def warn_of_lost_actions(days: Collection[date]) -> None:
    if days:
        some = listed(stretches(days))
        log.warning(
            "the input no longer gives some actions of %s, or their posts; they stay, unless those days run by name",
            some,
        )


def warn_of_actions_ahead(manifest: Manifest) -> None:
    if caveats.has_actions_ahead(manifest):
        log.warning("some actions are dated in the future, and wait until then; a time with no zone is taken for UTC")


def _posts_recorded_before(warehouse: Warehouse, day: date) -> DataFrame:
    records = placing.records_of_actions(warehouse.read(tables.ACTIONS).where(F.col("dayYyyymmdd") < to_yyyymmdd(day)))
    if (expired := warehouse.manifest.actions_expired_through()) == BEGINNING:
        return records
    decisions = warehouse.read(tables.DECISIONS).where(F.col("startedMs") < end_ms(expired))
    return records.union(placing.records_of_decisions(decisions))


@dataclass(frozen=True)
class NewActions:
    rows: DataFrame
    left_out: list[Row]
    days_with_lost_rows: frozenset[date]

    def until(self, ms: int) -> tuple[Self, Cut]:
        """Without those whose time has not come."""
        is_due = F.col("timeMs") <= ms
        first, last = self.rows.where(~is_due).select(F.min("timeMs"), F.max("timeMs")).collect()[0]
        return replace(self, rows=self.rows.where(is_due)), Cut(until_ms=ms, next_action_ms=first, last_action_ms=last)

    @classmethod
    def of(
        cls,
        warehouse: Warehouse,
        inputs: Inputs,
        found: Found,
        stored: DataFrame | None,
        keeping: Sequence[Days],
        beside: Callable[[], DataFrame] | None = None,
    ) -> Self:
        """What was found, with what it lacks of the `stored` rows that it replaces. Refuses too many bad rows.

        `beside` gives the actions of the days next to those found, to which a corrected time may have moved one.
        """
        earlier = _posts_recorded_before(warehouse, found.days.first)
        recorded = actions.Recorded(warehouse.empty(tables.ACTIONS) if stored is None else stored, earlier, keeping)
        erased = warehouse.read(tables.ERASED_POSTS) if found.lacking and warehouse.manifest.erased else None
        new = actions.build(inputs, found, warehouse.settings, recorded, erased)
        counts, rows = left_out.counted_and_admitted(inputs, found, new), warehouse.without_erased(new.frame)
        if stored is None and not found.lacking:
            return cls(rows, counts, frozenset())
        marks = new.own.where("isKept").select("dayYyyymmdd", "isKept")
        if stored is not None:
            kept, moved = actions.lost(inputs, new, recorded, warehouse.settings, beside)
            rows = inputs.keep(rows.unionByName(kept.drop("isKept")))
            if moved is not None:
                marks = marks.union(kept.where("isKept").select("dayYyyymmdd", "isKept"))
                marks = marks.union(moved.select("dayYyyymmdd", F.lit(False)))
        days = [(from_yyyymmdd(day), is_kept) for day, is_kept in marks.distinct().collect()]
        if corrected := stretches(day for day, is_kept in days if not is_kept):
            log.warning(
                "an action of %s now names another post or account, and its decision moves there; if those are two "
                "actions, bring the first back into the input",
                listed(corrected),
            )
        return cls(rows, counts, frozenset(day for day, is_kept in days if is_kept))


@dataclass(frozen=True)
class ActionWrite:
    warehouse: Warehouse
    step: BuildDays
    days: Days
    new: NewActions
    cut: Cut | None
    """If the last of the days has not ended."""
    changes: DataFrame | None
    """The actions that come or go, if any were stored before."""

    @classmethod
    def of(cls, warehouse: Warehouse, inputs: Inputs, step: BuildDays, found: Found, read_ms: int) -> Self:
        keeping, days = step.keeping.get(actions.RECIPE.name), found.days
        stored = cut = changes = None
        if keeping is None or not warehouse.has(tables.ACTIONS):
            new = NewActions.of(warehouse, inputs, found, None, [EVERY_DAY])
        else:
            of_runs = stored_actions(warehouse, Days(days.first, date.max))
            stored = of_runs.unionByName(recent_actions(warehouse, days.last))
            following = Days(days.last + _DAY, days.last + CORRECTED_TIME_DAYS * _DAY)
            beside = partial(events_of, inputs, following, warehouse.settings)
            new = NewActions.of(warehouse, inputs, found, stored, keeping, beside)
        if read_ms < end_ms(days.last):
            new, cut = new.until(read_ms)
        if stored is not None:
            earlier = warehouse.empty(tables.ACTIONS)
            if inputs.has(datasets.ACCOUNT_LABEL_SNAPSHOT) and not step.with_history:  # it repeats old applies
                earlier = stored_actions(warehouse, Days(days.first - FAR_DAYS * _DAY, days.first - _DAY))
            changes = inputs.keep(differences(new.rows, stored, earlier))
        return cls(warehouse, step, days, new, cut, changes)

    def _names(self) -> list[str]:
        return [*[HISTORY] * self.step.with_history, *map(str, self.step.days), FUTURE]

    def _name_of(self, day: date) -> str:
        return HISTORY if day < self.step.days.first else str(day)

    def begin(self) -> None:
        manifest, lost = self.warehouse.manifest, self.new.days_with_lost_rows
        take_decisions_back(manifest, (self.changes or self.new.rows).select(F.min("timeMs")))
        if any(not manifest.actions.get(self._name_of(day), Build()).has_lost_rows for day in lost):
            warn_of_lost_actions({max(day, self.step.days.first) for day in lost})
        later = {name for name in manifest.actions if name > str(self.days.last)}
        manifest.actions = {name: build for name, build in manifest.actions.items() if name not in later}
        manifest.actions |= dict.fromkeys(self._names(), Build(state=State.UNFINISHED))
        if self.changes:  # an appeal that goes, or an action that only a refresh had, changes no stored decision
            changed_users.note(self.warehouse, self.changes)

    def write(self) -> None:
        self.warehouse.replace(tables.ACTIONS, self.new.rows, *map(to_yyyymmdd, (self.days.first, date.max)))

    def finish(self) -> None:
        manifest, settings = self.warehouse.manifest, self.warehouse.settings
        outer = {HISTORY: RECIPES.history(settings), FUTURE: RECIPES.future()}
        of_a_day = new_build(manifest, actions.RECIPE.shape(settings))
        lost = set(map(self._name_of, self.new.days_with_lost_rows))
        for name in self._names():
            build = new_build(manifest, outer[name]) if name in outer else of_a_day
            manifest.actions[name] = replace(build, has_lost_rows=name in lost)
        left_out.record(manifest, self.days, left_out.ON_READING, self.new.left_out)
        if manifest.recent and manifest.recent.until_ms >= end_ms(self.days.last):
            manifest.recent = replace(manifest.recent, first=max(manifest.recent.first, str(self.days.last + _DAY)))
        else:
            drop_recent_actions(self.warehouse)
        manifest.early = self.cut
        if manifest.early:
            warn_of_actions_ahead(manifest)
