"""Whole runs and their parts, as they were called before there was a plan."""

from collections.abc import Callable
from datetime import date

from uth_idl.days import Days, Month
from uth_idl.settings import StoreSettings
from uth_jobs.commands.run import carry_out
from uth_jobs.planning.request import Request
from uth_jobs.planning.serving import ServingPlanner
from uth_jobs.planning.steps import Plan
from uth_jobs.released.manifest import as_format_2
from uth_jobs.released.schedule import StaleDays
from uth_jobs.running.publish import Review
from uth_jobs.running.runner import Runner
from uth_jobs.staging.accounting import Accounting
from uth_jobs.tables.daily import RECIPES
from uth_jobs.warehouse import Warehouse
from uth_jobs.warehouse.stores import what_is_served


def run(
    warehouse: Warehouse,
    input_folder: str | None,
    days: Days,
    on_accounting: Callable[[Accounting], object],
    *,
    allow_empty: bool = False,
    review: Review | None = None,
) -> list[Month]:
    request = Request.by_name(days)
    return carry_out(
        warehouse, input_folder, request, on_accounting, allow_empty=allow_empty, review=review
    ).published_months


def catch_up(
    warehouse: Warehouse,
    input_folder: str | None,
    first: date | None,
    last: date,
    on_accounting: Callable[[Accounting], object],
    *,
    allow_empty: bool = False,
    review: Review | None = None,
) -> list[Month]:
    request = Request(first, last)
    return carry_out(
        warehouse, input_folder, request, on_accounting, allow_empty=allow_empty, review=review
    ).published_months


def require_no_stale_days_after(warehouse: Warehouse, days: Days) -> None:
    if stale := [day for day in as_format_2(warehouse.manifest).stale_days() if day > days.last]:
        raise StaleDays(stale, to_run=Days(days.first, stale[-1]))


def refresh(warehouse: Warehouse) -> None:
    with warehouse.writing():
        served, plan = what_is_served(warehouse.location, warehouse.settings.store), Plan()
        ServingPlanner(warehouse.manifest, served, warehouse.settings, RECIPES, plan).add_standing()
        Runner(warehouse).carry_out(plan)


def served_months(warehouse: str, settings: StoreSettings) -> set[Month]:
    return set(what_is_served(warehouse, settings).months)
