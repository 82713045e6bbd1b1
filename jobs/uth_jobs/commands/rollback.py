"""`uth publish --rollback`."""

import logging

from uth_idl import codec
from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.places import local_path
from uth_idl.settings import StoreSettings
from uth_idl.structs import rows
from uth_jobs.planning.manifest import Manifest
from uth_jobs.running.records import note_withdrawn
from uth_jobs.warehouse import stores, tables
from uth_jobs.warehouse.manifest_storage import LocalStorage
from uth_reporting.month_choice import is_final
from uth_reporting.store import Store, open_store

log = logging.getLogger(__name__)


def _objection(store: Store, warehouse: str, month: Month) -> str | None:
    manifest = Manifest.of_local(warehouse)
    if manifest and not stores.is_last_published_to(store, warehouse, manifest):
        last = manifest.store or "the store in the warehouse"
        return f"the last publish went to {last}, and these settings lead to {store.name}"
    for found in store.publications():
        if found.month == month and found.previous_coverage:
            served, previous = (
                codec.decode(rows.UthUserMonthAggregate, value) for value in (found.coverage, found.previous_coverage)
            )
            if is_final(served) and not is_final(previous):
                return f"the previous version of {month} is not final, so nobody would get a report for that month"
    return None


def roll_back(warehouse: str, settings: StoreSettings, month: Month, *, accept: bool = False) -> bool:
    """Gives whether that took a standing out of service, as it does any: that would still show the withdrawn labels."""
    with open_store(warehouse, settings) as store, store.exclusive():
        if not accept and (objection := _objection(store, warehouse, month)):
            raise Refused(f"{objection}; if you mean that, add --accept")
        had_standing = store.roll_back(month)
    folder = local_path(warehouse)
    if folder and folder.is_dir():
        note_withdrawn(LocalStorage(folder), month)
    if folder and (folder / tables.REPORTS.name).exists():
        log.warning("the table %s is a copy, which a rollback does not reach", tables.REPORTS.name)
    return had_standing
