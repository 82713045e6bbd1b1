"""The store for more than one machine: PostgreSQL."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from uth_idl.errors import Refused, UthError
from uth_reporting.store.base import NothingPublished, Store

_WAIT_SECONDS = 10
_CONNECTIONS = 8
_WRITER_LOCK = "hashtext('uth writer ' || current_schema())"


def _without_password(url: str) -> str:
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        raise Refused("[store] url is not a valid PostgreSQL URL") from None  # libpq's message quotes the URL
    host = str(parts.get("host", "")).rpartition("@")[2]  # an unescaped @ puts half the password in the host
    return f"postgresql://{host}/{parts.get('dbname', '')}"


class PostgresStore(Store):
    is_remote = True

    def __init__(self, url: str, *, create: bool = False) -> None:
        super().__init__(_without_password(url))
        self._held = threading.local()
        if "@" in str(conninfo_to_dict(url).get("host", "")):
            raise Refused("[store] url has an @ in its password; write it as %40")
        options: dict[str, Any] = {"autocommit": True, "connect_timeout": _WAIT_SECONDS}
        with self._errors():
            psycopg.connect(url, **options).close()  # a pool would only say that it timed out
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        self._pool = ConnectionPool(
            url, kwargs=options, min_size=1, max_size=_CONNECTIONS, timeout=_WAIT_SECONDS, open=True
        )
        try:
            if not self._sql("SELECT to_regclass('uth_format')")[0][0]:
                if not create:
                    raise NothingPublished(self.name)
                with self._writer():
                    self._create(blob="BYTEA")
            self._check_format()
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
        with self._connection() as connection:
            cursor = connection.execute(statement.replace("?", "%s").encode(), values)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        with self._connection() as connection, connection.transaction():
            if not write:
                self._sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield

    @contextmanager
    def _writer(self) -> Iterator[None]:
        with self._connection():
            if not self._sql(f"SELECT pg_try_advisory_lock({_WRITER_LOCK})")[0][0]:
                raise UthError(f"another command is writing to {self.name}; try again when it has ended")
            try:
                yield
            finally:
                self._sql(f"SELECT pg_advisory_unlock({_WRITER_LOCK})")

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
        self._sql("VACUUM uth_values, uth_suspensions")

    def close(self) -> None:
        self._pool.close()
