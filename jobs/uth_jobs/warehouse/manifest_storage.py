"""Where a warehouse keeps its manifest, its lock and its suspensions: on this machine, or on any other file system."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import filelock

from uth_idl.errors import Busy, NewerFormat, UthError
from uth_idl.formats import FILE_NAME
from uth_idl.settings import WarehouseSettings
from uth_jobs.engine.files import Files
from uth_jobs.planning.manifest import Manifest
from uth_jobs.warehouse.lease import Lease

_LOCK = "writer.lock"
_TURN = "turn.lock"
"""A writer takes this before the lock, and waits for it. Only a brief writer keeps it."""
_LONGEST_TURN_SECONDS = 600
_DRAFT = f"{FILE_NAME}.new"
_SUSPENSIONS = "suspensions"
"""An empty file for each user, so that `uth suspend` needs no lock and works while a run is writing."""
_READ_ATTEMPTS = 4


def _user_ids(names: Iterable[str]) -> set[int]:
    return {int(name) for name in names if name.removeprefix("-").isdigit()}


class ManifestStorage(ABC):
    is_brief = False
    """Whether other writers on this machine wait for this one, as for a refresh, and do not fail."""

    @abstractmethod
    def load(self) -> Manifest | None: ...

    @abstractmethod
    def save(self, manifest: Manifest) -> None:
        """Whenever this is interrupted, and whoever reads meanwhile, there is the old manifest or the new."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]: ...

    def require_lock(self) -> None:  # noqa: B027
        """Fails if the lock was taken and has been lost."""

    @abstractmethod
    def suspensions(self) -> set[int]: ...

    @abstractmethod
    def set_suspended(self, user_id: int, suspended: bool) -> None: ...


class LocalStorage(ManifestStorage):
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
        """The system frees these locks when their process dies, however it dies."""
        with ExitStack() as held:
            try:
                turn = held.enter_context(filelock.FileLock(self.folder / _TURN, timeout=_LONGEST_TURN_SECONDS))
                held.enter_context(filelock.FileLock(self.folder / _LOCK, timeout=0))
            except filelock.Timeout as error:
                raise Busy(f"another run is writing to {self.folder}; try again when it has ended") from error
            if not self.is_brief:
                turn.release()
            yield

    def suspensions(self) -> set[int]:
        return _user_ids(file.name for file in self.folder.glob(f"{_SUSPENSIONS}/*"))

    def set_suspended(self, user_id: int, suspended: bool) -> None:
        file = self.folder / _SUSPENSIONS / str(user_id)
        if suspended:
            file.parent.mkdir(exist_ok=True)
            file.touch()
        else:
            file.unlink(missing_ok=True)


class RemoteStorage(ManifestStorage):
    """Not every file system can swap a file at once. So a save writes two copies in turn, and one is always whole."""

    def __init__(self, files: Files, location: str, lock_seconds: int = WarehouseSettings.lock_seconds) -> None:
        self.files, self.location = files, location
        self._lease = Lease(files, location, lock_seconds)

    def _copy(self, name: str) -> Manifest | None:
        """None if it is absent, or is being written."""
        try:
            data = self.files.read(f"{self.location}/{name}")
            return Manifest.parse(data.decode(errors="replace"), self.location) if data else None
        except NewerFormat:
            raise
        except UthError:
            return None

    def load(self) -> Manifest | None:
        for _ in range(_READ_ATTEMPTS):
            if manifest := self._copy(FILE_NAME) or self._copy(_DRAFT):
                return manifest
            if not self.files.find(f"{self.location}/{FILE_NAME}") and not self._copy(_DRAFT):
                return None  # at most, the very first save was cut short
            time.sleep(0.2)
        raise UthError(f"{FILE_NAME} in {self.location} is damaged; restore it from a backup")

    def _write(self, name: str, manifest: Manifest) -> None:
        self.files.create(f"{self.location}/{name}", manifest.to_json().encode(), overwrite=True)

    def save(self, manifest: Manifest) -> None:
        self.require_lock()
        if not self._copy(FILE_NAME) and (only_copy := self._copy(_DRAFT)):
            self._write(FILE_NAME, only_copy)
        self._write(_DRAFT, manifest)
        self._write(FILE_NAME, manifest)

    def locked(self) -> AbstractContextManager[None]:
        if self.files.find(old_lock := f"{self.location}/{_LOCK}"):  # that of warehouse format 1, which never expires
            raise UthError(f"another run is writing to {self.location}; if it has died, delete {old_lock}")
        return self._lease.held()

    def require_lock(self) -> None:
        self._lease.require_held()

    def suspensions(self) -> set[int]:
        return _user_ids(entry.name for entry in self.files.children(f"{self.location}/{_SUSPENSIONS}"))

    def set_suspended(self, user_id: int, suspended: bool) -> None:
        file = f"{self.location}/{_SUSPENSIONS}/{user_id}"
        if suspended:
            self.files.create(file, overwrite=True)
        else:
            self.files.delete(file)
