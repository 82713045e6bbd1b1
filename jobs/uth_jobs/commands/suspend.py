"""`uth suspend`. The warehouse records each suspension, so that it outlives any store."""

from enum import Enum, auto

from uth_idl.settings import StoreSettings
from uth_jobs.warehouse.manifest_storage import ManifestStorage
from uth_jobs.warehouse.stores import all_stores, nearby_stores
from uth_reporting.serving import is_suspended


class Lift(Enum):
    LIFTED = auto()
    WAS_NOT_SUSPENDED = auto()
    STILL_SUSPENDED_BY_USERS = auto()


def suspend_nearby(warehouse: str, settings: StoreSettings, user_id: int) -> bool:
    """In the stores that need no manifest to be found. Gives whether there was one."""
    with nearby_stores(warehouse, settings) as found:
        for store in found:
            store.set_suspended(user_id, True)
        return bool(found)


def suspend(warehouse: str, storage: ManifestStorage, settings: StoreSettings, user_id: int) -> None:
    # Recorded before the stores are looked up: a first publish to another store does the two in the other order.
    storage.set_suspended(user_id, True)
    with all_stores(warehouse, storage.load(), settings) as found:
        for store in found:
            store.set_suspended(user_id, True)


def lift(warehouse: str, storage: ManifestStorage | None, settings: StoreSettings, user_id: int) -> Lift:
    with all_stores(warehouse, storage.load() if storage else None, settings) as found:
        was_set = any(store.read(user_id).suspended for store in found)
        for store in found:
            store.set_suspended(user_id, False)
        if storage and user_id in storage.suspensions():
            was_set = True
            storage.set_suspended(user_id, False)
        if any(is_suspended(store.read(user_id)) for store in found):
            return Lift.STILL_SUSPENDED_BY_USERS
    return Lift.LIFTED if was_set else Lift.WAS_NOT_SUSPENDED
