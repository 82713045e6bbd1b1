"""Loads months, and `users`, into the serving store."""

import logging
from collections.abc import Sequence
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.structs import Struct, rows
from uth_jobs import tables
from uth_jobs.thrift_columns import encoded
from uth_jobs.users import CheckedUsers
from uth_jobs.warehouse import Warehouse, together
from uth_reporting.store import USERS, Store, open_store

log = logging.getLogger(__name__)


def month_rows(warehouse: Warehouse, month: Month) -> DataFrame:
    if warehouse.manifest.built_as_of(month) is None:
        raise Refused(f"{month} has not been built in {warehouse.location}; run `uth monthly` first")
    return warehouse.read(tables.USER_MONTHS).where(F.col("monthBucket") == month.bucket)


def _load(store: Store, version: int, frame: DataFrame, struct: Struct) -> None:
    values = frame.select("userId", encoded(struct).alias("value"))
    store.load(version, ((row[0], row[1]) for row in values.toLocalIterator(prefetchPartitions=True)))


def publish(warehouse: Warehouse, months: Sequence[Month], users: CheckedUsers | None = None) -> None:
    """Serve the months, and the users if they are given, all from one moment on."""
    warehouse.require_days()
    with warehouse.writing(), open_store(warehouse.location, warehouse.settings.store, create=True) as store:
        loads = {month.bucket: (month_rows(warehouse, month), rows.UthUserMonthAggregate) for month in months}
        if users:
            logs = users.accounting.frames(warehouse.spark)
            together(
                [partial(warehouse.overwrite, tables.USERS, users.rows)]
                + [partial(warehouse.append, table, frame) for table, frame in logs.items()]
            )
        if not warehouse.has(tables.USERS):
            if warehouse.settings.report.min_account_age_days:
                log.warning("there is no `users` dataset, so nobody passes the check of account age")
        elif users or not store.has_users():
            loads[USERS] = warehouse.read(tables.USERS), tables.USERS.struct
        log.info("publishing %s", ", ".join(map(str, months)) or "users")
        with store.publishing(list(loads)) as versions:
            for bucket, version in versions.items():
                _load(store, version, *loads[bucket])
