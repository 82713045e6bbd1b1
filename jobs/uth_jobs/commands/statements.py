"""`uth statements`: a statement of reasons for each decision of some days."""

from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from operator import and_
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, parse_day, today
from uth_idl.decisions import LeftOut
from uth_jobs.inputs import Inputs
from uth_jobs.planning import left_out
from uth_jobs.running import decisions
from uth_jobs.staging.causes import read_causes
from uth_jobs.transforms.decision_totals import as_decided, one_by_one
from uth_jobs.warehouse import Warehouse, tables
from uth_reporting.statements.batches import Written, write_batches
from uth_reporting.statements.drafting import Decided, Drafter


def _in_order(found: DataFrame, created: str = "postCreatedMs") -> Iterator[Decided]:
    return (Decided(*row) for row in found.orderBy("startedMs").select(*as_decided(created)).toLocalIterator())


def write_statements(
    warehouse: Warehouse, days: Days, folder: Path, drafter: Drafter, input_folder: str | None = None
) -> Written:
    """This process holds the decisions of one day at a time."""
    with Inputs(warehouse.spark, input_folder, warehouse.settings.inputs) as inputs:
        drafter.measures.causes = read_causes(inputs)
    drafter.has_users = warehouse.has(tables.USERS)
    accounts = warehouse.read(tables.USERS).select("userId", "createdAtMsec")
    created = F.when(F.isnull("postId"), F.col("createdAtMsec")).otherwise(F.col("postCreatedMs"))
    with decisions.started_in(warehouse, days) as (found, as_of):
        dated = found.join(accounts, "userId", "left").withColumn("createdMs", created)
        unplaced = left_out.of_days(warehouse.manifest.left_out.get(LeftOut.UNPLACED, {}), days)
        by_day = {parse_day(day): count for day, count in unplaced.items()}
        known = Days(days.first, min(days.last, as_of))
        return write_batches(folder, known, _in_order(dated, "createdMs"), drafter, by_day)


def find_statement(warehouse: Warehouse, puid: str, drafter: Drafter, days: Days | None) -> dict[str, Any] | None:
    """Its decision as `one_by_one` gives it. Without `days`, every decision is tried."""
    days = days or Days(warehouse.manifest.actions_expired_through() + timedelta(1), today())
    with decisions.started_in(warehouse, days) as (found, _):
        for decided in _in_order(found):
            if drafter.puid(decided) == puid:
                is_it = [column.eqNullSafe(F.lit(value)) for column, value in zip(as_decided(), decided, strict=True)]
                return one_by_one(found.where(reduce(and_, is_it))).collect()[0].asDict()
    return None
