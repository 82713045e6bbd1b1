"""One round of `uth refresh`: takes in the actions up to this moment. The section `decisions` must be on."""

from uth_idl.days import from_ms, now_ms
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_jobs.commands.run import folder_on_this_machine
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.folder import InputFolder
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.planner import plan_refresh
from uth_jobs.planning.reach import reaches
from uth_jobs.planning.request import Request
from uth_jobs.planning.steps import Plan, PublishStanding
from uth_jobs.running import deleting, standing
from uth_jobs.running.publish import Review, require_store
from uth_jobs.running.runner import Runner, conclude
from uth_jobs.running.survey import LOOKUPS, NeedsEngine, survey
from uth_jobs.tables.daily import RECIPES
from uth_jobs.warehouse import Warehouse, stores
from uth_jobs.warehouse.manifest_storage import ManifestStorage


def _require_feeds(manifest: Manifest, folder: InputFolder) -> None:
    """An input that is away must not pass for one in which nothing has happened."""
    for dataset in datasets.ALL:
        if (feed := manifest.feeds.get(dataset.name)) and feed.has_rows and not folder.has_data(dataset):
            raise Refused(
                f"the dataset {dataset.name} had rows, and now has no data file; if it is gone for good, "
                "run `uth run --catch-up`. Nothing was written"
            )


def _planned(manifest: Manifest, folder: InputFolder, location: str, until_ms: int, settings: Settings) -> Plan:
    """The manifest is changed, and not saved."""
    if not manifest.day_runs:
        raise Refused(f"no day has run in {location}; begin with `uth run --catch-up --from DAY`")
    manifest.require_window(settings, location)
    _require_feeds(manifest, folder)
    request = Request(None, from_ms(until_ms).date())
    wanted = reaches(manifest, request, settings, RECIPES) | LOOKUPS
    # A live database's posts are left to the catch-up, and its other large tables wait until an action is new.
    large = [datasets.POSTS.name, *([] if isinstance(folder, Inputs) else LOOKUPS)]
    live = {name for name in large if settings.inputs.is_in_a_database(name)}
    wanted = {name: one for name, one in wanted.items() if name not in live}
    survey(manifest, folder, wanted, request.horizon(settings))
    return plan_refresh(manifest, stores.what_is_served(location, settings.store), until_ms, settings, RECIPES)


def refresh_from_files(storage: ManifestStorage, location: str, input_folder: str | None, settings: Settings) -> bool:
    """Gives whether the input's files alone showed that there is nothing to take in. It starts no engine."""
    storage.is_brief = True
    with storage.locked():  # also where an engine will be needed, so that none is started only to wait
        until_ms, manifest, folder = now_ms(), storage.load(), folder_on_this_machine(input_folder, settings)
        if manifest is None or folder is None:
            return False
        try:
            with folder:
                plan = _planned(manifest, folder, location, until_ms, settings)
        except NeedsEngine:
            return False
        if plan.steps or not standing.move_on(storage, manifest, location, until_ms, settings):
            return False
    conclude(plan)
    return True


def refresh(warehouse: Warehouse, input_folder: str | None, review: Review) -> None:
    settings, location = warehouse.settings, warehouse.location
    require_store(warehouse)
    warehouse.storage.is_brief = True
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        manifest, until_ms = warehouse.manifest, now_ms()
        plan = _planned(manifest, inputs, location, until_ms, settings)
        if not plan.steps and not standing.move_on(warehouse.storage, manifest, location, until_ms, settings):
            plan.steps.append(PublishStanding(reason="the store has another standing"))
        Runner(warehouse, inputs, allow_empty=True, review=review).carry_out(plan)
        deleting.drop_replaced_files(warehouse)
