"""The serving stores that belong to a warehouse. What must hold for a person has to reach every one of them."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from uth_idl.errors import Refused, UthError
from uth_idl.formats import FILE_NAME
from uth_idl.places import for_spark, local_path
from uth_idl.settings import StoreSettings
from uth_jobs.planning.manifest import Manifest, StoreEntry
from uth_jobs.planning.request import Served
from uth_reporting.store import DEFAULT_FILE, NothingPublished, Store, is_postgres, open_store

log = logging.getLogger(__name__)


def _file_of(entry: StoreEntry, warehouse: str) -> Path | None:
    """Where a SQLite store lies now, if it is found."""
    folder = local_path(warehouse)
    places = [folder / entry.relative] if folder and entry.relative else []
    if entry.address and not is_postgres(entry.address):
        places.append(Path(entry.address))
    return next((place.resolve() for place in places if place.exists()), None)


def _is_entry_of(store: Store, entry: StoreEntry, warehouse: str) -> bool:
    if entry.address is None:  # warehouse format 1 recorded no port
        return re.sub(r":[0-9,]+/", "/", store.name) == entry.name
    if is_postgres(entry.address):
        return store.address == entry.address or (store.name, store.identity()) == (entry.name, entry.identity)
    if file := _file_of(entry, warehouse):
        return store.name == str(file)
    return entry.identity is not None and store.identity() == entry.identity  # the file was moved


def is_default(store: Store, warehouse: str) -> bool:
    folder = local_path(warehouse)
    return folder is not None and store.name == str(folder / DEFAULT_FILE)


def is_last_published_to(store: Store, warehouse: str, manifest: Manifest) -> bool:
    last = [entry for entry in manifest.stores if entry.name == manifest.store]
    if last:
        return any(_is_entry_of(store, entry, warehouse) for entry in last)
    return is_default(store, warehouse)


def remember(store: Store, warehouse: str, manifest: Manifest) -> None:
    if is_default(store, warehouse):  # it is always looked for
        return
    folder = local_path(warehouse)
    relative = os.path.relpath(store.name, folder) if folder and not store.is_remote else None
    if is_last_published_to(store, warehouse, manifest):
        manifest.store = store.name
    others = [entry for entry in manifest.stores if not _is_entry_of(store, entry, warehouse)]
    manifest.stores = [*others, StoreEntry(store.name, store.address, relative, store.identity(), for_spark(warehouse))]


def drop(name: str, manifest: Manifest) -> None:
    if not any(entry.name == name for entry in manifest.stores):
        known = ", ".join(entry.name for entry in manifest.stores) or "none"
        raise Refused(f"the warehouse remembers no store of that name (it remembers: {known})")
    manifest.stores = [entry for entry in manifest.stores if entry.name != name]
    if manifest.store == name:
        manifest.store = None
        manifest.settings_used.pop("publish", None)


def _open_remembered(entry: StoreEntry, warehouse: str, settings: StoreSettings) -> Store:
    try:
        if entry.address is None:
            raise Refused("its port and user were not recorded")
        return open_store(warehouse, replace(settings, url=str(_file_of(entry, warehouse) or entry.address)))
    except UthError as error:
        cause = "it is not there" if isinstance(error, NothingPublished) else str(error)
        raise Refused(
            f"{warehouse} was published to {entry.name}, which cannot be reached ({cause}). Give the --config that "
            f"leads to it, or if it is gone for good, run `uth stores --drop {entry.name}`"
        ) from error


@contextmanager
def nearby_stores(warehouse: str, settings: StoreSettings) -> Iterator[list[Store]]:
    """The store that the settings name and the one in the warehouse, as far as they exist."""
    urls = [settings.url] if settings.url else []
    if folder := local_path(warehouse):
        urls.append(str(folder / DEFAULT_FILE))
    with ExitStack() as stack:
        found: dict[str, Store] = {}
        for url in urls:
            with suppress(NothingPublished):
                store = stack.enter_context(open_store(warehouse, replace(settings, url=url)))
                found.setdefault(store.address, store)
        yield list(found.values())


@contextmanager
def all_stores(warehouse: str, manifest: Manifest | None, settings: StoreSettings) -> Iterator[list[Store]]:
    """Those, and every other that was published to. Refuses if one of them cannot be reached."""
    with nearby_stores(warehouse, settings) as found, ExitStack() as stack:
        for entry in manifest.stores if manifest else ():
            if not any(_is_entry_of(store, entry, warehouse) for store in found):
                found.append(stack.enter_context(_open_remembered(entry, warehouse, settings)))
        yield found


@contextmanager
def all_stores_to_write(warehouse: str, manifest: Manifest, settings: StoreSettings) -> Iterator[list[Store]]:
    """Also fails, before anything has changed, if one of them is busy or cannot be written."""
    with all_stores(warehouse, manifest, settings) as found:
        for store in found:
            with store.exclusive():
                store.require_write_access()
        yield found


def _is_from_an_original(entry: StoreEntry, warehouse: str) -> bool:
    """Whether this warehouse is a copy, and the one that published there still exists."""
    origin = local_path(entry.warehouse) if entry.warehouse else None
    return origin is not None and origin != local_path(warehouse) and (origin / FILE_NAME).exists()


def stores_to_withdraw_from(
    warehouse: str, manifest: Manifest, settings: StoreSettings
) -> AbstractContextManager[list[Store]]:
    """As `all_stores_to_write`. But a copy, made to try something out, leaves the original's stores in service."""
    inherited = [entry for entry in manifest.stores if _is_from_an_original(entry, warehouse)]
    for entry in inherited:
        log.warning("%s belongs to %s, and is left alone unless the settings name it", entry.name, entry.warehouse)
    own = replace(manifest, stores=[entry for entry in manifest.stores if entry not in inherited])
    return all_stores_to_write(warehouse, own, settings)


def what_is_served(warehouse: str, settings: StoreSettings) -> Served:
    """By the store that the settings name."""
    try:
        with open_store(warehouse, settings) as store:
            found, has_standing = store.publications(), store.read(None, with_decisions=True).standing is not None
            months, rolled_back = (one.month for one in found), (one.month for one in found if one.is_rolled_back)
            return Served(store.identity(), frozenset(months), frozenset(rolled_back), store.has_users(), has_standing)
    except NothingPublished:
        return Served()
