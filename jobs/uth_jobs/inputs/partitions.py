"""Leaves out the rows whose partition column says that they lie outside the days of a run."""

from dataclasses import replace
from datetime import date

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import EARLIEST_MS, LATEST_MS, Days, end_ms, start_ms, to_yyyymmdd
from uth_jobs.columns.faults import FILE, PARTITION
from uth_jobs.columns.times import date_of_yyyymmdd, day_of
from uth_jobs.inputs.source import Named, Source

_PLAUSIBLE = Days(date(1974, 1, 1), date(4999, 12, 30))


def _date(partition: Named) -> Column:
    """Null for a value that is no day."""
    value = partition.column
    if isinstance(partition.kind, T.TimestampType):  # in UTC, whatever the session's zone
        value = F.unix_millis(value)
    elif isinstance(partition.kind, T.DateType | T.TimestampNTZType):
        return value.cast("date")
    text, ms = value.cast("string"), value.try_cast("long")
    of_ms = F.when(ms.between(EARLIEST_MS, LATEST_MS), F.date_from_unix_date(day_of(ms).try_cast("int")))
    written_out = F.when(text.rlike(r"^\d{4}-\d\d?-\d\d?( 00:00:00)?$"), text.try_cast("date"))
    return F.coalesce(written_out, date_of_yyyymmdd(text), of_ms)


def _is_outside(partition: Named, days: Days) -> Column:
    """Where the type allows it, plain comparisons with constants, which a database can be given."""
    value, kind = partition.column, partition.kind
    start, end = start_ms(days.first), end_ms(days.last)
    if isinstance(kind, T.TimestampType):
        return (value < F.timestamp_millis(F.lit(start))) | (value >= F.timestamp_millis(F.lit(end)))
    if isinstance(kind, T.TimestampNTZType):
        first, last = (F.lit(text).cast(kind) for text in (str(days.first), f"{days.last} 23:59:59.999999"))
        return (value < first) | (value > last)
    if isinstance(kind, T.IntegralType):
        is_day = value.between(to_yyyymmdd(_PLAUSIBLE.first), to_yyyymmdd(_PLAUSIBLE.last))
        as_day = is_day & ~value.between(to_yyyymmdd(days.first), to_yyyymmdd(days.last))
        return as_day | (value.between(EARLIEST_MS, LATEST_MS) & ~value.between(start, end - 1))
    first, last = (F.lit(str(day)).cast("date") for day in (days.first, days.last))
    return ~(value if isinstance(kind, T.DateType) else _date(partition)).between(first, last)


def column_named(source: Source, name: str) -> Named | None:
    return next((column for column in source.columns if column.name.lower() == name.lower()), None)


def with_day_in_file(source: Source, partition: Named) -> Source:
    """FILE gets the row's day as a `date=` folder, by which one dump of a dataset is told from another."""
    file, folder = F.col(FILE), F.concat(F.lit(f"/{PARTITION}="), _date(partition).cast("string"), F.lit("/"))
    dated = F.when(folder.isNull() | file.contains(folder), file).otherwise(F.concat(file, folder))
    return replace(source, rows=source.rows.withColumn(FILE, dated))


def within(source: Source, partition: Named, days: Days) -> Source:
    """A row whose day cannot be told stays."""
    first = min(max(days.first, _PLAUSIBLE.first), _PLAUSIBLE.last)
    bounded = Days(first, max(first, min(days.last, _PLAUSIBLE.last)))
    if bounded == _PLAUSIBLE:
        return source
    is_outside = _is_outside(partition, bounded)
    is_plain = not isinstance(partition.kind, T.StringType)
    stays = partition.column.isNull() | ~is_outside if is_plain else ~is_outside.eqNullSafe(True)
    return source.where(stays)
