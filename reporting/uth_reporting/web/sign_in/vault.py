"""Opens the vault that the settings name: in SQLite, unless they name PostgreSQL."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_reporting.store import is_postgres
from uth_reporting.web.sign_in.vault_base import TABLE, Entry, Kind, Vault

__all__ = ["TABLE", "Entry", "Kind", "SqliteVault", "Vault", "open_vault"]


class SqliteVault(Vault):
    """For the workers of one machine. With no file, for this process alone."""

    def __init__(self, file: Path | None = None) -> None:
        self._name, self._lock = str(file or ":memory:"), threading.Lock()
        try:
            if file:
                file.touch(mode=0o600)
            self._db = sqlite3.connect(self._name, isolation_level=None, check_same_thread=False)
        except (sqlite3.Error, OSError) as error:
            raise self._failed(error) from error
        for statement in ("PRAGMA journal_mode = WAL", "PRAGMA secure_delete = ON", *TABLE):
            self._sql(statement)

    def _failed(self, error: Exception) -> UthError:
        return UthError(f"the sessions in {self._name} failed: {getattr(error, 'strerror', error)}")

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        try:
            with self._lock:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._failed(error) from error

    def erase(self, user_ids: Collection[int], *, text_ids: bool) -> None:
        """Deleted rows are overwritten, but the log may still hold their pages."""
        super().erase(user_ids, text_ids=text_ids)
        self._sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()


@contextmanager
def lasting_vault(url: str | None) -> Iterator[Vault]:
    """For a command. Where no server has made a file yet, none is made, since the server might not read it."""
    file = local_path(url) if url and not is_postgres(url) else None
    with closing(open_vault(None if file and not file.exists() else url)) as vault:
        yield vault


def open_vault(url: str | None) -> Vault:
    if url is None:
        return SqliteVault()
    if is_postgres(url):
        from uth_reporting.web.sign_in.postgres_vault import PostgresVault  # its driver takes a while to import

        return PostgresVault(url)
    if file := local_path(url):
        return SqliteVault(file)
    raise Refused("[serve] sessions_url must be a file on this machine, or a postgresql:// URL")
