"""Moves encoded rows from Spark into a staged version of a serving store."""

from collections.abc import Iterable
from functools import partial

from pyspark.sql import DataFrame, Row

from uth_idl.settings import StoreSettings
from uth_idl.structs import Struct
from uth_jobs.warehouse import Warehouse
from uth_reporting.store import Store, open_store


def _load_partition(warehouse: str, settings: StoreSettings, version: int, values: Iterable[Row]) -> None:
    with open_store(warehouse, settings) as store:
        store.load(version, ((row[0], row[1]) for row in values))


def load(warehouse: Warehouse, store: Store, version: int, frame: DataFrame, struct: Struct) -> None:
    engine, settings = warehouse.engine, warehouse.settings.store
    if store.is_remote and not engine.runs_in_this_process:
        engine.ship_code()
        # Each task opens one connection. The shuffle lets the encoding before it use every core.
        tasks = engine.encoded(frame, struct).repartition(settings.max_connections)
        tasks.foreachPartition(partial(_load_partition, warehouse.location, settings, version))
    else:
        store.load(version, engine.encoded_pairs(frame, struct))
