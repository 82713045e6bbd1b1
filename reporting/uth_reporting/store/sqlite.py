"""The embedded store: one SQLite file, with a write-ahead log so that readers do not wait for a publish.

SQLite needs two side files for that log, and makes them for whoever opens the store first. A reader with no write
access cannot, and the files of another account would lock the owner out. So writers leave them in place, and a reader
that finds none reads the file alone.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from uth_idl.batches import in_batches
from uth_idl.errors import UthError
from uth_reporting.store.base import NothingPublished, Store
from uth_reporting.store.formats import SQLITE_UPGRADE

OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""

_LOAD_ROWS = 100_000


class _FileState(NamedTuple):
    """While this stays the same, a reader's connection is good."""

    inode: int
    size: int
    modified_ns: int
    has_side_files: bool
    has_log: bool


class SqliteStore(Store):
    _upgrade_statements = SQLITE_UPGRADE

    def __init__(self, file: Path, *, create: bool = False) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise UthError(f"SQLite {needed} or later is needed, and this Python has {sqlite3.sqlite_version}")
        super().__init__(str(file))
        self.file, self._log, self._index = file, Path(f"{file}-wal"), Path(f"{file}-shm")
        self._db: sqlite3.Connection | None = None
        self._is_writable = self._is_unguarded = False
        self._opened_at: _FileState | None = None
        if create:
            self._make()
        else:
            self._connection()

    def _make(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():  # the side files of a deleted store may still be open in a server
            self._log.unlink(missing_ok=True)
            self._index.unlink(missing_ok=True)
        self._open_to_write("rwc")
        self._sql("PRAGMA page_size = 8192")
        self._sql("PRAGMA journal_mode = WAL")
        self._create_or_upgrade()

    def _connect(self, options: str) -> sqlite3.Connection:
        address = f"{self.file.absolute().as_uri()}?{options}"
        db = sqlite3.connect(address, uri=True, isolation_level=None, timeout=60, check_same_thread=False)
        try:
            db.execute("PRAGMA schema_version")  # opens the files
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _has_tables(self) -> bool:
        return bool(self._sql("SELECT 1 FROM sqlite_master WHERE name = 'uth_format'"))

    def _state(self) -> _FileState:
        try:
            found = self.file.stat()
        except FileNotFoundError:
            raise NothingPublished(self.name) from None
        try:
            has_log, has_side_files = self._log.stat().st_size > 0, self._index.exists()
        except FileNotFoundError:
            has_log = has_side_files = False
        return _FileState(found.st_ino, found.st_size, found.st_mtime_ns, has_side_files, has_log)

    def _open_to_write(self, mode: str = "rw") -> None:
        if not self._is_writable:
            self.close()
            with self._errors():
                self._db, self._is_writable = self._connect(f"mode={mode}"), True
            self._sql("PRAGMA cache_size = -131072")  # a load adds to the index in no order

    def _open_to_read(self, state: _FileState) -> None:
        self.close()
        if state.has_log:
            self._db = self._connect("mode=ro")
        elif state.has_side_files:
            with suppress(sqlite3.OperationalError):  # a full disk has no room for the log's index
                self._db = self._connect("mode=ro")
        self._is_unguarded = self._db is None
        self._db, self._opened_at = self._db or self._connect("mode=ro&immutable=1"), state
        try:
            if not self._has_tables():
                raise NothingPublished(self.name)
            self._check_format()
        except UthError:
            self.close()
            raise

    def _connection(self) -> sqlite3.Connection:
        """A reader's is opened again when the file has been written, replaced or deleted."""
        if self._db is None or not (self._is_writable or self._db.in_transaction):
            with self._errors():
                state = self._state()
                if self._db is None or state != self._opened_at:
                    self._open_to_read(state)
        assert self._db
        return self._db

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._opened_at = None
            raise UthError(f"the serving store {self.file} failed: {getattr(error, 'strerror', error)}") from error

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        db = self._connection()
        with self._errors():
            return db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        if write:
            self._open_to_write()
        db = self._connection()
        with self._errors():
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._errors(), db:
            yield
        if self._is_unguarded and not self._is_writable and self._state() != self._opened_at:
            raise UthError(f"{self.file} was written while it was being read; discard this output and try again")

    @contextmanager
    def _writer(self) -> Iterator[None]:
        lock = filelock.FileLock(f"{self.file}.lock", timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout as error:
            raise self._busy() from error
        try:
            self._open_to_write()
            yield
        finally:
            lock.release()

    def load(self, version: int, values: Iterable[tuple[int, bytes]]) -> None:
        for batch in in_batches(values, _LOAD_ROWS):
            in_order = sorted(batch, key=itemgetter(0))  # a patch is then served page after page
            with self._transaction(write=True):
                self._connection().executemany(f"INSERT INTO uth_values VALUES ({version:d}, ?, ?)", in_order)

    def _scrub(self) -> None:
        self._sql("VACUUM")
        ((busy, _, _),) = self._sql("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise UthError(f"a long read keeps old pages of {self.file} alive; erase again when it has ended")

    def close(self) -> None:
        db, was_writable = self._db, self._is_writable
        self._db, self._is_writable = None, False
        if db is None:
            return
        if was_writable:
            # The last connection to close deletes the side files, unless it can only read.
            with suppress(sqlite3.Error), closing(self._connect("mode=ro")):
                db.execute("PRAGMA busy_timeout = 1000")
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                db.close()
        db.close()
