"""`uth summary`: a month's totals for the whole platform."""

import logging
from typing import Any

from pyspark.sql import functions as F

from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.sources import reported
from uth_jobs.columns.fates import is_counted
from uth_jobs.columns.times import ms_within
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.running.months import coverage_of, month_rows, require_built
from uth_jobs.staging import reading
from uth_jobs.transforms.month_totals import median_delays, totals
from uth_jobs.warehouse import Warehouse
from uth_reporting.percentages import percentage

log = logging.getLogger(__name__)

COLUMNS = ("label", "source", "accounts", "posts", "removed", "removalRate", "medianDelaySeconds")


def _delays(warehouse: Warehouse, month: Month, folder: str | None) -> dict[tuple[str, str | None], float]:
    coverage, settings = coverage_of(warehouse, month, require_built(warehouse, month)), warehouse.settings
    days, seen = coverage.days_needed, coverage.days_needed.reaching_back(warehouse.require_window())
    with Inputs(
        warehouse.spark, folder or warehouse.manifest.day_runs[str(days.last)].folder, settings.inputs
    ) as inputs:
        actions, posts = reading.post_actions(inputs, seen, settings), inputs.read(datasets.POSTS, seen)
        placed = reading.placed_on(actions, posts.valid, reading.earlier_versions(inputs, posts, seen), days, settings)
        in_month = ms_within(F.col("createdMs"), coverage.days)
        found = median_delays(warehouse.without_erased(placed.where(is_counted() & in_month))).collect()
    return {(row.label, row.source): row.seconds for row in found}


def summary(warehouse: Warehouse, month: Month, input_folder: str | None) -> list[dict[str, Any]]:
    """A row of COLUMNS for each stored post label and source. No table holds times, so the delays read the input."""
    found = totals(month_rows(warehouse, month)).collect()
    try:
        delays = _delays(warehouse, month, input_folder)
    except Refused as error:
        if input_folder:
            raise
        log.warning("the delays are left out: %s", error)
        delays = {}
    values = [
        (
            row.label,
            reported(row.source),
            row.accounts,
            row.posts,
            row.removed,
            percentage(row.removed, row.posts),
            delay,
        )
        for row in found
        for delay in [delays.get((row.label, row.source))]
    ]
    return [dict(zip(COLUMNS, row, strict=True)) for row in sorted(values)]
