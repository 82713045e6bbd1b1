"""The store for more than one machine: PostgreSQL.

Nothing here outlives a transaction (no session lock, setting or prepared statement), so a pooler such as PgBouncer
may give each transaction another connection.
"""

import logging
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from uth_idl.errors import Refused, UthError
from uth_idl.settings import StoreSettings
from uth_reporting.store.base import STORE_FORMAT, NothingPublished, Store

_WAIT_SECONDS = 5
_CONNECTIONS = 8
_WRITER_LOCK = "hashtext('uth writer ' || current_schema())"
_CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "connect_timeout": _WAIT_SECONDS,
    # A server that has vanished sends no error, so the system has to notice.
    "keepalives_idle": _WAIT_SECONDS,
    "keepalives_interval": _WAIT_SECONDS,
    "tcp_user_timeout": 12 * _WAIT_SECONDS * 1000,
}


def _name_and_address(url: str) -> tuple[str, str]:
    """Both are without the password."""
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        raise Refused("[store] url is not a valid PostgreSQL URL") from None  # libpq's message quotes the URL
    if "@" in str(parts.get("host", "")):  # half of the password has gone into the host
        raise Refused("[store] url has an @ in its password; write it as %40")
    port = parts.get("port") or os.environ.get("PGPORT", 5432)
    public = {key: value for key, value in parts.items() if "password" not in key} | {"port": port}
    name = f"postgresql://{parts.get('host', '')}:{port}/{parts.get('dbname', '')}"
    return name, f"postgresql://?{urlencode(public, quote_via=quote)}"


class PostgresStore(Store):
    is_remote = True

    def __init__(
        self, url: str, *, create: bool = False, statement_seconds: int = StoreSettings.statement_seconds
    ) -> None:
        name, address = _name_and_address(url)
        super().__init__(name)
        self.address, self._url, self._statement_seconds = address, url, statement_seconds
        self._held = threading.local()
        with self._errors():
            psycopg.connect(url, **_CONNECTION_OPTIONS).close()  # a pool would only say that it timed out
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        # The pool doubles its pause after each failed attempt. If it gives up soon, the next read starts afresh.
        self._pool = ConnectionPool(
            url,
            kwargs=_CONNECTION_OPTIONS,
            min_size=0,
            max_size=_CONNECTIONS,
            timeout=_WAIT_SECONDS,
            reconnect_timeout=2,
            open=True,
        )
        try:
            exists = self._quick_sql("SELECT to_regclass('uth_format')")[0][0]
            if exists:
                self._check_format()
            elif not create:
                raise NothingPublished(self.name)
            if create and not (exists and self._format() == STORE_FORMAT):
                with self.exclusive():
                    self._create(blob="BYTEA")
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]
            raise UthError(f"the serving store {self.name} failed: {cause}") from error

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        """One connection for the outermost such block of a thread."""
        if held := getattr(self._held, "connection", None):
            with self._errors():
                yield held
            return
        with self._errors(), self._pool.connection() as self._held.connection:
            try:
                yield self._held.connection
            finally:
                if self._held.connection.broken:  # the server restarted, so the idle ones are dead too
                    self._pool.check()
                self._held.connection = None

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._run(self._statement_seconds, statement, values)

    def _quick_sql(self, statement: str, *values: int | None) -> list[tuple[Any, ...]]:
        return self._run(_WAIT_SECONDS, statement, values)

    def _run(self, seconds: int, statement: str, values: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        # Sent as one message, the two statements share a transaction and a round trip.
        timed = f"SET LOCAL statement_timeout = {seconds * 1000}; {statement.replace('?', '%s')}"
        with self._connection() as connection:
            cursor = psycopg.ClientCursor(connection).execute(timed.encode(), values)
            cursor.nextset()
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        with self._connection() as connection, connection.transaction():
            if not write:
                self._sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield

    @contextmanager
    def _writer(self) -> Iterator[None]:
        """The lock belongs to a transaction that does nothing else, on a connection of its own."""
        with self._errors(), psycopg.connect(self._url, **_CONNECTION_OPTIONS) as holder, holder.transaction():
            holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not holder.execute(f"SELECT pg_try_advisory_xact_lock({_WRITER_LOCK})").fetchall()[0][0]:
                raise self._busy()
            self._lock_holder = holder
            yield

    def serve(self, versions: dict[int, int]) -> None:
        with self._errors():  # had its connection been lost, another publisher could have deleted what was loaded
            self._lock_holder.execute("SELECT 1")
        super().serve(versions)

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
