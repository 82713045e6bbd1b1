"""Connections to PostgreSQL that notice an outage soon, and names for them that hold no password."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from uth_idl.errors import Refused, UthError

WAIT_SECONDS = 5
_CONNECTIONS = 8
_CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "connect_timeout": WAIT_SECONDS,
    # A server that has vanished sends no error, so the system has to notice.
    "keepalives_idle": WAIT_SECONDS,
    "keepalives_interval": WAIT_SECONDS,
    "tcp_user_timeout": 12 * WAIT_SECONDS * 1000,
}


def name_and_address(url: str, setting: str) -> tuple[str, str]:
    """Both are without the password."""
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        raise Refused(f"{setting} is not a valid PostgreSQL URL") from None  # libpq's message quotes the URL
    # A part of the password has then gone into the host, the port or the name, which are printed.
    if any("@" in str(parts.get(key, "")) for key in ("host", "port")) or re.match(r"\w+://[^/]*:[^/]*/[^?]*@", url):
        raise Refused(f"{setting} has an @ or a / in its password; write it as %40 or %2F")
    port = parts.get("port") or os.environ.get("PGPORT", 5432)
    public = {key: value for key, value in parts.items() if "password" not in key} | {"port": port}
    name = f"postgresql://{parts.get('host', '')}:{port}/{parts.get('dbname', '')}"
    return name, f"postgresql://?{urlencode(public, quote_via=quote)}"


@contextmanager
def failures_of(what: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        raise UthError(f"{what} failed: {cause}") from error


def connect(url: str) -> psycopg.Connection[Any]:
    return psycopg.connect(url, **_CONNECTION_OPTIONS)


def open_pool(url: str) -> ConnectionPool:
    connect(url).close()  # a pool would only say that it timed out
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    # The pool doubles its pause after each failed attempt. If it gives up soon, the next read starts afresh.
    return ConnectionPool(
        url,
        kwargs=_CONNECTION_OPTIONS,
        min_size=0,
        max_size=_CONNECTIONS,
        timeout=WAIT_SECONDS,
        reconnect_timeout=2,
        open=True,
    )


def _is_alive(connection: psycopg.Connection[Any]) -> bool:
    try:
        ConnectionPool.check_connection(connection)
    except psycopg.Error:
        return False
    return True


@contextmanager
def live_connection(pool: ConnectionPool) -> Iterator[psycopg.Connection[Any]]:
    """Tried before it is used, because a write that fails halfway cannot safely be sent again.

    After a restart every idle connection is dead. The pool's own `check` would pause after each, past a request's wait.
    """
    with pool.connection() as connection:
        if _is_alive(connection):
            yield connection
            return
    pool.check()
    with pool.connection() as connection:
        yield connection


def run_timed(
    connection: psycopg.Connection[Any], seconds: int, statement: str, values: tuple[Any, ...]
) -> list[tuple[Any, ...]]:
    """Run a statement whose parameters are written `?`."""
    # Sent as one message, the two statements share a transaction and a round trip.
    timed = f"SET LOCAL statement_timeout = {seconds * 1000}; {statement.replace('?', '%s')}"
    cursor = psycopg.ClientCursor(connection).execute(timed.encode(), values)
    cursor.nextset()
    return cursor.fetchall() if cursor.description else []
