"""Opens the vault at an address: in SQLite, unless that names PostgreSQL."""

import sqlite3
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_reporting.store import is_postgres
from uth_reporting.web.sign_in.vault_base import TABLE, Entry, Kind, NoVault, Vault

__all__ = ["TABLE", "Entry", "Kind", "NoVault", "SqliteVault", "Vault", "open_vault"]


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


def open_vault(url: str | None, *, create: bool = True) -> Vault:
    """Without `create`, raises NoVault where there is none."""
    if url is None:
        return SqliteVault()
    if is_postgres(url):
        from uth_reporting.web.sign_in.postgres_vault import PostgresVault  # its driver takes a while to import

        return PostgresVault(url, create=create)
    file = local_path(url)
    if file is None:
        raise Refused("[serve] sessions_url must be a file on this machine, or a postgresql:// URL")
    if not (create or file.exists()):
        raise NoVault
    return SqliteVault(file)
