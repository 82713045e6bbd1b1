"""The calendar as column expressions. All is integer arithmetic, so no time zone can touch it."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, end_ms, epoch_day, start_ms, to_yyyymmdd


def quotient(dividend: Column, divisor: Column | int) -> Column:
    """Whole-number division, which unlike `/` does not pass through a float."""
    return F.call_function("div", dividend, F.lit(divisor))


def snowflake_ms(post_id: Column) -> Column:
    return F.shiftright(post_id, SNOWFLAKE_SHIFT) + SNOWFLAKE_EPOCH_MS


def first_snowflake(ms: int) -> int:
    """The least id whose time is not before `ms`, as far as 64 bits reach."""
    return max(-(2**63), min((ms - SNOWFLAKE_EPOCH_MS) << SNOWFLAKE_SHIFT, 2**63 - 1))


def day_of(ms: Column) -> Column:
    """Days since 1970-01-01."""
    return quotient(ms, DAY_MS)


def yyyymmdd(day: Column, days: Days) -> Column:
    """The yyyymmdd of a day, or null outside `days`. A look-up: Spark's date functions are many times slower."""
    table = F.expr(f"array({','.join(str(to_yyyymmdd(each)) for each in days)})")
    place = (day - epoch_day(days.first)).try_cast("int")
    return F.when(place >= 0, F.get(table, place))  # Sail would count a negative place from the end


def yyyymmdd_of_any(day: Column) -> Column:
    """For days that no short range holds."""
    date = F.date_from_unix_date(day.cast("int"))
    return F.year(date) * 10_000 + F.month(date) * 100 + F.dayofmonth(date)


def ms_within(ms: Column, days: Days) -> Column:
    return (ms >= start_ms(days.first)) & (ms < end_ms(days.last))


def yyyymmdd_within(number: Column, days: Days) -> Column:
    return number.between(to_yyyymmdd(days.first), to_yyyymmdd(days.last))


def yyyymmdd_among(number: Column, ranges: Iterable[Days]) -> Column:
    return reduce(or_, (yyyymmdd_within(number, days) for days in ranges), F.lit(False))


def date_of_yyyymmdd(number: Column) -> Column:
    return F.regexp_replace(number.cast("string"), r"^(\d{4})(\d\d)(\d\d)$|.+", "$1-$2-$3").try_cast("date")
