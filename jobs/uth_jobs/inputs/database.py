"""A dataset that is a table or a query in PostgreSQL. No engine is needed to look at one, and no Java to read it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import IO, Any

import psycopg
from psycopg import sql

from uth_idl.days import Days
from uth_idl.errors import Refused, UthError
from uth_idl.settings.datasets import PASSWORD_VARIABLE, DatasetSettings
from uth_jobs.inputs.layout import list_names
from uth_jobs.inputs.source import Wanted
from uth_reporting.store.postgres_connections import connect, failures_of, name_and_address

TIMES = ("date", "timestamp", "timestamptz")

_PLAUSIBLE = Days(date(1970, 1, 1), date(4999, 12, 31))
_BEGIN = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL client_encoding = 'UTF8';
    SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL jit = off"""
_COLUMNS = (
    "SELECT attname, atttypid FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"
)
_IN_THE_QUERY, _IN_A_VALUE = "42", ("22", "P0")
"""Classes of SQLSTATE."""


class Database:
    """One snapshot of it, from the first question until `close`."""

    def __init__(self, url: str, password: str | None = None) -> None:
        self.name = name_and_address(url, "the database's url")[0]
        password = password or os.environ.get(PASSWORD_VARIABLE)
        with failures_of(f"the database {self.name}"):
            self.connection = connect(psycopg.conninfo.make_conninfo(url, password=password, application_name="uth"))
            self.connection.execute(_BEGIN)

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def asking(self, what: str) -> Iterator[psycopg.Cursor[Any]]:
        """A failure leaves the snapshot usable."""
        with failures_of(f"the database {self.name}"):
            try:
                with self.connection.transaction(), self.connection.cursor() as cursor:
                    yield cursor
            except psycopg.Error as error:
                if (state := error.sqlstate or "").startswith(_IN_THE_QUERY):
                    raise Refused(f"{what} cannot be read: {error.diag.message_primary}") from None
                if state.startswith(_IN_A_VALUE):  # its message may quote a row
                    raise UthError(f"{what} failed on a row's value: {type(error).__name__} ({state})") from None
                raise


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """Each `{name}` becomes that variable's SQL, which may name others."""
    for _ in range(len(variables) + 1):
        text, before = re.sub(r"\{(\w+)\}", lambda found: variables.get(found[1], found[0]), text), text
        if text == before:
            return text
    raise Refused("[inputs.variables] name each other in a circle")


@dataclass
class Relation:
    database: Database
    dataset: str
    settings: DatasetSettings
    variables: Mapping[str, str]
    wanted: Wanted
    only: tuple[str, Sequence[int]] | None = None
    """A column, and the values that it must have."""

    def _asking(self) -> Any:
        return self.database.asking(f"[inputs.{self.dataset}]")

    @staticmethod
    def _bounds(days: Days) -> dict[str, sql.Literal]:
        first, last = (min(max(day, _PLAUSIBLE.first), _PLAUSIBLE.last) for day in (days.first, days.last))
        return {"from": sql.Literal(str(first)), "until": sql.Literal(str(last + timedelta(1)))}

    def _rows(self, days: Days) -> sql.SQL:
        if self.settings.table:
            return sql.SQL(self.settings.table)
        bounds = self._bounds(days if self.settings.partition else _PLAUSIBLE)
        variables = {**self.variables, **{name: value.as_string() for name, value in bounds.items()}}
        return sql.SQL(f"({with_variables(str(self.settings.query), variables).strip().rstrip(';')}\n) AS given")

    @cached_property
    def every_column(self) -> dict[str, str]:
        """With its type. A table's come from the catalog, since a role may have the right to only some."""
        with self._asking() as cursor:
            if self.settings.table:
                found = cursor.execute(_COLUMNS, [self.settings.table]).fetchall()
            else:
                cursor.execute(sql.SQL("SELECT * FROM {} LIMIT 0").format(self._rows(_PLAUSIBLE)))
                found = [(column.name, column.type_code) for column in cursor.description]
        known = psycopg.postgres.types
        return {name: kind.name if (kind := known.get(oid)) and kind.oid == oid else "text" for name, oid in found}

    @property
    def columns(self) -> dict[str, str]:
        """Those that are read."""
        return {name: kind for name, kind in self.every_column.items() if self.wanted(name)}

    def _partition(self) -> sql.Identifier | None:
        if not (given := self.settings.partition):
            return None
        times = [name for name, kind in self.every_column.items() if kind in TIMES]
        if name := next((name for name in times if name.lower() == given.lower()), None):
            return sql.Identifier(name)
        raise Refused(f"[inputs.{self.dataset}] partition must be a date or a time (those are: {list_names(times)})")

    def _select(self, days: Days) -> sql.Composed:
        def value(name: str, kind: str) -> sql.Composed:
            finite = "CASE WHEN {0} BETWEEN '0001-01-02' AND '9999-12-30' THEN {0} END AS {0}"
            return sql.SQL(finite if kind in TIMES else "{0}").format(sql.Identifier(name))

        values = sql.SQL(", ").join(value(*pair) for pair in self.columns.items())
        select = sql.SQL("SELECT {} FROM {}").format(values, self._rows(days))
        conditions: list[sql.Composable] = [sql.SQL("true")]
        if day := self._partition():
            within = sql.SQL("(({day} >= {from} AND {day} < {until}) OR {day} IS NULL)")
            conditions.append(within.format(day=day, **self._bounds(days)))
        if self.only:
            conditions.append(
                sql.SQL("{} = ANY({}::bigint[])").format(sql.Identifier(self.only[0]), list(self.only[1]))
            )
        return select + sql.SQL(" WHERE ") + sql.SQL(" AND ").join(conditions)

    def digests(self, days: Days) -> dict[date | None, str]:
        """Of the rows of each day, or of none. The order in which they were committed does not change one."""
        day = self._partition() or sql.SQL("NULL")
        query = sql.SQL("SELECT {}::date, count(*), sum(hashtextextended(one::text, 0)) FROM ({}) one GROUP BY 1")
        with self._asking() as cursor:
            return {
                own: f"{count} {digest}" for own, count, digest in cursor.execute(query.format(day, self._select(days)))
            }

    def copy_to(self, file: IO[bytes], days: Days) -> None:
        """As CSV in which only a null has no quotes."""
        statement = sql.SQL("COPY ({}) TO STDOUT (FORMAT csv, FORCE_QUOTE *, NULL 'null')").format(self._select(days))
        with self._asking() as cursor, cursor.copy(statement) as rows:
            file.writelines(rows)
