"""Files through fsspec, for a process that has no JVM to ask. It reads credentials from the environment."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import fsspec
import pyarrow as pa

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.files import Entry, Files, Stat, compression_of


@contextmanager
def _reaching(location: str) -> Iterator[tuple[Any, str]]:
    """The location's file system, and its path there."""
    try:
        if path := local_path(location):
            found = fsspec.filesystem("file", auto_mkdir=True), str(path)
        else:
            found = fsspec.url_to_fs(location, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise Refused(f"this machine cannot reach {location} through fsspec: {error}") from error
    try:
        yield found
    except (FileExistsError, UthError):
        raise
    except Exception as error:  # each store's client has errors of its own
        raise UthError(f"cannot reach {location}: {error}") from error


class FsspecFiles(Files):
    def find(self, location: str) -> Entry | None:
        with _reaching(location) as (system, path), suppress(FileNotFoundError, NotADirectoryError):
            return Entry(location, system.info(path)["type"] == "directory")
        return None

    def children(self, location: str) -> list[Entry]:
        with _reaching(location) as (system, path), suppress(FileNotFoundError):
            found = (info for info in system.ls(path, detail=True) if info["name"].rstrip("/") != path)
            return sorted(
                Entry(f"{location}/{info['name'].rstrip('/').rpartition('/')[2]}", info["type"] == "directory")
                for info in found
            )
        return []

    def _walk_remote(self, location: str) -> list[Stat]:
        with _reaching(location) as (system, path):
            found = system.find(path, detail=True).items()
            return [
                Stat(name.removeprefix(path), info["size"], str(info.get("LastModified") or system.modified(name)))
                for name, info in found
            ]

    def head(self, location: str, limit: int) -> bytes:
        with _reaching(location) as (system, path), system.open(path) as stream:
            try:
                return bytes(pa.input_stream(stream, compression=compression_of(location)).read(limit))
            except OSError as error:
                raise damaged(location) from error

    def tail(self, location: str, limit: int) -> bytes:
        with _reaching(location) as (system, path):
            return bytes(system.cat_file(path, start=max(0, system.size(path) - limit)))

    def read(self, location: str) -> bytes | None:
        with _reaching(location) as (system, path), suppress(FileNotFoundError):
            return bytes(system.cat_file(path))
        return None

    def create(self, location: str, data: bytes = b"", *, overwrite: bool) -> None:
        with _reaching(location) as (system, path):
            try:
                system.pipe_file(path, data, mode="overwrite" if overwrite else "create")
            except OSError as error:  # stores differ in how they refuse the loser of a race
                if not overwrite and system.exists(path):
                    raise FileExistsError(location) from error
                raise

    def delete(self, location: str) -> None:
        with _reaching(location) as (system, path), suppress(FileNotFoundError):
            system.rm(path, recursive=True)
