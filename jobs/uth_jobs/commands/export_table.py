"""`uth export --to-table`: every report of a month, rendered on the executors."""

import logging
from datetime import datetime

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Month
from uth_idl.errors import NoReport, Refused
from uth_idl.structs import COVERAGE_USER_ID, inputs, rows
from uth_jobs.columns.schemas import select_as
from uth_jobs.engine import engine_of
from uth_jobs.running.month_values import write_rates_and_get_values
from uth_jobs.running.months import require_built
from uth_jobs.transforms import id_texts
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.stores import all_stores
from uth_reporting.serving import Reporter, has_text_ids
from uth_reporting.store import Holdings, StoredMonth

log = logging.getLogger(__name__)


def rendered(
    month_values: DataFrame, users: DataFrame, reporter: Reporter, month: Month, now: datetime, suspended: set[int]
) -> DataFrame:
    """A `UthReportRow` for each user who gets a report."""
    engine = engine_of(month_values.sparkSession)
    values = engine.encoded(month_values, rows.UthUserMonthAggregate)
    is_coverage = F.col("userId") == COVERAGE_USER_ID
    coverage = bytes(values.where(is_coverage).collect()[0].value)

    def render(user_id: int, value: bytes | None, user: bytes | None) -> str | None:
        holdings = Holdings({month: StoredMonth(coverage, value)}, user, user_id in suspended)
        return reporter.answer(holdings, now, month).report_json

    engine.ship_code()
    # Arrow would need pyarrow on the nodes. Were it deterministic, Spark would run it again for the filter.
    report = F.udf(render, "string", useArrow=False).asNondeterministic()
    people = values.where(~is_coverage).join(
        engine.encoded(users, inputs.User).withColumnRenamed("value", "user"), "userId", "full"
    )
    texts = people.select("userId", report("userId", "value", "user").alias("reportJson"))
    found = texts.where(F.isnotnull("reportJson"))
    if not has_text_ids(coverage):
        return select_as(found, rows.UthReportRow, monthBucket=month.bucket, userIdText=None)
    names = id_texts.of_users([users, id_texts.as_input(month_values)]).where(F.isnotnull("text"))
    named = found.join(names, "userId", "left")
    return select_as(named, rows.UthReportRow, monthBucket=month.bucket, userIdText=F.col("text"))


def write_reports(warehouse: Warehouse, month: Month, now: datetime) -> int:
    """Replaces the month in `reports`, from the month as it is built. Gives the number of reports."""
    warehouse.require_days()
    with warehouse.writing():
        require_built(warehouse, month)
        if not warehouse.manifest.is_final(month):
            raise NoReport(f"no report: {month} is not final yet")
        with all_stores(warehouse.location, warehouse.manifest, warehouse.settings.store) as stores:
            suspended = warehouse.storage.suspensions().union(*(store.suspensions() for store in stores))
            served = [found for store in stores for found in store.publications() if found.month == month]
        is_published = warehouse.manifest.is_published(month)
        if warehouse.manifest.is_withdrawn(month) or (is_published and any(found.is_rolled_back for found in served)):
            raise Refused(
                f"this build of {month} was withdrawn by a rollback; build the month again, "
                "or use `uth export` without --to-table for the version that is served"
            )
        if served and not is_published:
            log.warning("this build of %s is not published, so the table may differ from what is served", month)
        values, reporter = write_rates_and_get_values(warehouse, month), Reporter(warehouse.settings.report)
        reports = rendered(values, warehouse.read(tables.USERS), reporter, month, now, suspended)
        warehouse.replace(tables.REPORTS, reports, month.bucket, month.bucket)
        return warehouse.read(tables.REPORTS).where(F.col("monthBucket") == month.bucket).count()
