"""Small entries in the manifest."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from uth_idl.days import Month
from uth_idl.errors import UthError
from uth_jobs.planning.manifest import Build, Manifest, State
from uth_jobs.planning.recipes import Shape
from uth_jobs.warehouse import stores
from uth_jobs.warehouse.manifest_storage import ManifestStorage


def new_build(manifest: Manifest, shape: Shape, as_of: date | None = None) -> Build:
    """The record of a build that has just ended."""
    if shape.needs:
        manifest.needs[shape.name] = dict(shape.needs)
    return Build(manifest.next_serial(), shape.name, as_of=str(as_of) if as_of else None)


def note_withdrawn(storage: ManifestStorage, month: Month) -> None:
    """The store knows it too, but may be lost. A run that holds the lock must not hold up a rollback."""
    with suppress(UthError, OSError), storage.locked():
        manifest = storage.load()
        if manifest and (publish := manifest.publishes.get(str(month))):
            manifest.publishes[str(month)] = replace(publish, state=State.WITHDRAWN)
            storage.save(manifest)


def drop_store(storage: ManifestStorage, name: str) -> None:
    with storage.locked():
        if manifest := storage.load():
            stores.drop(name, manifest)
            storage.save(manifest)
