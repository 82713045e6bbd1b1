"""Writing `daily_actions`, which takes the decisions back to before the first action that changes."""

import logging
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, from_ms, from_yyyymmdd, listed, stretches, to_yyyymmdd
from uth_jobs.columns.times import yyyymmdd_within
from uth_jobs.inputs import datasets
from uth_jobs.planning.manifest import FUTURE, HISTORY, Build, Manifest, State
from uth_jobs.planning.schedule import FAR_DAYS
from uth_jobs.planning.steps import BuildDays
from uth_jobs.running.records import new_build
from uth_jobs.staging.staged import Staged
from uth_jobs.tables import actions
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms.lost_rows import first_difference
from uth_jobs.warehouse import Warehouse, tables

log = logging.getLogger(__name__)

_DAY = timedelta(1)


def stored_actions(warehouse: Warehouse, days: Days) -> DataFrame:
    return warehouse.read(tables.ACTIONS).where(yyyymmdd_within(F.col("dayYyyymmdd"), days))


def take_decisions_back(manifest: Manifest, earliest: DataFrame) -> None:
    """Before actions are added or deleted. `earliest` is one row with the least of their times, or null."""
    if manifest.replay and (time := earliest.collect()[0][0]) is not None:
        right_through = str(max(from_ms(time).date() - _DAY, BEGINNING))
        if right_through < str(manifest.replay.as_of):
            manifest.replay = Build(state=State.UNFINISHED, as_of=right_through)


@dataclass(frozen=True)
class ActionWrite:
    warehouse: Warehouse
    step: BuildDays
    replaced: Days
    rows: DataFrame
    earliest_change: DataFrame
    days_with_lost_rows: frozenset[date] = frozenset()

    @classmethod
    def of(cls, warehouse: Warehouse, staged: Staged, step: BuildDays, new: actions.ActionRows) -> Self:
        new = new._replace(frame=warehouse.without_erased(new.frame))
        keeping = step.keeping.get(actions.RECIPE.name)
        if keeping is None or not warehouse.has(tables.ACTIONS):
            return cls(warehouse, step, new.days, new.frame, new.frame.select(F.min("timeMs")))
        stored, earlier = stored_actions(warehouse, new.days), warehouse.empty(tables.ACTIONS)
        if staged.inputs.has(datasets.ACCOUNT_LABEL_SNAPSHOT) and not step.with_history:  # it repeats old applies
            earlier = stored_actions(warehouse, Days(step.days.first - FAR_DAYS * _DAY, step.days.first - _DAY))
        marked, moved = actions.with_lost_rows(staged, new, stored, keeping)
        kept = marked.where("isKept").select("dayYyyymmdd", "isKept")
        found = kept.union(moved.select("dayYyyymmdd", F.lit(False))).distinct().collect()
        if corrected := stretches(from_yyyymmdd(day) for day, is_kept in found if not is_kept):
            log.warning(
                "an action of %s now names another post or account, and its decision moves there; if those are two "
                "actions, bring the first back into the input",
                listed(corrected),
            )
        rows, days = marked.drop("isKept"), frozenset(from_yyyymmdd(day) for day, is_kept in found if is_kept)
        return cls(warehouse, step, new.days, rows, first_difference(rows, stored, earlier), days)

    def _names(self) -> list[str]:
        return [*[HISTORY] * self.step.with_history, *map(str, self.step.days), FUTURE]

    def begin(self) -> None:
        manifest = self.warehouse.manifest
        take_decisions_back(manifest, self.earliest_change)
        if any(not manifest.actions.get(self._name_of(day), Build()).has_lost_rows for day in self.days_with_lost_rows):
            days = listed(stretches({max(day, self.step.days.first) for day in self.days_with_lost_rows}))
            log.warning("the input no longer gives some actions of %s; they stay, unless those days run by name", days)
        later = {name for name in manifest.actions if name > str(self.step.days.last)}
        manifest.actions = {name: build for name, build in manifest.actions.items() if name not in later}
        manifest.actions |= dict.fromkeys(self._names(), Build(state=State.UNFINISHED))

    def _name_of(self, day: date) -> str:
        return HISTORY if day < self.step.days.first else str(day)

    def write(self) -> None:
        self.warehouse.replace(tables.ACTIONS, self.rows, *map(to_yyyymmdd, (self.replaced.first, self.replaced.last)))

    def finish(self) -> None:
        manifest, settings = self.warehouse.manifest, self.warehouse.settings
        outer = {HISTORY: RECIPES.history(settings), FUTURE: RECIPES.future()}
        of_a_day = new_build(manifest, actions.RECIPE.shape(settings))
        lost = set(map(self._name_of, self.days_with_lost_rows))
        for name in self._names():
            build = new_build(manifest, outer[name]) if name in outer else of_a_day
            manifest.actions[name] = replace(build, has_lost_rows=name in lost)
