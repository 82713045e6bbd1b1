"""`uth run`, `uth daily` and `uth plan`: survey the input, plan, and carry the plan out."""

from collections.abc import Callable
from typing import NamedTuple

from uth_idl.days import Days, require_begun, stretches
from uth_idl.places import local_path
from uth_idl.settings import Settings
from uth_jobs.engine.files import LocalFolders
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.folder import InputFolder
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.planner import plan_run
from uth_jobs.planning.reach import reaches
from uth_jobs.planning.request import Request, Served
from uth_jobs.planning.steps import Plan
from uth_jobs.running import input_warnings
from uth_jobs.running.publish import Review, require_store
from uth_jobs.running.runner import Runner
from uth_jobs.running.survey import LOOKUPS, NeedsEngine, survey
from uth_jobs.staging.accounting import Accounting
from uth_jobs.tables.daily import RECIPES
from uth_jobs.warehouse import Warehouse
from uth_jobs.warehouse.stores import what_is_served


class _Planned(NamedTuple):
    plan: Plan
    is_input_other: bool
    """Whether the survey has found something to remember, though it may call for no step."""


def _planned(
    manifest: Manifest,
    folder: InputFolder,
    served: Served | None,
    request: Request,
    settings: Settings,
    allow_empty: bool,
) -> _Planned:
    """Without `served`, of the daily tables alone. The manifest is changed, and not saved."""
    require_begun(request.last)
    reach = reaches(manifest, request, settings, RECIPES) | (LOOKUPS if served else {})
    for required in datasets.REQUIRED:
        folder.require_data(required, allow_empty=allow_empty)
    is_other = survey(manifest, folder, reach, request.horizon(settings), accepting=request.rerun(manifest))
    return _Planned(plan_run(manifest, served, request, settings, RECIPES), is_other)


def folder_on_this_machine(input_folder: str | None, settings: Settings) -> InputFolder | None:
    """None if any dataset lies elsewhere."""
    places = [input_folder, *(part.path for part in settings.inputs.every_part)]
    is_here = all(map(local_path, filter(None, places)))
    return InputFolder(LocalFolders(), input_folder, settings.inputs) if is_here else None


def plan_from_files(
    location: str, input_folder: str | None, request: Request, settings: Settings, *, allow_empty: bool = False
) -> Plan | None:
    """The plan, if the input's files on this machine are as they were last surveyed. It starts no engine."""
    manifest, folder = Manifest.of_local(location), folder_on_this_machine(input_folder, settings)
    if manifest is None or folder is None:
        return None
    manifest.require_window(settings, location)
    served = what_is_served(location, settings.store)
    try:
        with folder:
            found = _planned(manifest, folder, served, request, settings, allow_empty)
    except NeedsEngine:
        return None
    return None if found.is_input_other else found.plan


def plan_with_engine(
    warehouse: Warehouse, input_folder: str | None, request: Request, *, allow_empty: bool = False
) -> Plan:
    settings = warehouse.settings
    warehouse.require_window()
    with Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        served = what_is_served(warehouse.location, settings.store)
        return _planned(warehouse.manifest, inputs, served, request, settings, allow_empty).plan


def carry_out(
    warehouse: Warehouse,
    input_folder: str | None,
    request: Request,
    on_accounting: Callable[[Accounting], object],
    *,
    allow_empty: bool = False,
    review: Review | None = None,
    publishes: bool = True,
) -> Plan:
    settings = warehouse.settings
    if publishes:
        require_store(warehouse)
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        warehouse.require_window()
        served = what_is_served(warehouse.location, settings.store) if publishes else None
        found = _planned(warehouse.manifest, inputs, served, request, settings, allow_empty)
        input_warnings.warn_of_near_misses(inputs)
        for days in stretches(request.days_to_run(warehouse.manifest)):
            input_warnings.warn_of_days(warehouse.manifest, days)
        runner = Runner(warehouse, inputs, allow_empty, review or Review(), on_accounting)
        runner.carry_out(found.plan, is_input_other=found.is_input_other)
        return found.plan


def run_daily(warehouse: Warehouse, input_folder: str | None, days: Days, *, allow_empty: bool = False) -> Accounting:
    """The daily tables alone. Gives the accounting of the step that has the first of the days."""
    found: list[Accounting] = []
    carry_out(warehouse, input_folder, Request.by_name(days), found.append, allow_empty=allow_empty, publishes=False)
    return next(one for one in found if one.days and days.first in one.days)
