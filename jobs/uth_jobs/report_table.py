"""`uth export --to-table`: every report of a month, rendered on the executors."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial

from pyspark.sql import Row
from pyspark.sql import functions as F

from uth_idl.days import Month
from uth_idl.errors import NoReport
from uth_idl.structs import COVERAGE_USER_ID, inputs, rows
from uth_jobs import tables
from uth_jobs.monthly import require_built
from uth_jobs.publish import stores_of
from uth_jobs.schemas import schema_of
from uth_jobs.serving_values import month_values
from uth_jobs.thrift_columns import encoded
from uth_jobs.warehouse import Warehouse
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings, StoredMonth


def _render(
    reporter: Reporter, month: Month, now: datetime, coverage: bytes, suspended: set[int], people: Iterable[Row]
) -> Iterator[tuple[int, int, str]]:
    for user_id, value, user in people:
        holdings = Holdings({month: StoredMonth(coverage, value)}, user, user_id in suspended)
        if text := reporter.answer(holdings, now, month).report_json:
            yield user_id, month.bucket, text


def write_reports(warehouse: Warehouse, month: Month, now: datetime) -> int:
    """Replaces the month in `reports`, from the month as it is built. Gives the number of reports."""
    warehouse.require_days()
    with warehouse.writing():
        require_built(warehouse, month)
        if not warehouse.manifest.is_final(month):
            raise NoReport(f"no report: {month} is not final yet")
        values = month_values(warehouse, month).select("userId", encoded(rows.UthUserMonthAggregate).alias("value"))
        users = warehouse.read(tables.USERS).select("userId", encoded(inputs.User).alias("user"))
        is_coverage = F.col("userId") == COVERAGE_USER_ID
        coverage = bytes(values.where(is_coverage).collect()[0].value)
        suspended = {user_id for store in stores_of(warehouse) for user_id in store.suspensions()}
        render = partial(_render, Reporter(warehouse.settings.report), month, now, coverage, suspended)
        people = values.where(~is_coverage).join(users, "userId", "full")
        reports = warehouse.spark.createDataFrame(people.rdd.mapPartitions(render), schema_of(tables.REPORTS.struct))
        warehouse.replace(tables.REPORTS, reports, month.bucket, month.bucket)
        return warehouse.read(tables.REPORTS).where(F.col("monthBucket") == month.bucket).count()
