"""`uth monthly`, `uth publish` and `uth users`: single steps of a run, by name."""

from collections.abc import Callable, Sequence
from datetime import date

from uth_idl.days import Month, listed, require_begun, stretches
from uth_idl.errors import Refused
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.planning import planner
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import State
from uth_jobs.running import decisions
from uth_jobs.running.input_warnings import warn_of_near_misses
from uth_jobs.running.months import coverage_of, write_month
from uth_jobs.running.publish import Review, require_store
from uth_jobs.running.runner import Runner
from uth_jobs.running.survey import LOOKUPS, survey
from uth_jobs.staging.accounting import Accounting
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms.user_months import Coverage
from uth_jobs.warehouse import Warehouse
from uth_jobs.warehouse.stores import what_is_served


def run_monthly(warehouse: Warehouse, month: Month, as_of: date) -> Coverage:
    require_begun(as_of)
    with warehouse.writing():
        warehouse.require_window()
        needed, freshness = coverage_of(warehouse, month, as_of).days_needed, Freshness(warehouse.manifest)
        if stale := [day for day in freshness.stale_among(freshness.count_intervals(), State.WHOLE) if day in needed]:
            raise Refused(
                f"{month} needs days whose input has changed since they ran: {listed(stretches(stale))}; "
                f"`uth run --catch-up --from {stale[0]}` takes it in"
            )
        return write_month(warehouse, month, as_of)


def publish_months(
    warehouse: Warehouse,
    months: Sequence[Month],
    input_folder: str | None,
    review: Review,
    on_accounting: Callable[[Accounting], object] = lambda accounting: None,
) -> None:
    """With the input's `users`, and then the standing. With no month, `users` alone."""
    settings = warehouse.settings
    warehouse.require_days()
    require_store(warehouse)
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        warehouse.require_kind_of_ids()
        warn_of_near_misses(inputs, [datasets.BY_NAME[name] for name in LOOKUPS])
        survey(warehouse.manifest, inputs, LOOKUPS)
        if not (months or warehouse.manifest.feeds[datasets.USERS.name].has_rows):
            raise Refused("the dataset users is missing or empty: give an --input that holds it, or set [inputs] users")
        served = None if review.dry_run or not months else what_is_served(warehouse.location, settings.store)
        plan = planner.plan_publish(warehouse.manifest, served, months, settings, RECIPES)
        Runner(warehouse, inputs, review=review, on_accounting=on_accounting).carry_out(plan)


def publish_only_standing(warehouse: Warehouse, input_folder: str | None, review: Review) -> date:
    """Gives the day as of which it is. Without a folder, `users` is looked for where a run last saw it."""
    settings = warehouse.settings
    require_store(warehouse)
    with warehouse.writing():
        warehouse.require_window()
        as_of, manifest = decisions.require_known(warehouse), warehouse.manifest
        remembered = (
            manifest.users_folder if manifest.users_folder and warehouse.files.find(manifest.users_folder) else None
        )
        with Inputs(warehouse.spark, input_folder or remembered, settings.inputs) as inputs:
            survey(manifest, inputs, LOOKUPS)
            served = what_is_served(warehouse.location, settings.store)
            plan = planner.plan_standing(manifest, served, settings, RECIPES, accept=review.accept)
            Runner(warehouse, inputs, review=review).carry_out(plan)
        return as_of
