"""Loads what is in force, and the states of the posts that reports list, for the people for whom they have changed."""

import logging
import secrets
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl import codec
from uth_idl.days import Days, Month, epoch_day, to_yyyymmdd
from uth_idl.ids import stable_id
from uth_idl.sections import Section
from uth_idl.structs import COVERAGE_USER_ID, rows
from uth_jobs.planning.manifest import Build
from uth_jobs.planning.recipes import Shape
from uth_jobs.planning.serving import standing_shape
from uth_jobs.planning.silence import silent_feeds
from uth_jobs.running import decisions
from uth_jobs.running.records import new_build
from uth_jobs.running.store_loading import load
from uth_jobs.running.suspensions import share_suspensions
from uth_jobs.transforms import decision_values
from uth_jobs.transforms.decisions import ended_after
from uth_jobs.warehouse import Warehouse, stores, tables
from uth_reporting.serving import final_months
from uth_reporting.store import Holdings, Slot, Store, open_store

log = logging.getLogger(__name__)


class _Load(NamedTuple):
    values: DataFrame
    digest: int
    is_patch: bool


def _changed_months(warehouse: Warehouse, found: DataFrame, served: Holdings) -> dict[Month, int]:
    """The months whose states in the store were made from other decisions, each with the digest of the present ones."""
    settings = warehouse.settings.posts
    written = {month: decision_values.days_of_listed_posts(month, settings) for month in final_months(served)}
    if not written:
        return {}
    every_day = Days(written[min(written)].first, max(written).last)
    by_day = dict(map(tuple, decision_values.digests_by_day(found, every_day).collect()))
    digests = {month: stable_id(repr([by_day.get(epoch_day(day)) for day in days])) for month, days in written.items()}
    held = {month: codec.decode(rows.UthUserDecisions, stored.coverage) for month, stored in served.post_states.items()}
    return {month: digest for month, digest in digests.items() if month not in held or held[month].digest != digest}


def _can_patch(warehouse: Warehouse, served: Holdings, shape: Shape) -> bool:
    """Whether the store's values can differ from the new ones only for the people whose decisions have changed."""
    last, links = warehouse.manifest.standing, warehouse.manifest.lookups.get(tables.POST_LINKS.name, Build())
    if last is None or served.standing is None or last.shape != shape.name or links.serial > last.serial:
        return False
    return bool(
        codec.decode(rows.UthUserDecisions, served.standing.coverage).digest == warehouse.manifest.standing_token
    )


def _loads(warehouse: Warehouse, served: Holdings, changed: DataFrame | None, token: int) -> dict[Slot, _Load]:
    """With the `changed` users, a slot that is already served gets only their values."""
    settings = warehouse.settings
    links = warehouse.read(tables.POST_LINKS) if warehouse.has(tables.POST_LINKS) else None
    found = decision_values.with_urls(warehouse.read(tables.DECISIONS), links)

    def of(values: Callable[[DataFrame], DataFrame], digest: int, *, is_served: bool) -> _Load:
        if changed is None or not is_served:
            return _Load(values(found), digest, is_patch=False)
        theirs = values(found.join(changed, "userId", "left_semi"))
        return _Load(changed.join(theirs, "userId", "left"), digest, is_patch=True)

    def post_states(month: Month, decisions: DataFrame) -> DataFrame:
        recent = decisions.where(ended_after(month.first - timedelta(settings.posts.late_days + 2)))
        return decision_values.post_state_values(recent, month, settings.posts)

    loads = {Slot.standing(): of(decision_values.standing_values, token, is_served=True)}
    if Section.POST_IDS in settings.report.sections or Section.LATE_LABELS in settings.report.sections:
        for month, digest in _changed_months(warehouse, found, served).items():
            is_served = month in served.post_states
            loads[Slot.post_states(month)] = of(partial(post_states, month), digest, is_served=is_served)
    return loads


def _serve(warehouse: Warehouse, store: Store, loads: dict[Slot, _Load], as_of: date) -> None:
    silent_since = min(silent_feeds(warehouse.manifest, as_of).values(), default=None)
    with store.staging(list(loads)) as versions:
        for slot, (values, digest, _) in loads.items():
            load(warehouse, store, versions[slot], values, rows.UthUserDecisions)
            coverage = rows.UthUserDecisions(
                asOfYyyymmdd=to_yyyymmdd(as_of),
                hasTextIds=warehouse.manifest.text_ids,
                digest=digest,
                silentSinceYyyymmdd=silent_since and to_yyyymmdd(silent_since),
            )
            store.load(versions[slot], [(COVERAGE_USER_ID, codec.encode(coverage))])
        share_suspensions(warehouse, store)
        warehouse.storage.require_lock()
        store.serve(versions, patches=[slot for slot, one in loads.items() if one.is_patch])


def publish_standing(warehouse: Warehouse) -> date:
    """Gives the day as of which it is. No step reads a row for each user."""
    with warehouse.writing():
        warehouse.require_window()
        manifest = warehouse.manifest
        as_of = manifest.actions_known_through() or decisions.require_known(warehouse)
        decisions.update(warehouse)
        with open_store(warehouse.location, warehouse.settings.store, create=True) as store, store.exclusive():
            stores.remember(store, warehouse.location, manifest)
            shape = standing_shape(manifest, warehouse.settings, store.identity())
            warehouse.save_manifest()
            served, token = store.read(None, with_decisions=True), secrets.randbits(63)
            changed = decisions.users_to_publish(warehouse) if _can_patch(warehouse, served, shape) else None
            _serve(warehouse, store, _loads(warehouse, served, changed, token), as_of)
        manifest.standing, manifest.standing_token = new_build(manifest, shape), token
        warehouse.save_manifest()
        return as_of
