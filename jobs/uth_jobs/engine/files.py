"""What the jobs need of a file system, beside what Spark reads and writes for them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from uth_idl.places import local_path

_WHOLE = 1 << 30
COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
"""By the ending of a text file's name."""


def compression_of(location: str) -> str | None:
    return COMPRESSIONS.get(location.rpartition(".")[2].lower())


class Entry(NamedTuple):
    location: str
    is_folder: bool

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]


class Stat(NamedTuple):
    """What is known of a file without opening it."""

    path: str
    """From the folder that was walked. Empty if that is the file itself."""
    size: int
    modified: object


class Folders(ABC):
    """What can be told by listing."""

    @abstractmethod
    def find(self, location: str) -> Entry | None: ...

    @abstractmethod
    def children(self, location: str) -> list[Entry]:
        """In order of name. A folder that does not exist has none."""

    def walk(self, location: str) -> list[Stat] | None:
        """Every file at or below a location, or None if this file system cannot tell. A link counts as its target."""
        root = local_path(location)
        if root is None:
            return self._walk_remote(location)
        return list(_walk_local(str(root), ""))

    def _walk_remote(self, location: str) -> list[Stat] | None:
        return None


def _walk_local(place: str, path: str) -> Iterator[Stat]:
    with suppress(FileNotFoundError):  # a writer has just moved it
        if not os.path.isdir(place):  # noqa: PTH112  (pathlib takes three times as long, and there may be thousands)
            found = os.stat(place)  # noqa: PTH116
            yield Stat(path, found.st_size, found.st_mtime_ns)
            return
        for entry in os.scandir(place):
            yield from _walk_local(entry.path, f"{path}/{entry.name}")


class LocalFolders(Folders):
    """For before an engine has started."""

    def find(self, location: str) -> Entry | None:
        path = local_path(location)
        return Entry(location, path.is_dir()) if path and path.exists() else None

    def children(self, location: str) -> list[Entry]:
        path = local_path(location)
        found = path.iterdir() if path and path.is_dir() else ()
        return sorted(Entry(f"{location}/{child.name}", child.is_dir()) for child in found)


class Files(Folders):
    @abstractmethod
    def head(self, location: str, limit: int) -> bytes:
        """The first bytes of a file, unpacked if its name says that it is compressed."""

    @abstractmethod
    def tail(self, location: str, limit: int) -> bytes:
        """The last bytes of a file, as they are stored."""

    @abstractmethod
    def create(self, location: str, data: bytes = b"", *, overwrite: bool) -> None:
        """Without `overwrite`, this is atomic where the store allows it, and raises FileExistsError."""

    @abstractmethod
    def delete(self, location: str) -> None:
        """A file, or a folder with all in it. It need not exist."""

    def read(self, location: str) -> bytes | None:
        return self.head(location, _WHOLE) if self.find(location) else None
