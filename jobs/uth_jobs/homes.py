"""Where a warehouse keeps its manifest and its lock: on this machine, or on any file system of Hadoop's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
from py4j.protocol import Py4JJavaError

from uth_idl.errors import UthError
from uth_idl.manifest import FILE_NAME, Manifest
from uth_jobs.hadoop import Files

_LOCK = "writer.lock"
_DRAFT = f"{FILE_NAME}.new"
_MAX_MANIFEST_BYTES = 1 << 30


class LocalHome:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self) -> Manifest | None:
        return Manifest.of_local(str(self.folder))

    def save(self, manifest: Manifest) -> None:
        with (self.folder / _DRAFT).open("w", encoding="utf-8") as draft:
            draft.write(manifest.to_json())
            draft.flush()
            os.fsync(draft.fileno())
        (self.folder / _DRAFT).replace(self.folder / FILE_NAME)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees this lock when its process dies, however it dies."""
        try:
            with filelock.FileLock(self.folder / _LOCK, timeout=0):
                yield
        except filelock.Timeout as error:
            raise UthError(f"another run is writing to {self.folder}; try again when it has ended") from error


class HadoopHome:
    def __init__(self, files: Files, location: str) -> None:
        self.files, self.location = files, location

    def load(self) -> Manifest | None:
        # Not every file system can rename over a file. Between the two steps of `save` there is only the draft.
        for name in (FILE_NAME, _DRAFT):
            if self.files.find(f"{self.location}/{name}"):
                text = self.files.head(f"{self.location}/{name}", _MAX_MANIFEST_BYTES).decode()
                return Manifest.parse(text, self.location)
        return None

    def save(self, manifest: Manifest) -> None:
        draft, file = f"{self.location}/{_DRAFT}", f"{self.location}/{FILE_NAME}"
        self.files.create(draft, manifest.to_json().encode(), overwrite=True)
        self.files.delete(file)
        self.files.rename(draft, file)

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = f"{self.location}/{_LOCK}"
        try:
            self.files.create(lock, overwrite=False)
        except Py4JJavaError as error:
            if not self.files.find(lock):
                raise
            raise UthError(f"another run is writing to {self.location}; if it has died, delete {lock}") from error
        try:
            yield
        finally:
            self.files.delete(lock)
