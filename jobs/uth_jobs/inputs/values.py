"""Gives each field its IDL type, and says what is wrong where that cannot be done."""

from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from thriftpy2.thrift import TType

from uth_idl.days import EARLIEST_MS, LATEST_MS
from uth_idl.labels import MAX_LABEL_LENGTH
from uth_idl.structs import COVERAGE_USER_ID, Struct
from uth_jobs.inputs.layout import FAULT, FILE, FOUND, Leaf, fault, leaves
from uth_jobs.schemas import spark_type
from uth_jobs.sources import stripped
from uth_jobs.times import date_of_yyyymmdd

MISSING = "is missing"

_ISO_TIME = r"^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:[Zz]|UTC|([+-]\d\d(?::?\d\d)?))?)?$"
_FLOAT = r"^[+-]?\d+([.,]\d+|([.,]\d*)?[eE][+-]?\d+)$"
_LABELS = ("label", "labelType")


class _Parsed(NamedTuple):
    given: Column
    """The input, null where it is absent."""
    value: Column
    faults: list[tuple[Column, str]]


def _is_time(leaf: Leaf) -> bool:
    return leaf.name.endswith(("Ms", "Msec"))


def _as_text(column: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.DoubleType):  # pandas turns a column of integers with a null into doubles and NaN
        exact = (F.abs(column) < 2**53) & (column == F.rint(column))
        return F.when(exact, column.cast("long").cast("string")).when(~F.isnan(column), column.cast("string"))
    return F.nullif(stripped(column.cast("string")), F.lit(""))


def _iso_ms(text: Column) -> Column:
    def part(number: int, default: str) -> Column:
        return F.coalesce(F.nullif(F.regexp_extract(text, _ISO_TIME, number), F.lit("")), F.lit(default))

    # Written out with an offset, so that the session's time zone has no say.
    whole = F.concat(part(1, "?"), F.lit("T"), part(2, "00:00"), part(3, ":00"), part(4, "Z"))
    return F.unix_millis(whole.try_cast("timestamp"))


def _number(leaf: Leaf, column: Column, kind: T.DataType) -> _Parsed:
    target = spark_type(leaf.field.kind)
    if isinstance(kind, T.IntegralType):
        value = column if kind == target else column.try_cast(target)
        return _Parsed(column, value, [] if kind == target else [(value.isNull(), "is too large")])
    if _is_time(leaf) and isinstance(kind, T.TimestampType):
        return _Parsed(column, F.unix_millis(column), [])
    if _is_time(leaf) and isinstance(kind, T.TimestampNTZType):
        return _Parsed(column, F.timestamp_diff("MILLISECOND", F.expr("TIMESTAMP_NTZ '1970-01-01'"), column), [])
    text = _as_text(column, kind)
    # A float holds 15 digits exactly, so "1001.0" has lost nothing.
    value = F.regexp_extract(text, r"^([+-]?\d+$|\d{1,15}(?=\.0+$))", 1).try_cast(target)
    if _is_time(leaf):
        value, wanted = F.coalesce(value, _iso_ms(text)), "epoch milliseconds or an ISO 8601 time"
    else:
        wanted = f"a whole number of at most {64 if isinstance(target, T.LongType) else 32} bits"
    rounded = "is written like 1.5E+18, so a spreadsheet or a float may have rounded it; export it as text"
    return _Parsed(text, value, [(value.isNull() & text.rlike(_FLOAT), rounded), (value.isNull(), f"is not {wanted}")])


def _parse(leaf: Leaf, column: Column, kind: T.DataType) -> _Parsed:
    if leaf.is_union:
        return _Parsed(column, column, [(F.size(column) > 1, "has more than one member")])
    if leaf.field.kind.code == TType.STRING:
        text = _as_text(column, kind)
        return _Parsed(text, text, [])
    if leaf.field.kind.code != TType.BOOL:
        return _number(leaf, column, kind)
    if isinstance(kind, T.BooleanType):
        return _Parsed(column, column, [])
    text = _as_text(column, kind)
    return _Parsed(text, text.try_cast("boolean"), [(text.try_cast("boolean").isNull(), "is not true or false")])


def _out_of_bounds(leaf: Leaf, value: Column) -> list[tuple[Column, str]]:
    if _is_time(leaf):
        small = ((value < EARLIEST_MS) & (value != 0), "is too small for epoch milliseconds; is it in seconds?")
        large = (value >= LATEST_MS, "is too large for epoch milliseconds; is it in microseconds?")
        return [small] if leaf.name == "expiresAtMsec" else [small, large]  # "never" is often the largest integer
    if leaf.name == "userId":
        return [(value == COVERAGE_USER_ID, f"is {COVERAGE_USER_ID}, which is reserved")]
    if leaf.name in _LABELS:
        return [
            (F.length(value) > MAX_LABEL_LENGTH, f"is longer than {MAX_LABEL_LENGTH} characters"),
            (~F.is_valid_utf8(value) | value.contains("\ufffd"), "is not UTF-8 text"),
            (value.startswith("{") | value.startswith("["), "is an object or a list, not a name"),
        ]
    if leaf.name.endswith("Yyyymmdd"):
        return [(date_of_yyyymmdd(value).isNull(), "is not a day written as yyyymmdd")]
    is_count = leaf.field.kind.code in (TType.I32, TType.I64) and not leaf.name.endswith("Id")
    return [(value < 0, "is negative")] if is_count else []


def typed(raw: DataFrame, struct: Struct) -> DataFrame:
    """The same columns with the IDL's types, and the first thing wrong with each row in FAULT."""
    schema, values, faults = raw.schema, [], []
    for leaf in leaves(struct):
        parsed = _parse(leaf, F.col(leaf.name), schema[leaf.name].dataType)
        values.append(parsed.value.alias(leaf.name))
        if leaf.field.required:
            faults.append(fault(parsed.given.isNull(), leaf.path, MISSING))
        faults += [fault(parsed.given.isNotNull() & wrong, leaf.path, reason) for wrong, reason in parsed.faults]
        faults += [fault(wrong, leaf.path, reason) for wrong, reason in _out_of_bounds(leaf, parsed.value)]
    return raw.select(*values, FILE, F.coalesce(FAULT, *faults).alias(FAULT), FOUND)
