"""Gives each field its IDL type, and says what is wrong where that cannot be done."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from thriftpy2.thrift import TType

from uth_idl.days import EARLIEST_MS, LATEST_MS
from uth_idl.labels import LABEL_FAULTS
from uth_idl.structs import COVERAGE_USER_ID, Struct
from uth_jobs.columns.faults import FAULT, FILE, FOUND, IS_BAD, with_faults
from uth_jobs.columns.sources import stripped
from uth_jobs.columns.times import date_of_yyyymmdd
from uth_jobs.inputs.layout import MANY_MEMBERS, Leaf, leaves

MISSING = "is missing"

_ISO_TIME = r"^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:[Zz]|UTC|([+-]\d\d(?::?\d\d)?))?)?$"
_FLOAT = r"^[+-]?\d+([.,]\d+|([.,]\d*)?[eE][+-]?\d+)$"
_SECONDS = r"^(\d{9,10}\.\d+|\d\.\d+E9)$"
_TOO_SMALL = "is too small for epoch milliseconds; is it in seconds?"
_LABELS = ("label", "labelType")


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


def _is_native(leaf: Leaf, kind: T.DataType) -> bool:
    """Whether a column can be used as it is. Any other is read as text."""
    if leaf.field.kind.code == TType.BOOL:
        return isinstance(kind, T.BooleanType)
    if leaf.field.kind.code == TType.STRING:
        return False
    is_timestamp = isinstance(kind, T.TimestampType | T.TimestampNTZType)
    return leaf.is_union or isinstance(kind, T.IntegralType) or (_is_time(leaf) and is_timestamp)


def _value(leaf: Leaf, given: Column, kind: T.DataType) -> Column:
    """The value in the IDL's type, or null if it has none."""
    if leaf.is_union:
        return given
    target = leaf.spark_type
    if isinstance(kind, T.TimestampType):
        return F.unix_millis(given)
    if isinstance(kind, T.TimestampNTZType):
        return F.unix_millis(F.concat(given.cast("string"), F.lit("Z")).try_cast("timestamp"))  # as UTC, in any session
    if isinstance(kind, T.StringType) and isinstance(target, T.IntegralType):
        # A float holds 15 digits exactly, so "1001.0" has lost nothing.
        number = F.regexp_replace(given, r"(?s)^(?:([+-]?[0-9]+)|([0-9]{1,15})\.0+|.*)$", "$1$2").try_cast(target)
        return F.coalesce(number, _iso_ms(given)) if _is_time(leaf) else number
    return given if kind == target else given.try_cast(target)


def _unreadable(leaf: Leaf, given: Column, value: Column) -> list[tuple[Column, str]]:
    if leaf.is_union:
        return [(given == MANY_MEMBERS, "has more than one member")]
    failed, code = given.isNotNull() & value.isNull(), leaf.field.kind.code
    if code in (TType.BOOL, TType.STRING):
        return [(failed, "is not true or false")] if code == TType.BOOL else []
    number = f"a whole number of at most {64 if code == TType.I64 else 32} bits"
    rounded = "is written like 1.5E+18, so a spreadsheet or a float may have rounded it; export it as text"
    in_seconds = [(failed & given.cast("string").rlike(_SECONDS), _TOO_SMALL)] if _is_time(leaf) else []
    return [
        *in_seconds,
        (failed & given.cast("string").rlike(_FLOAT), rounded),
        (failed, f"is not {'epoch milliseconds or an ISO 8601 time' if _is_time(leaf) else number}"),
    ]


def _out_of_bounds(leaf: Leaf, value: Column) -> list[tuple[Column, str]]:
    if _is_time(leaf):
        small = ((value < EARLIEST_MS) & (value != 0), _TOO_SMALL)
        large = (value >= LATEST_MS, "is too large for epoch milliseconds; is it in microseconds?")
        return [small] if leaf.name == "expiresAtMsec" else [small, large]  # "never" is often the largest integer
    if leaf.name == "userId":
        return [(value == COVERAGE_USER_ID, f"is {COVERAGE_USER_ID}, which is reserved")]
    if leaf.name in _LABELS:
        # A pattern sees bytes that are not UTF-8 as U+FFFD.
        return [(value.rlike(pattern), reason) for reason, pattern in LABEL_FAULTS.items()]
    if leaf.name.endswith("Yyyymmdd"):
        return [(date_of_yyyymmdd(value).isNull(), "is not a day written as yyyymmdd")]
    is_count = leaf.field.kind.code in (TType.I32, TType.I64) and not leaf.name.endswith("Id")
    return [(value < 0, "is negative")] if is_count else []


def typed(raw: DataFrame, struct: Struct) -> DataFrame:
    """The same columns with the IDL's types, and the first thing wrong with each row in FAULT."""
    # Three projections, each naming what the one before computed. As one expression, this outgrows a JVM method.
    wanted, kinds = leaves(struct), {field.name: field.dataType for field in raw.schema}
    texts = [leaf.name for leaf in wanted if not _is_native(leaf, kinds[leaf.name])]
    frame = raw.select(*(_as_text(F.col(name), kinds[name]).alias(name) if name in texts else name for name in kinds))
    kinds |= dict.fromkeys(texts, T.StringType())
    frame = frame.withColumns({f"_{leaf.name}": _value(leaf, F.col(leaf.name), kinds[leaf.name]) for leaf in wanted})
    faults = []
    for leaf in wanted:
        given, value = F.col(leaf.name), F.col(f"_{leaf.name}")
        checks = [(given.isNull(), MISSING)] if leaf.field.required else []
        if leaf.is_union or kinds[leaf.name] != leaf.spark_type:
            checks += _unreadable(leaf, given, value)
        # For a column that the input lacks, this folds to false. A null would keep Sail from skipping row groups.
        checks += [(value.isNotNull() & wrong, reason) for wrong, reason in _out_of_bounds(leaf, value)]
        faults += [(wrong, leaf.path, reason) for wrong, reason in checks]
    values = [F.col(f"_{leaf.name}").alias(leaf.name) for leaf in wanted]
    return with_faults(frame, faults).select(*values, FILE, FAULT, IS_BAD, FOUND)
