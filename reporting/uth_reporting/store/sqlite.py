"""The embedded store: one SQLite file."""

import itertools
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from uth_idl.errors import UthError
from uth_reporting.store.base import NothingPublished, Store

_LOAD_ROWS = 100_000


class SqliteStore(Store):
    def __init__(self, file: Path, *, create: bool = False) -> None:
        super().__init__(str(file))
        self.file = file
        if create:
            file.parent.mkdir(parents=True, exist_ok=True)
        elif not file.exists():
            raise NothingPublished(str(file))
        with self._errors():
            self._db = sqlite3.connect(file, isolation_level=None, timeout=60, check_same_thread=False)
        if create:
            self._sql("PRAGMA page_size = 8192")
            self._sql("PRAGMA journal_mode = WAL")  # readers do not wait for a publish
            self._sql("PRAGMA cache_size = -131072")  # a load adds to the index in no order
            self._create(blob="BLOB")
        elif not self._sql("SELECT 1 FROM sqlite_master WHERE name = 'uth_format'"):
            raise NothingPublished(str(file))
        self._check_format()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise UthError(f"the serving store {self.file} failed: {error}") from error

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        with self._errors():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        self._sql("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._errors(), self._db:
            yield

    @contextmanager
    def _writer(self) -> Iterator[None]:
        try:
            with filelock.FileLock(f"{self.file}.lock", timeout=0):
                yield
        except filelock.Timeout as error:
            raise UthError(f"another command is writing to {self.file}; try again when it has ended") from error

    def load(self, version: int, values: Iterable[tuple[int, bytes]]) -> None:
        remaining = iter(values)
        while batch := list(itertools.islice(remaining, _LOAD_ROWS)):
            with self._transaction(write=True):
                self._db.executemany(f"INSERT INTO uth_values VALUES ({version:d}, ?, ?)", batch)

    def _scrub(self) -> None:
        self._sql("VACUUM")
        ((busy, _, _),) = self._sql("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise UthError(f"a long read keeps old pages of {self.file} alive; erase again when it has ended")

    def close(self) -> None:
        self._db.close()
