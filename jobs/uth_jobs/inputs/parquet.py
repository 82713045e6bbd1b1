"""Parquet. Only the wanted columns are read, and files that give them other types are read apart."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.errors import Objections, Refused
from uth_jobs.columns.faults import FILE
from uth_jobs.columns.times import quotient
from uth_jobs.engine import engine_of
from uth_jobs.inputs.layout import list_names
from uth_jobs.inputs.parquet_types import NANOSECONDS, UUID, ParquetColumn, footer_of, readable
from uth_jobs.inputs.source import Named, Source, Wanted, quoted

_FOOTERS_AT_ONCE = 8
_MANY_FILES, _FEW_ROWS = 100, 10_000
"""Opening so many files, of so few rows each, costs more than keeping their rows."""


def _holds(column: ParquetColumn, meaning: str) -> bool:
    return column.meaning == meaning or any(_holds(member, meaning) for member in column.members)


def _holds_local(column: ParquetColumn) -> bool:
    return column.is_local or any(map(_holds_local, column.members))


def _meant(column: ParquetColumn, value: Column, *, keeps_local: bool) -> Column:
    """Nanoseconds as a timestamp and a UUID as its text, at any depth of structs."""
    if column.meaning == NANOSECONDS and column.kind == T.LongType():
        value = F.timestamp_micros(quotient(value, 1000))
    if keeps_local and column.is_local and not isinstance(column.kind, T.ArrayType):
        return F.to_utc_timestamp(value, F.current_timezone()).cast("timestamp_ntz")
    if column.meaning == UUID:
        return F.regexp_replace(F.lower(F.hex(value)), "^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    changes = _holds(column, NANOSECONDS) or _holds(column, UUID) or (keeps_local and _holds_local(column))
    if not (changes and isinstance(column.kind, T.StructType)):
        return value
    held = [member for member in column.members if member.name in column.kind.names]
    members = (_meant(one, value[one.name], keeps_local=keeps_local).alias(one.name) for one in held)
    return F.when(value.isNotNull(), F.struct(*members))


def _read_alike(
    spark: SparkSession, paths: list[str], used: tuple[ParquetColumn, ...], names: list[str], *, keeps_local: bool
) -> Source:
    if unreadable := [column.name for column in used if column.kind is None]:
        raise Refused(
            f"{paths[0]}: the column {list_names(unreadable)} has a type that cannot be read; save it as text"
        )
    scans, schema = engine_of(spark).scans, readable(used)
    if any(_holds(column, NANOSECONDS) for column in used):
        scans.allow_nanoseconds()
    held = (
        _meant(column, quoted(column.name), keeps_local=keeps_local).alias(column.name)
        for column in used
        if column.name in schema.names
    )
    found = Source.of_table(scans.parquet(paths, schema).select(*held, FILE), F.col(FILE), paths[0])
    empty = [Named(column.name, F.lit(None), T.NullType()) for column in used if column.name not in schema.names]
    return replace(found.with_columns(*empty), names=names)


def sources(spark: SparkSession, paths: list[str], wanted: Wanted, *, keeps_local: bool = False) -> list[Source]:
    """A timestamp with no zone becomes one of UTC, which is quicker to read, unless `keeps_local`."""
    engine, objections = engine_of(spark), Objections()
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as pool:
        footers = {path: pool.submit(footer_of, engine.files, path, engine.scans.nanoseconds) for path in paths}
    alike: dict[tuple[ParquetColumn, ...], list[str]] = defaultdict(list)
    for path, footer in footers.items():
        with objections.noted():
            alike[tuple(column for column in footer.result().columns if wanted(column.name))].append(path)
    found = []
    for used, group in alike.items():
        with objections.noted():
            names = [column.name for column in footers[group[0]].result().columns]
            source = _read_alike(spark, group, used, names, keeps_local=keeps_local)
            size = sum(footers[path].result().rows for path in group)
            is_scattered = len(group) >= _MANY_FILES and size < _FEW_ROWS * len(group)
            found.append(replace(source, size=size, is_scattered=is_scattered))
    objections.refuse()
    return found
