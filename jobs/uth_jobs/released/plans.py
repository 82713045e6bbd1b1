"""The daily jobs as a list of frames, for a caller who writes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import Days, to_yyyymmdd
from uth_idl.settings import InputSettings, Settings
from uth_jobs.inputs import Input, Inputs
from uth_jobs.planning.manifest import DayRun
from uth_jobs.planning.recipes import Shape
from uth_jobs.released import action_reading, daily_actions
from uth_jobs.released.action_reading import FoundActions
from uth_jobs.running.days import Counts, write_days
from uth_jobs.staging import reading
from uth_jobs.staging.accounting import Accounting
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.daily import build_all, build_counts
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.tables import Table


@dataclass
class Plan:
    inputs: list[Input]
    tallies: list[DataFrame]
    tables: dict[Table, DataFrame]
    label_counts: list[DataFrame] = field(default_factory=list)
    earlier_actions: FoundActions | None = None


def plans(inputs: Inputs, days: Days, settings: Settings, *, is_opening: bool = False) -> list[Plan]:
    staged = Staged(inputs, days, settings)
    built = build_all(staged)
    frames = {table: built[table.name].frame for table in tables.DAILY if table.name in built}
    plan = Plan(staged.read, staged.tallies, frames, [one for rows in built.values() for one in rows.label_counts])
    if tables.ACTIONS in frames:
        day = F.col("dayYyyymmdd")
        frames[tables.ACTIONS] = frames[tables.ACTIONS].withColumn(
            "dayYyyymmdd", F.least(day, F.lit(to_yyyymmdd(days.last)))
        )
        if is_opening:
            found = action_reading.of_all_time(inputs, days.last, settings)
        else:
            found = action_reading.of_days(inputs, staged.posts.placed, staged.posts.versions, days, settings)
        plan.earlier_actions = found.where(day < to_yyyymmdd(days.first))
    return [plan]


def account_plans(inputs: Inputs, days: Days, settings: Settings) -> list[Plan]:
    staged = Staged(inputs, days, settings)
    (rows,) = build_counts(staged, [tables.ACCOUNT_LABELS.name]).values()
    return [Plan(staged.read, staged.tallies, {tables.ACCOUNT_LABELS: rows.frame}, [*rows.label_counts])]


def merged_tables(parts: Iterable[Plan]) -> dict[Table, DataFrame]:
    merged: dict[Table, DataFrame] = {}
    for table, frame in (pair for plan in parts for pair in plan.tables.items()):
        merged[table] = merged[table].union(frame) if table in merged else frame
    return merged


def account_for(
    accounting: Accounting, parts: list[Plan], settings: InputSettings, *, allow_empty: bool = False
) -> Accounting:
    fates = [one for plan in parts for one in (*plan.tallies, *plan.label_counts)]
    inputs = [one for plan in parts for one in plan.inputs]
    accounting.settle(fates, inputs, settings.max_reject_share, allow_empty=allow_empty)
    return accounting


def commit(warehouse: Warehouse, job: str, days: Days, parts: list[Plan], **noted: Any) -> Accounting:
    accounting, frames = account_for(Accounting(job, days), parts, warehouse.settings.inputs), merged_tables(parts)
    run = DayRun({}, noted.get("sections", []), noted.get("input"), noted.get("datasets", []), {POST: {}, ACCOUNT: {}})
    run.is_imported = True  # no survey says what the rows came from
    write_days(warehouse, days, Counts(frames, {table.name: Shape({}) for table in frames}, run), accounting)
    return accounting


def completed(inputs: Inputs, found: FoundActions, days: Days, settings: Settings) -> DataFrame:
    ids = found.rows.where(daily_actions.lacks_its_post()).select("tweetId")
    old = None if found.is_opening else reading.old_versions(inputs, ids, days, settings.posts)
    return action_reading.with_old_posts(inputs, found, old, days, settings)
