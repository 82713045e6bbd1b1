"""Loads months, and `users`, into the serving store."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from pyspark.sql import DataFrame

from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.structs import rows
from uth_jobs.engine.frames import run_concurrently
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.serving import lookup_shape, publish_shape
from uth_jobs.running.month_values import MonthParts, marked_rows, month_parts, newest_rows, write_peer_rates
from uth_jobs.running.months import month_rows, require_built
from uth_jobs.running.records import new_build
from uth_jobs.running.store_loading import load
from uth_jobs.running.suspensions import share_suspensions
from uth_jobs.staging.text_ids import require_distinct_users
from uth_jobs.staging.user_datasets import UserDatasets
from uth_jobs.transforms import id_texts, month_totals
from uth_jobs.warehouse import Warehouse, stores, tables
from uth_jobs.warehouse.tables import Table
from uth_reporting.changes import Changes, Comparison, Staged, Tally, UsersChange, first_change, totals
from uth_reporting.serving import Reporter
from uth_reporting.store import NothingPublished, Slot, Store, is_postgres, open_store, sqlite_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    """What happens between loading a version and serving it."""

    on_changes: Callable[[Changes], object] = lambda changes: None
    dry_run: bool = False
    accept: bool = False


def stores_of(warehouse: Warehouse) -> Iterator[Store]:
    """The stores that may serve this warehouse's months. Refuses if one cannot be reached."""
    with stores.all_stores(warehouse.location, warehouse.manifest, warehouse.settings.store) as found:
        yield from found


def require_store(warehouse: Warehouse) -> None:
    """Refuses settings with which no publish could last. Call it before the jobs, which take long."""
    if not is_postgres(warehouse.settings.store.url):
        sqlite_file(warehouse.location, warehouse.settings.store)
        if not warehouse.engine.has_lasting_disk:
            raise Refused(
                "in cluster deploy mode a SQLite store would vanish with the driver; "
                "set [store] url to a postgresql:// URL, or use client mode"
            )


class _Publish:
    def __init__(self, warehouse: Warehouse, months: Sequence[Month], datasets: UserDatasets | None) -> None:
        self.warehouse, self.datasets, self.now = warehouse, datasets, datetime.now(UTC)
        self.reporter = Reporter(warehouse.settings.report)
        self.new: Mapping[Table, DataFrame] = datasets.tables if datasets else {}
        self.users = newest_rows(warehouse, tables.USERS, self.new)
        self.has_users = tables.USERS in self.new or warehouse.has(tables.USERS)
        if not self.has_users and warehouse.settings.report.min_account_age_days:
            log.warning("there is no `users` dataset, so nobody passes the check of account age")
        self.months = months
        self.parts: dict[Month, MonthParts] = {}

    def _staged(self, month: Month) -> Staged:
        if not self.warehouse.manifest.is_final(month):
            return Staged(False, 0, Counter())
        built = month_rows(self.warehouse, month)
        if self.warehouse.manifest.text_ids:
            require_distinct_users(id_texts.of_users([self.users, id_texts.as_input(built)]))
        tallies = (Tally(*row) for row in month_totals.tallies(built).collect())
        marked = marked_rows(self.warehouse, month, self.new)
        with_report = month_totals.users_with_a_report(marked, self.users, self.now, self.reporter.settings)
        return Staged(True, with_report.count(), totals(tallies, self.reporter.catalog))

    def _all_staged(self) -> dict[Month, Staged]:
        return {month: self._staged(month) for month in self.months}

    def changes_to_no_store(self) -> Changes:
        users = UsersChange(0, self.users.count(), 0) if self.has_users else None
        return Changes([first_change(*pair) for pair in self._all_staged().items()], users)

    def slots(self, store: Store) -> list[Slot]:
        loads_users = tables.USERS in self.new or (self.has_users and not store.has_users())
        return [Slot.reports(month) for month in self.months] + ([Slot.users()] if loads_users else [])

    def _load(self, store: Store, versions: dict[Slot, int]) -> None:
        for month in self.months:
            self.parts[month] = month_parts(self.warehouse, month, self.new)
            version = versions[Slot.reports(month)]
            load(self.warehouse, store, version, self.parts[month].values, rows.UthUserMonthAggregate)
        if Slot.users() in versions:
            in_order = self.users.sortWithinPartitions("userId")  # so that a transaction touches few pages of the index
            load(self.warehouse, store, versions[Slot.users()], in_order, tables.USERS.struct)

    def load_and_compare(self, store: Store, versions: dict[Slot, int]) -> Changes:
        with ThreadPoolExecutor(1) as pool:  # a load keeps only one core busy
            staged = pool.submit(self._all_staged)
            self._load(store, versions)
        comparison = Comparison(store, versions, self.reporter, self.now)
        return Changes([comparison.month(*pair) for pair in staged.result().items()], comparison.users())

    def serve(self, store: Store, versions: dict[Slot, int]) -> None:
        warehouse, manifest = self.warehouse, self.warehouse.manifest
        logs = self.datasets.accounting.frames(warehouse.spark) if self.datasets else {}
        run_concurrently(
            [partial(warehouse.overwrite, *pair) for pair in self.new.items()]
            + [partial(warehouse.append, *pair) for pair in logs.items()]
            + [self._write_peer_rates]
        )
        share_suspensions(warehouse, store)
        warehouse.storage.require_lock()
        store.serve(versions)
        for table in self.new:
            manifest.lookups[table.name] = new_build(manifest, lookup_shape(table.name, store.identity()))
        if self.months:
            manifest.store = None if stores.is_default(store, warehouse.location) else store.name
            warehouse.note_settings("publish")
        for month in self.months:
            shape = publish_shape(manifest, month, warehouse.settings, store.identity())
            manifest.publishes[str(month)] = new_build(manifest, shape)
        warehouse.save_manifest()

    def _write_peer_rates(self) -> None:
        for month, parts in self.parts.items():
            write_peer_rates(self.warehouse, month, parts)


def publish(
    warehouse: Warehouse, months: Sequence[Month], lookups: UserDatasets | None = None, review: Review | None = None
) -> None:
    """Serve the months, and the users if they are given, all from one moment on."""
    review, settings = review or Review(), warehouse.settings
    warehouse.require_days()
    require_store(warehouse)
    with warehouse.writing():
        warehouse.require_kind_of_ids()
        for month in months:
            require_built(warehouse, month)
            if Freshness(warehouse.manifest).is_month_stale(month):
                log.warning("%s was built before some of its days ran again; `uth monthly` builds it anew", month)
        work = _Publish(warehouse, months, lookups)
        try:
            store = open_store(warehouse.location, settings.store, create=not review.dry_run)
        except NothingPublished:
            review.on_changes(work.changes_to_no_store())
            return
        with store:
            if not review.dry_run:  # before it holds any value, so that an erasure finds it
                stores.remember(store, warehouse.location, warehouse.manifest)
                warehouse.save_manifest()
                store.note_erased(warehouse.manifest.erased)
            with store.staging(work.slots(store)) as versions:
                changes = work.load_and_compare(store, versions)
                review.on_changes(changes)
                objection = None if review.accept else changes.objection(settings.publish.max_change)
                if not (review.dry_run or objection):
                    work.serve(store, versions)
    if objection and review.dry_run:
        log.warning("this publish would be held back: %s", objection)
    elif objection:
        raise Refused(f"the publish is held back: {objection}. What was served still is; if it is right, add --accept")
