"""`uth erase`: removes people from everything that is stored."""

import logging
from collections.abc import Callable, Sequence
from functools import partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl import dossiers
from uth_idl.ids import erasure_digest
from uth_jobs.engine.frames import run_concurrently
from uth_jobs.transforms import placing
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.stores import all_stores_to_write
from uth_jobs.warehouse.tables import Table

log = logging.getLogger(__name__)


def _clear(warehouse: Warehouse, table: Table) -> None:
    """The rows are rewritten, which drops the erased. A DELETE would put its condition into Delta's log."""
    if not warehouse.has(table):  # a first write that was killed leaves files and no log
        return warehouse.files.delete(warehouse.path(table))
    erased = warehouse.erased_rows(table)
    if table.partition:
        first, last = erased.select(F.min(table.partition), F.max(table.partition)).collect()[0]
        if first is not None:
            warehouse.replace(
                table, warehouse.read(table).where(F.col(table.partition).between(first, last)), first, last
            )
    elif not erased.isEmpty():
        warehouse.overwrite(table, warehouse.read(table))
    warehouse.engine.tables.vacuum(warehouse.path(table), 0)


def _note_their_posts(warehouse: Warehouse) -> None:
    readers: dict[Table, Callable[[DataFrame], DataFrame]] = {
        tables.ACTIONS: placing.records_of_actions,
        tables.RECENT_ACTIONS: placing.records_of_actions,
        tables.DECISIONS: placing.records_of_decisions,
    }
    if records := [read(warehouse.erased_rows(table)) for table, read in readers.items() if warehouse.has(table)]:
        keys = reduce(DataFrame.union, records).select(F.col("key").alias("postKey"))
        warehouse.append(tables.ERASED_POSTS, keys.dropna().distinct())


def _their_checked_posts(warehouse: Warehouse) -> set[int]:
    """Those with a fact-check label, as far as the warehouse keeps the ids of posts."""
    ids = dict.fromkeys((tables.ACTIONS, tables.RECENT_ACTIONS, tables.DECISIONS), F.col("postId"))
    return {
        row[0]
        for table, post_id in (ids | {tables.POST_LABELS: F.explode("postIds")}).items()
        if warehouse.has(table)
        for row in warehouse.erased_rows(table).where(F.col("label").isin(*dossiers.LABELS)).select(post_id).collect()
    }


def erase(
    warehouse: Warehouse, user_ids: Sequence[int], erase_verdicts: Callable[[set[int]], object] | None = None
) -> None:
    """Safe to repeat. The manifest comes first, so that no run can bring the users back after a crash.

    `erase_verdicts` is given their fact-checked posts, while the tables still say whose those are.
    """
    if warehouse.storage.load() is None:
        warehouse.require_days()
    with (
        warehouse.writing(),
        all_stores_to_write(warehouse.location, warehouse.manifest, warehouse.settings.store) as stores,
        warehouse.engine.tables.free_to_vacuum(),
    ):
        warehouse.manifest.erased = sorted({*warehouse.manifest.erased, *map(erasure_digest, user_ids)})
        warehouse.save_manifest()
        for store in stores:
            store.note_erased(warehouse.manifest.erased)
            store.erase(user_ids)
        for user_id in warehouse.storage.suspensions() & set(user_ids):
            warehouse.storage.set_suspended(user_id, False)
        if erase_verdicts:
            erase_verdicts(_their_checked_posts(warehouse))
        log.info("rewriting the tables")
        _note_their_posts(warehouse)
        run_concurrently(partial(_clear, warehouse, table) for table in tables.PERSONAL)
