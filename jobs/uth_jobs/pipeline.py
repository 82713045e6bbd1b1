"""`uth run`: the daily jobs, then each month that they affect, then one publish."""

import logging
from collections.abc import Callable

from uth_idl.days import Days, Month
from uth_jobs import lookups
from uth_jobs.accounting import Accounting
from uth_jobs.daily import run_daily
from uth_jobs.inputs import Inputs
from uth_jobs.monthly import run_monthly
from uth_jobs.publish import publish
from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)


def run(
    warehouse: Warehouse, input_folder: str | None, days: Days, on_accounting: Callable[[Accounting], object]
) -> list[Month]:
    """Gives the months that it published."""
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, warehouse.settings.inputs) as inputs:
        found = lookups.read_checked(inputs)  # first, so that a bad row in them stops the run before any write
        on_accounting(run_daily(warehouse, input_folder, days))
        affected = warehouse.manifest.months_affected(days)
        months = [month for month in affected if not warehouse.manifest.has_expired(month)]
        for month in sorted(set(affected) - set(months)):
            log.warning("%s stays as it is, since retention has deleted daily rows that it needs", month)
        for month in months:
            # Running an old day again must not take a final month back, and so out of service.
            run_monthly(warehouse, month, max(days.last, warehouse.manifest.built_as_of(month) or days.last))
        publish(warehouse, months, found)
        if found:
            on_accounting(found.accounting)
        return months
