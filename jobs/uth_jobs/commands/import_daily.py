"""`uth import daily`: takes over the daily rows that the original wrote."""

import logging
from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import Days, require_begun
from uth_idl.errors import Refused
from uth_idl.settings import InputSettings
from uth_idl.structs import inputs
from uth_jobs.columns import sources
from uth_jobs.columns.fates import Fate, fate, is_counted
from uth_jobs.columns.faults import with_more_faults
from uth_jobs.columns.schemas import select_or_null
from uth_jobs.columns.times import date_of_yyyymmdd, yyyymmdd_within
from uth_jobs.inputs import Dataset, Input, Inputs
from uth_jobs.running.days import write_imported_days
from uth_jobs.running.input_warnings import warn_of_days, warn_of_near_misses
from uth_jobs.staging.accounting import Accounting, tally
from uth_jobs.transforms.tallies import accounts_by_label, label_counts
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.tables import Table

log = logging.getLogger(__name__)


def _post_labels(frame: DataFrame, window: int) -> DataFrame:
    age = F.date_diff(date_of_yyyymmdd(F.col("asOfYyyymmdd")), date_of_yyyymmdd(F.col("authoredYyyymmdd")))
    checks = [
        (F.col("postObservationDays") != window, "postObservationDays", f"is not the warehouse's window, {window}"),
        (age < 0, "asOfYyyymmdd", "is before authoredYyyymmdd"),
    ]
    return with_more_faults(frame, checks).withColumns(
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


def _label_counts(frames: Mapping[Table, DataFrame]) -> dict[str, DataFrame]:
    counts = {}
    if (posts := frames.get(tables.POST_LABELS)) is not None:
        counts[POST] = label_counts(posts.where("isFinal"), POST, F.col("asOfYyyymmdd"), F.col("carried"))
    if (accounts := frames.get(tables.ACCOUNT_LABELS)) is not None:
        counts[ACCOUNT] = accounts_by_label(accounts)
    return counts


def _write(warehouse: Warehouse, found: Mapping[Table, Input], days: Days) -> Accounting:
    fates = {
        table: rows.rows.withColumn(
            "fate", fate({Fate.OUTSIDE_DAYS: ~yyyymmdd_within(F.col(str(table.partition)), days)})
        )
        for table, rows in found.items()
    }
    accounting, share = Accounting("import", days), warehouse.settings.inputs.max_reject_share
    frames = {table: select_or_null(rows.where(is_counted()), table.struct).distinct() for table, rows in fates.items()}
    by_fate, by_label = [tally(fates[table], rows) for table, rows in found.items()], _label_counts(frames)
    accounting.settle([*by_fate, *by_label.values()], found.values(), share)
    write_imported_days(warehouse, days, frames, by_label, accounting)
    return accounting


def import_daily(warehouse: Warehouse, folder: str, days: Days, *, allow_empty: bool = False) -> Accounting:
    """The days then count as run. A table whose dataset is absent keeps what it holds."""
    settings = InputSettings(max_reject_share=warehouse.settings.inputs.max_reject_share)
    require_begun(days.last)
    if warehouse.settings.inputs.text_ids:
        raise Refused("the original's daily rows have numbers as ids, so they do not go with [inputs] text_ids")
    with warehouse.writing(), Inputs(warehouse.spark, folder, settings) as source:
        window = warehouse.require_window()
        found = {
            table: source.read(dataset, days.reaching_back(window)) for table, dataset in _datasets(window).items()
        }
        warn_of_near_misses(source, [rows.dataset for rows in found.values()])
        if not any(dataset.root for dataset in found.values()):
            raise Refused(f"{folder} holds none of {', '.join(table.name for table in found)}")
        for rows in found.values():
            source.require_data(rows.dataset, allow_empty=allow_empty)
            if not rows.root:
                log.warning("%s has no %s, so that table gets no row for these days", folder, rows.dataset.name)
        warn_of_days(warehouse.manifest, days)
        return _write(
            warehouse, {table: rows for table, rows in found.items() if rows.root or not warehouse.has(table)}, days
        )
