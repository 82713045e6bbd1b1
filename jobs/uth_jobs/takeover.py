"""`uth import daily`: takes over the daily rows that the original wrote."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.settings import InputSettings
from uth_idl.structs import inputs
from uth_jobs import sources, tables
from uth_jobs.accounting import Accounting, tally
from uth_jobs.daily import Plan, commit
from uth_jobs.fates import Fate, fate, is_counted
from uth_jobs.inputs import Dataset, Input, Inputs
from uth_jobs.inputs.layout import with_faults
from uth_jobs.schemas import select_as
from uth_jobs.tables import Table
from uth_jobs.times import date_of_yyyymmdd, yyyymmdd_within
from uth_jobs.warehouse import Warehouse


def _post_labels(frame: DataFrame, window: int) -> DataFrame:
    age = F.date_diff(date_of_yyyymmdd(F.col("asOfYyyymmdd")), date_of_yyyymmdd(F.col("authoredYyyymmdd")))
    checks = [
        (F.col("postObservationDays") != window, "postObservationDays", f"is not the warehouse's window, {window}"),
        (age < 0, "asOfYyyymmdd", "is before authoredYyyymmdd"),
    ]
    return with_faults(frame, checks).withColumns(
        {
            "source": sources.cleaned(F.col("source")),
            "removed": F.coalesce("removed", F.lit(0)),
            "observationAgeDays": F.coalesce("observationAgeDays", age),
            "isFinal": F.coalesce("isFinal", age >= window),
            "postObservationDays": F.lit(window),
        }
    )


def _datasets(window: int) -> dict[Table, Dataset]:
    return {
        tables.ELIGIBLE_POSTS: Dataset(tables.ELIGIBLE_POSTS.name, inputs.DailyEligiblePost),
        tables.POST_LABELS: Dataset(
            tables.POST_LABELS.name, inputs.DailyPostLabel, finish=lambda frame: _post_labels(frame, window)
        ),
        tables.ACCOUNT_LABELS: Dataset(tables.ACCOUNT_LABELS.name, inputs.DailyAccountLabel),
    }


def _plan(table: Table, found: Input, days: Days) -> Plan:
    assert table.partition
    judged = found.rows.withColumn("fate", fate({Fate.OUTSIDE_DAYS: ~yyyymmdd_within(F.col(table.partition), days)}))
    kept = select_as(judged.where(is_counted()), table.struct).distinct()
    return Plan([found], [tally(judged, found)], {table: kept})


def import_daily(warehouse: Warehouse, folder: str, days: Days) -> Accounting:
    """The days then count as run. A table whose dataset is absent keeps what it holds."""
    settings = InputSettings(max_reject_share=warehouse.settings.inputs.max_reject_share)
    with warehouse.writing(), Inputs(warehouse.spark, folder, settings) as source:
        window = warehouse.require_window()
        found = {
            table: source.read(dataset, days.reaching_back(window)) for table, dataset in _datasets(window).items()
        }
        if not any(dataset.root for dataset in found.values()):
            raise Refused(f"{folder} holds none of {', '.join(table.name for table in found)}")
        plans = [_plan(table, rows, days) for table, rows in found.items() if rows.root or not warehouse.has(table)]
        return commit(warehouse, "import", days, plans)
