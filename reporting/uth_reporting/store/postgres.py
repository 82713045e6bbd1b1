"""The store for more than one machine: PostgreSQL.

Nothing here outlives a transaction (no session lock, setting or prepared statement), so a pooler such as PgBouncer
may give each transaction another connection.
"""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg

from uth_idl.settings import StoreSettings
from uth_reporting.store.base import NothingPublished, Store
from uth_reporting.store.formats import POSTGRES_UPGRADE
from uth_reporting.store.postgres_connections import (
    WAIT_SECONDS,
    connect,
    failures_of,
    live_connection,
    name_and_address,
    open_pool,
    run_timed,
)
from uth_reporting.store.released import Key

_WRITER_LOCK = "hashtext('uth writer ' || current_schema())"


class PostgresStore(Store):
    is_remote = True
    _blob_type = "BYTEA"
    _upgrade_statements = POSTGRES_UPGRADE

    def __init__(
        self, url: str, *, create: bool = False, statement_seconds: int = StoreSettings.statement_seconds
    ) -> None:
        name, address = name_and_address(url, "[store] url")
        super().__init__(name)
        self.address, self._url, self._statement_seconds = address, url, statement_seconds
        self._held = threading.local()
        with self._errors():
            self._pool = open_pool(url)
        try:
            if create:
                self._create_or_upgrade()
            elif self._has_tables():
                self._check_format()
            else:
                raise NothingPublished(self.name)
        except BaseException:
            self.close()
            raise

    def _has_tables(self) -> bool:
        return bool(self._quick_sql("SELECT to_regclass('uth_format')")[0][0])

    def _errors(self) -> AbstractContextManager[None]:
        return failures_of(f"the serving store {self.name}")

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        """One connection for the outermost such block of a thread."""
        if held := getattr(self._held, "connection", None):
            with self._errors():
                yield held
            return
        with self._errors(), live_connection(self._pool) as self._held.connection:
            try:
                yield self._held.connection
            finally:
                self._held.connection = None

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._run(self._statement_seconds, statement, values)

    def _quick_sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._run(WAIT_SECONDS, statement, values)

    def _run(self, seconds: int, statement: str, values: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        with self._connection() as connection:
            return run_timed(connection, seconds, statement, values)

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        with self._connection() as connection, connection.transaction():
            if not write:
                self._sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield

    @contextmanager
    def _start_of_scan(self) -> Iterator[None]:
        """Rolling back to a savepoint frees the locks on tables, and keeps the transaction's snapshot."""
        with self._connection() as connection, connection.transaction(force_rollback=True):
            self._sql("LOCK TABLE uth_format IN ACCESS SHARE MODE")  # before the first query takes the snapshot
            yield

    @contextmanager
    def _writer(self) -> Iterator[None]:
        """The lock belongs to a transaction that does nothing else, on a connection of its own."""
        with self._errors(), connect(self._url) as holder, holder.transaction():
            holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not holder.execute(f"SELECT pg_try_advisory_xact_lock({_WRITER_LOCK})").fetchall()[0][0]:
                raise self._busy()
            self._lock_holder = holder
            yield

    def serve(self, versions: Mapping[Key, int], *, patches: Collection[Key] = ()) -> None:
        with self._errors():  # had its connection been lost, another publisher could have deleted what was loaded
            self._lock_holder.execute("SELECT 1")
        super().serve(versions, patches=patches)

    def load(self, version: int, values: Iterable[tuple[int, bytes]]) -> None:
        """Safe to repeat, since Spark may run a task twice."""
        with self._connection() as connection, connection.transaction():
            self._sql("CREATE TEMPORARY TABLE uth_load (user_id BIGINT, value BYTEA) ON COMMIT DROP")
            with connection.cursor().copy("COPY uth_load FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "bytea"])
                for pair in values:
                    copy.write_row(pair)
            self._sql(
                """INSERT INTO uth_values SELECT version, user_id, value FROM uth_load, uth_versions
                   WHERE version = ? AND published_at_ms IS NULL ORDER BY user_id ON CONFLICT DO NOTHING""",
                version,
            )

    def _scrub(self) -> None:
        # VACUUM FULL would stop every reader while it runs.
        with self._connection() as connection:
            connection.execute("VACUUM uth_values, uth_suspensions")

    def close(self) -> None:
        self._pool.close()
