"""`uth run`: the daily jobs, then each month that they affect, then one publish."""

from collections.abc import Callable

from uth_idl.days import Days, Month
from uth_jobs import lookups
from uth_jobs.accounting import Accounting
from uth_jobs.daily import run_daily
from uth_jobs.inputs import Inputs
from uth_jobs.monthly import run_monthly
from uth_jobs.publish import publish
from uth_jobs.warehouse import Warehouse


def run(
    warehouse: Warehouse, input_folder: str | None, days: Days, on_accounting: Callable[[Accounting], object]
) -> list[Month]:
    """Gives the months that it published."""
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, warehouse.settings.inputs) as inputs:
        found = lookups.read_checked(inputs)  # first, so that a bad row in them stops the run before any write
        on_accounting(run_daily(warehouse, input_folder, days))
        months = warehouse.manifest.months_affected(days)
        for month in months:
            # Running an old day again must not take a final month back, and so out of service.
            run_monthly(warehouse, month, max(days.last, warehouse.manifest.built_as_of(month) or days.last))
        publish(warehouse, months, found)
        if found:
            on_accounting(found.accounting)
        return months
