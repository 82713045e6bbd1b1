"""Loads months, and `users`, into the serving store."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from pyspark.sql import DataFrame, Row

from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.places import local_path
from uth_idl.settings import StoreSettings
from uth_idl.structs import Struct, rows
from uth_jobs import tables
from uth_jobs.lookups import Lookups
from uth_jobs.monthly import require_built
from uth_jobs.serving_values import month_values
from uth_jobs.thrift_columns import encoded
from uth_jobs.warehouse import Warehouse, together
from uth_reporting.store import USERS, NothingPublished, Store, open_store

log = logging.getLogger(__name__)


def _load_partition(warehouse: str, settings: StoreSettings, version: int, values: Iterable[Row]) -> None:
    with open_store(warehouse, settings) as store:
        store.load(version, ((row[0], row[1]) for row in values))


def _load(warehouse: Warehouse, store: Store, version: int, frame: DataFrame, struct: Struct) -> None:
    values = frame.select("userId", encoded(struct).alias("value"))
    if store.is_remote:
        values.foreachPartition(partial(_load_partition, warehouse.location, warehouse.settings.store, version))
    else:  # the driver holds two partitions at a time
        with warehouse.configured("spark.sql.files.maxPartitionBytes", "8m"):
            store.load(version, ((row[0], row[1]) for row in values.toLocalIterator(prefetchPartitions=True)))


def stores_of(warehouse: Warehouse) -> Iterator[Store]:
    """The stores that may serve this warehouse's months. Refuses settings that do not lead to the one last used."""
    last, settings = warehouse.manifest.store, warehouse.settings.store
    if last:
        with open_store(warehouse.location, settings) if settings.url else nullcontext() as store:
            if store is None or store.name != last:
                raise Refused(
                    f"{warehouse.location} was published to {last}; give the --config whose [store] url is that"
                )
            yield store
    if local_path(warehouse.location):
        with suppress(NothingPublished), open_store(warehouse.location, StoreSettings()) as store:
            yield store


def publish(warehouse: Warehouse, months: Sequence[Month], lookups: Lookups | None = None) -> None:
    """Serve the months, and the users if they are given, all from one moment on."""
    warehouse.require_days()
    with warehouse.writing(), open_store(warehouse.location, warehouse.settings.store, create=True) as store:
        for month in months:
            require_built(warehouse, month)
        log.info("publishing %s", ", ".join(map(str, months)) or "users")
        warehouse.manifest.store = store.name if warehouse.settings.store.url else None
        warehouse.save_manifest()
        if lookups:
            together(
                [partial(warehouse.overwrite, table, frame) for table, frame in lookups.tables.items()]
                + [partial(warehouse.append, *pair) for pair in lookups.accounting.frames(warehouse.spark).items()]
            )
        loads = {month.bucket: (month_values(warehouse, month), rows.UthUserMonthAggregate) for month in months}
        if not warehouse.has(tables.USERS):
            if warehouse.settings.report.min_account_age_days:
                log.warning("there is no `users` dataset, so nobody passes the check of account age")
        elif (lookups and tables.USERS in lookups.tables) or not store.has_users():
            loads[USERS] = warehouse.read(tables.USERS), tables.USERS.struct
        with store.publishing(list(loads)) as versions:
            for bucket, version in versions.items():
                _load(warehouse, store, version, *loads[bucket])
