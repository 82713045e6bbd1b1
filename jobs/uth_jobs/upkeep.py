"""Deleting: a person on request, and old rows and files by the retention settings."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from pyspark.sql import functions as F

from uth_idl.days import Month, to_yyyymmdd
from uth_idl.manifest import erasure_digest
from uth_idl.retention import first_month_kept, last_month_of_daily_rows_to_delete
from uth_jobs import tables
from uth_jobs.publish import stores_of
from uth_jobs.tables import Table
from uth_jobs.warehouse import Warehouse, together

log = logging.getLogger(__name__)


def _free_to_vacuum(warehouse: Warehouse) -> AbstractContextManager[None]:
    """Delta's floor of a week protects other writers, and the warehouse's lock has already kept them out."""
    return warehouse.configured("spark.databricks.delta.retentionDurationCheck.enabled", "false")


def erase(warehouse: Warehouse, user_ids: Sequence[int]) -> None:
    """Safe to repeat. The manifest comes first, so that no run can bring the users back after a crash."""

    def clear(table: Table) -> None:
        if not warehouse.has(table):  # a first write that was killed leaves files and no log
            return warehouse.files.delete(warehouse.path(table))
        warehouse.delta(table).delete(warehouse.is_erased())  # by digest, since Delta logs the condition
        warehouse.delta(table).vacuum(0)

    warehouse.require_days()
    with warehouse.writing(), _free_to_vacuum(warehouse):
        warehouse.manifest.erased = sorted({*warehouse.manifest.erased, *map(erasure_digest, user_ids)})
        warehouse.save_manifest()
        for store in stores_of(warehouse):
            store.erase(user_ids)
        log.info("rewriting the tables")
        together(partial(clear, table) for table in tables.PERSONAL)


def _delete_before(warehouse: Warehouse, group: Sequence[Table], first_kept: int) -> None:
    for table in filter(warehouse.has, group):
        warehouse.delta(table).delete(F.col(str(table.partition)) < first_kept)


def _expire_days(warehouse: Warehouse, through: Month) -> None:
    for day, entry in warehouse.manifest.days.items():
        entry.expired = entry.expired or day <= str(through.last)
    warehouse.save_manifest()
    _delete_before(warehouse, tables.DAILY, to_yyyymmdd(through.last) + 1)


def _expire_months(warehouse: Warehouse, before: Month) -> None:
    warehouse.manifest.months = {name: m for name, m in warehouse.manifest.months.items() if name >= str(before)}
    warehouse.save_manifest()
    _delete_before(warehouse, tables.MONTHLY, before.bucket)
    for store in stores_of(warehouse):
        store.expire(before)


def maintain(warehouse: Warehouse) -> list[str]:
    """Gives a line for each thing that it did."""
    retention, done = warehouse.settings.retention, []

    def tidy(table: Table) -> None:
        warehouse.delta(table).optimize().executeCompaction()
        warehouse.delta(table).vacuum(retention.old_file_hours)

    warehouse.require_days()
    with warehouse.writing(), _free_to_vacuum(warehouse):
        if through := last_month_of_daily_rows_to_delete(warehouse.manifest, retention):
            _expire_days(warehouse, through)
            done.append(f"daily rows are deleted through {through.last}")
        if before := first_month_kept(warehouse.manifest, retention):
            _expire_months(warehouse, before)
            done.append(f"months before {before} are deleted")
        present = [table for table in tables.ALL if warehouse.has(table)]
        log.info("compacting")
        together(partial(tidy, table) for table in present)
    return [*done, f"compacted {len(present)} tables, and deleted files unused for {retention.old_file_hours} hours"]
