"""Rows as a reader finds them, with the platform's own columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_jobs.columns.faults import FAULT, FILE, FOUND

Wanted = Callable[[str], bool]
"""Whether a column of that name is needed."""


class Named(NamedTuple):
    """One of the platform's columns. Two may have one name, which Spark's own columns should not."""

    name: str
    column: Column
    kind: T.DataType = T.StringType()


@dataclass(frozen=True)
class Source:
    rows: DataFrame
    """It has FILE, FAULT, FOUND, and whatever `columns` are made from."""
    columns: list[Named]
    """At least those that are wanted."""
    names: list[str]
    """Of all the columns."""
    place: str | None
    """Where the names are written. None if each row has its own, as in JSON."""
    is_costly: bool = False
    """Whether reading it again would cost more than keeping the result, or could give other rows."""
    found_by: dict[str, str] = field(default_factory=dict)
    """The expression or the column that gave each field."""
    size: int | None = None
    """The number of its rows, where that is known without reading them."""
    is_scattered: bool = False
    """Whether it lies in so many small files that it should be gathered before any work is done on each."""

    @classmethod
    def of_table(cls, table: DataFrame, file: Column, place: str) -> Self:
        columns = [Named(top.name, quoted(top.name), top.dataType) for top in table.schema if top.name != FILE]
        origin = {FILE: file, FAULT: F.lit(None).cast("string"), FOUND: F.lit(None).cast("array<string>")}
        return cls(table.withColumns(origin), columns, [column.name for column in columns], place)

    def where(self, condition: Column) -> Self:
        return replace(self, rows=self.rows.where(condition), size=None)

    def with_columns(self, *more: Named) -> Self:
        return replace(self, columns=[*self.columns, *more], names=[*self.names, *(column.name for column in more)])

    def with_folder_keys(self, keys: set[str]) -> Self:
        """Folders like `key=value` are columns too, unless the files have one of that name."""
        own = set(map(str.lower, self.names))
        return self.with_columns(*(Named(key, _folder_value(key)) for key in sorted(keys) if key.lower() not in own))


def quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def _folder_value(key: str) -> Column:
    value = F.regexp_extract(FILE, f".*/{re.escape(key)}=([^/]*)/", 1)
    for _ in ("as a URI", "as a folder's name"):
        value = F.coalesce(F.try_url_decode(F.replace(value, F.lit("+"), F.lit("%2B"))), value)
    return F.when(~value.isin("", "__HIVE_DEFAULT_PARTITION__"), value)
