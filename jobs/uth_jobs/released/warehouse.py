"""Members of `Warehouse`, and a constant of its tables, that the jobs no longer use."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, to_yyyymmdd
from uth_idl.sections import Section
from uth_jobs.engine import conf
from uth_jobs.released.manifest import DayEntry, record_days
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.tables import Table

OF_A_SECTION = {tables.LATE_LABELS: Section.LATE_LABELS, tables.ACTIONS: Section.DECISIONS}


def configured(self: Warehouse, key: str, value: str) -> AbstractContextManager[None]:
    return conf.configured(self.spark, key, value)


def delta(self: Warehouse, table: Table) -> Any:
    from uth_jobs.engine.classic import ClassicTables

    return ClassicTables(self.spark).delta_table(self.path(table))


def is_erased(self: Warehouse) -> Column:
    return F.sha2(F.col("userId").cast("string"), 256).isin(self.manifest.erased)


def write_days(
    self: Warehouse, days: Days, daily: Mapping[Table, DataFrame], logs: Mapping[Table, DataFrame], entry: DayEntry
) -> None:
    record_days(self.manifest, days, replace(entry, complete=False))
    self.save_manifest()
    for table, frame in daily.items():
        self.replace(table, frame, to_yyyymmdd(days.first), to_yyyymmdd(days.last))
    for table, frame in logs.items():
        self.append(table, frame)


def replace_days(
    self: Warehouse, days: Days, daily: Mapping[Table, DataFrame], logs: Mapping[Table, DataFrame], entry: DayEntry
) -> None:
    write_days(self, days, daily, logs, entry)
    record_days(self.manifest, days, entry)
    self.save_manifest()
