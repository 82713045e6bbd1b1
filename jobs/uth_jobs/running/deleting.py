"""The steps that delete. The manifest comes first, so that nothing counts on rows that are gone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, Month, parse_day, start_ms, to_yyyymmdd
from uth_jobs.columns.hashes import exact_hash_of
from uth_jobs.engine.frames import run_concurrently
from uth_jobs.planning import left_out
from uth_jobs.planning.manifest import DayRun, State
from uth_jobs.planning.steps import ForgetDays
from uth_jobs.running.actions import drop_recent_actions, stored_actions, take_decisions_back
from uth_jobs.tables.daily import COUNTS
from uth_jobs.transforms.appeals import is_appeal
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.stores import stores_to_withdraw_from


def drop_months(warehouse: Warehouse, months: Sequence[Month]) -> None:
    manifest = warehouse.manifest
    with stores_to_withdraw_from(warehouse.location, manifest, warehouse.settings.store) as stores:
        for store in stores:
            store.withdraw(months)
    for month in months:
        manifest.month_builds.pop(str(month), None)
        manifest.publishes.pop(str(month), None)
    warehouse.save_manifest()
    run_concurrently(partial(warehouse.delete, table, months[0].bucket, months[-1].bucket) for table in tables.MONTHLY)


def withdraw_standing(warehouse: Warehouse) -> None:
    with stores_to_withdraw_from(warehouse.location, warehouse.manifest, warehouse.settings.store) as stores:
        for store in stores:
            store.withdraw_decisions()


def _set_state(run: DayRun, state: State) -> None:
    run.tables = {name: replace(build, state=state) for name, build in run.tables.items()}


def _delete_counts(warehouse: Warehouse, days: Days) -> None:
    bounds = to_yyyymmdd(days.first), to_yyyymmdd(days.last)
    run_concurrently(partial(warehouse.delete, recipe.table, *bounds) for recipe in COUNTS)


def _forget_actions(warehouse: Warehouse, days: Days) -> None:
    manifest, stored = warehouse.manifest, stored_actions(warehouse, days)
    # A snapshot also tells of applies on earlier days, which would be known had these days never run.
    stays = F.isnotnull("snapshotMs") & (F.col("timeMs") < start_ms(days.first))
    drop_recent_actions(warehouse)
    left_out.forget(manifest, days)
    take_decisions_back(manifest, stored.where(~stays).select(F.min("timeMs")))
    manifest.actions = {
        name: build for name, build in manifest.actions.items() if not str(days.first) <= name <= str(days.last)
    }
    warehouse.save_manifest()
    if warehouse.has(tables.ACTIONS):
        warehouse.replace(tables.ACTIONS, stored.where(stays), to_yyyymmdd(days.first), to_yyyymmdd(days.last))


def forget_days(warehouse: Warehouse, step: ForgetDays) -> None:
    manifest = warehouse.manifest
    forgotten = {name: run for name, run in manifest.day_runs.items() if parse_day(name) in step.days}
    for run in forgotten.values():
        _set_state(run, State.UNFINISHED)
    warehouse.save_manifest()
    if step.actions:
        _forget_actions(warehouse, step.actions)
    _delete_counts(warehouse, step.days)
    manifest.day_runs = {name: run for name, run in manifest.day_runs.items() if name not in forgotten}
    for feed in manifest.feeds.values():
        feed.accept_losses(step.days if manifest.day_runs else Days(BEGINNING, date.max), manifest.next_serial())
    warehouse.save_manifest()


def expire_decisions(warehouse: Warehouse, through: date) -> None:
    """Deletes those that had ended by then. Those in force stay, and hold their own actions."""
    if expired := warehouse.manifest.expire_actions(through):
        warehouse.save_manifest()
        warehouse.delete(tables.DECISIONS, 0, to_yyyymmdd(expired))


def expire_days(warehouse: Warehouse, through: date) -> None:
    """An appeal stays for as long as a decision on its subject does."""
    expire_decisions(warehouse, through)
    for day, run in warehouse.manifest.runs().items():
        if day <= through:
            _set_state(run, State.EXPIRED)
    warehouse.save_manifest()
    _delete_counts(warehouse, Days(BEGINNING, through))
    warehouse.delete(tables.AUDIT_ITEMS, 0, to_yyyymmdd(through))
    if warehouse.has(tables.ACTIONS):
        old, subjects = stored_actions(warehouse, Days(BEGINNING, through)), ("userId", "postId")
        left = warehouse.read(tables.DECISIONS).select(exact_hash_of(subjects).alias("subject"))
        appeals = old.where(is_appeal()).withColumn("subject", exact_hash_of(subjects))
        needed = appeals.join(left, "subject", "left_semi").drop("subject")
        warehouse.replace(tables.ACTIONS, needed, 0, to_yyyymmdd(through))


def _paths(warehouse: Warehouse) -> list[str]:
    return [warehouse.path(table) for table in tables.ALL if warehouse.has(table)]


def keep_old_files(warehouse: Warehouse) -> None:
    warehouse.note_settings("maintain")
    warehouse.save_manifest()
    hours = warehouse.settings.retention.old_file_hours
    run_concurrently(partial(warehouse.engine.tables.keep_old_files, path, hours) for path in _paths(warehouse))


def drop_replaced_files(warehouse: Warehouse) -> None:
    """Of the tables that a refresh has written. It may write them every minute, so they cannot keep days of copies."""
    delta = warehouse.engine.tables
    with delta.free_to_vacuum():
        for table in warehouse.written.intersection(tables.REPLACED_WHOLE):
            delta.drop_past(warehouse.path(table))


def compact(warehouse: Warehouse) -> None:
    delta = warehouse.engine.tables

    def tidy(path: str) -> None:
        warehouse.storage.require_lock()
        delta.compact(path)
        delta.vacuum(path, warehouse.settings.retention.old_file_hours)

    with delta.free_to_vacuum():
        run_concurrently(partial(tidy, path) for path in _paths(warehouse))
