"""What a publish does for the suspensions."""

from uth_idl.settings import StoreSettings
from uth_jobs.warehouse import Warehouse
from uth_jobs.warehouse.stores import nearby_stores
from uth_reporting.store import Store


def share_suspensions(warehouse: Warehouse, store: Store) -> None:
    """Gives a store every suspension of the warehouse, and records those that only a store has."""
    recorded, held = warehouse.storage.suspensions(), store.suspensions()
    with nearby_stores(warehouse.location, StoreSettings()) as own:
        every = recorded.union(held, *(other.suspensions() for other in own))
    for user_id in every - recorded:
        warehouse.storage.set_suspended(user_id, True)
    for user_id in every - held:
        store.set_suspended(user_id, True)
