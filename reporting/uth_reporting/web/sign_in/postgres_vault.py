"""The vault for more than one machine."""

from contextlib import AbstractContextManager
from typing import Any

import psycopg

from uth_reporting.store.postgres_connections import (
    WAIT_SECONDS,
    connect,
    failures_of,
    live_connection,
    name_and_address,
    open_pool,
    run_timed,
)
from uth_reporting.web.sign_in.vault_base import TABLE, NoVault, Vault


def _has_table(connection: psycopg.Connection[Any]) -> bool:
    return connection.execute("SELECT to_regclass('uth_sessions')").fetchall()[0][0] is not None


class PostgresVault(Vault):
    def __init__(self, url: str, *, create: bool = True) -> None:
        """Without `create` nothing is written, and a database that has no sessions raises NoVault."""
        self._name, _ = name_and_address(url, "[serve] sessions_url")
        with self._errors():
            with connect(url) as connection, connection.transaction():
                if create:
                    self._prepare(connection)
                elif not _has_table(connection):
                    raise NoVault
            self._pool = open_pool(url)

    @staticmethod
    def _prepare(connection: psycopg.Connection[Any]) -> None:
        """Makes the table unless it was made for us, and fails now if it cannot be written."""
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('uth sessions'))")  # machines may start together
        if not _has_table(connection):
            for statement in TABLE:
                connection.execute(statement.encode())
        connection.execute("INSERT INTO uth_sessions SELECT * FROM uth_sessions WHERE false")
        connection.execute("DELETE FROM uth_sessions WHERE false")

    def _errors(self) -> AbstractContextManager[None]:
        return failures_of(f"the sessions in {self._name}")

    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        with self._errors(), live_connection(self._pool) as connection:
            return run_timed(connection, WAIT_SECONDS, statement, values)

    def close(self) -> None:
        self._pool.close()
