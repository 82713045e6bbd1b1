"""Loads the standings, the histories and the states of listed posts, for the people for whom they have changed."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl import codec
from uth_idl.days import BEGINNING, Month, epoch_day, from_ms, to_yyyymmdd
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_idl.structs import COVERAGE_USER_ID, Struct, rows
from uth_jobs.planning import caveats, silence
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.serving import has_unpublished_users, standing_basis, standing_shape
from uth_jobs.running import decisions
from uth_jobs.running.records import new_build
from uth_jobs.running.store_loading import load
from uth_jobs.running.suspensions import share_suspensions
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms import decision_values
from uth_jobs.transforms.appeals import appeals, is_appeal, with_newest_appeals
from uth_jobs.transforms.decisions import ended_after
from uth_jobs.warehouse import Warehouse, stores, tables
from uth_jobs.warehouse.manifest_storage import ManifestStorage
from uth_reporting.notifications.floods import who_can_wait
from uth_reporting.serving import final_months
from uth_reporting.store import Holdings, Slot, Store, open_store


class _Content(NamedTuple):
    values_of: Callable[[DataFrame], DataFrame]
    """From the decisions `_to_serve`."""
    struct: Struct = rows.UthUserDecisions


def _post_states(month: Month, settings: Settings, found: DataFrame) -> DataFrame:
    recent = found.where(ended_after(month.first - timedelta(settings.posts.late_days + 2)))
    return decision_values.post_state_values(recent, month, settings.posts)


def _contents(warehouse: Warehouse, served: Holdings) -> dict[Slot, _Content]:
    settings = warehouse.settings
    contents = {
        Slot.standing(): _Content(decision_values.standing_values),
        Slot.history(): _Content(decision_values.history_values, rows.UthUserHistory),
        Slot.change_keys(): _Content(decision_values.change_key_values, rows.UthUserChanges),
    }
    if Section.POST_IDS in settings.report.sections or Section.LATE_LABELS in settings.report.sections:
        for month in final_months(served):
            contents[Slot.post_states(month)] = _Content(partial(_post_states, month, settings))
    return contents


def _is_our_standing(manifest: Manifest, settings: Settings, store: Store) -> bool:
    """Whether the store's values can differ from new ones only for the people whose decisions have changed."""
    served = store.read(None, with_decisions=True).standing
    if not (manifest.standing and served) or manifest.standing_basis != standing_basis(
        manifest, settings, store.identity()
    ):
        return False
    return bool(codec.decode(rows.UthUserDecisions, served.coverage).digest == manifest.standing_token)


def _coverage(manifest: Manifest, settings: Settings, token: int) -> list[tuple[int, bytes]]:
    as_of_ms, expired = decisions.judged_at(manifest), manifest.actions_expired_through()
    silent_since = min(silence.of_decisions(manifest, settings).silent_since.values(), default=None)
    coverage = rows.UthUserDecisions(
        asOfYyyymmdd=to_yyyymmdd(from_ms(as_of_ms).date()),
        asOfMs=as_of_ms,
        hasTextIds=manifest.text_ids,
        digest=token,
        silentSinceYyyymmdd=silent_since and to_yyyymmdd(silent_since),
        caveats=[caveat.value for caveat in caveats.of_standing(manifest, settings, RECIPES)],
        expiredThroughYyyymmdd=to_yyyymmdd(expired) if expired > BEGINNING else None,
    )
    return [(COVERAGE_USER_ID, codec.encode(coverage))]


def move_on(storage: ManifestStorage, manifest: Manifest, location: str, until_ms: int, settings: Settings) -> bool:
    """Has the standing say that it still holds at `until_ms`, with no engine. Gives False if it is not ours."""
    with open_store(location, settings.store) as store:
        is_served = store.served_version(Slot.standing()) is not None  # a rollback takes it out of service
        if is_served and not _is_our_standing(manifest, settings, store):
            return False
        manifest.recent = manifest.recent and replace(manifest.recent, until_ms=until_ms)
        manifest.early = manifest.early and replace(manifest.early, until_ms=until_ms)
        storage.save(manifest)
        if is_served:
            with store.staging([Slot.standing()]) as versions:
                store.load(versions[Slot.standing()], _coverage(manifest, settings, manifest.standing_token))
                store.serve(versions, patches=list(versions))
                store.tell_changes(who_can_wait(store, settings.report))
    return True


def _slots_to_patch(warehouse: Warehouse, slots: list[Slot]) -> list[Slot]:
    """Of the states of posts, those whose months can list a post that is concerned."""
    if not has_unpublished_users(warehouse.manifest):
        return []
    days = {day for (day,) in warehouse.read(tables.CHANGED_USERS).select("postCreatedDay").distinct().collect()}

    def is_concerned(month: Month) -> bool:
        listed = decision_values.days_of_listed_posts(month, warehouse.settings.posts)
        return not days.isdisjoint(map(epoch_day, listed))

    return [slot for slot in slots if days and (slot.month is None or is_concerned(slot.month))]


@contextmanager
def _to_serve(warehouse: Warehouse, users: DataFrame | None) -> Iterator[DataFrame]:
    """The decisions with their links and their newest appeals."""
    manifest = warehouse.manifest
    links = warehouse.read(tables.POST_LINKS) if warehouse.has(tables.POST_LINKS) else None
    feed = manifest.feeds.get("appeal_events")
    may_have_appeals = feed is None or feed.changed
    log = decisions.actions_since(warehouse, BEGINNING) if may_have_appeals else warehouse.empty(tables.ACTIONS)
    with decisions.present(warehouse, users) as found:
        appealed = appeals(found, log.where(is_appeal()), from_ms(decisions.judged_at(manifest)).date())
        with warehouse.kept(appealed) if may_have_appeals else nullcontext(appealed) as kept:
            yield with_newest_appeals(decision_values.with_urls(found, links), kept)


def _publish(warehouse: Warehouse, store: Store, token: int) -> None:
    manifest, settings, served = warehouse.manifest, warehouse.settings, store.read(None, with_decisions=True)
    contents, is_ours = _contents(warehouse, served), _is_our_standing(manifest, settings, store)
    held = [slot for slot in contents if is_ours and store.served_version(slot) is not None]
    whole, patched = [slot for slot in contents if slot not in held], _slots_to_patch(warehouse, held)
    with store.staging(list({*whole, *patched, Slot.standing()})) as versions, ExitStack() as stack:
        if whole:
            found = stack.enter_context(_to_serve(warehouse, None))
            for slot in whole:
                load(warehouse, store, versions[slot], contents[slot].values_of(found), contents[slot].struct)
        if patched:
            users = warehouse.read(tables.CHANGED_USERS).select("userId").distinct()
            theirs = stack.enter_context(_to_serve(warehouse, users))
            for slot in patched:
                values = users.join(contents[slot].values_of(theirs), "userId", "left")
                load(warehouse, store, versions[slot], values, contents[slot].struct)
        for version in versions.values():
            store.load(version, _coverage(manifest, settings, token))
        share_suspensions(warehouse, store)
        warehouse.storage.require_lock()
        if (keys := Slot.change_keys()) in versions:
            store.note_changes(store.before_and_after(keys, versions[keys], is_patch=keys in held))
        store.serve(versions, patches=held)
    store.tell_changes(who_can_wait(store, settings.report) if manifest.recent else None)


def publish_standing(warehouse: Warehouse) -> date:
    """Gives the day as of which it is. No step reads a row for each user."""
    with warehouse.writing():
        warehouse.require_window()
        manifest, settings, token = warehouse.manifest, warehouse.settings, secrets.randbits(63)
        if manifest.actions_known_through() is None:
            decisions.require_known(warehouse)
        decisions.update(warehouse)
        with open_store(warehouse.location, settings.store, create=True) as store, store.exclusive():
            stores.remember(store, warehouse.location, manifest)
            warehouse.save_manifest()
            store.note_erased(manifest.erased)
            _publish(warehouse, store, token)
            manifest.standing = new_build(manifest, standing_shape(manifest, settings, RECIPES, store.identity()))
            manifest.standing_token = token
            manifest.standing_basis = standing_basis(manifest, settings, store.identity())
        warehouse.save_manifest()
        return from_ms(decisions.judged_at(manifest)).date()
