"""The upkeep of `daily_actions` and `decisions`, piece by piece."""

from dataclasses import replace
from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_jobs.columns.times import yyyymmdd_within
from uth_jobs.inputs import Inputs
from uth_jobs.released.action_reading import FoundActions
from uth_jobs.released.columns import missing_from
from uth_jobs.released.plans import completed
from uth_jobs.running import decisions
from uth_jobs.running.actions import stored_actions, take_decisions_back
from uth_jobs.running.deleting import expire_decisions
from uth_jobs.warehouse import Warehouse, tables


def note_replacement(warehouse: Warehouse, actions: DataFrame, days: Days) -> None:
    take_decisions_back(warehouse.manifest, actions.union(stored_actions(warehouse, days)).select(F.min("timeMs")))


def note_deletion(warehouse: Warehouse, days: Days) -> None:
    note_replacement(warehouse, warehouse.empty(tables.ACTIONS), days)
    held = warehouse.manifest.actions
    warehouse.manifest.actions = {day: build for day, build in held.items() if date.fromisoformat(day) not in days}


def add_earlier(warehouse: Warehouse, inputs: Inputs, found: FoundActions, run: Days) -> None:
    earlier = Days(warehouse.manifest.actions_expired_through(), run.first - timedelta(1))
    wanted = warehouse.without_erased(found.rows.where(yyyymmdd_within(F.col("dayYyyymmdd"), earlier)))
    missing = inputs.keep(missing_from(wanted, stored_actions(warehouse, earlier)))
    take_decisions_back(warehouse.manifest, missing.select(F.min("timeMs")))
    warehouse.save_manifest()
    warehouse.append(tables.ACTIONS, completed(inputs, replace(found, rows=missing), run, warehouse.settings))


def settle(warehouse: Warehouse, through: date) -> None:
    decisions.update(warehouse)
    expire_decisions(warehouse, through)
