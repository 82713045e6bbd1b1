"""Gives each field its IDL type, and says what is wrong where that cannot be done."""

from collections.abc import Container, Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from thriftpy2.thrift import TType

from uth_idl.days import EARLIEST_MS, LATEST_MS
from uth_idl.ids import MAX_TEXT_ID_LENGTH
from uth_idl.labels import LABEL_FAULTS
from uth_idl.structs import COVERAGE_USER_ID, Struct
from uth_jobs.columns.faults import AS_GIVEN, FAULT, FILE, FOUND, IS_BAD, with_more_faults
from uth_jobs.columns.ids import canonical, stable_id, text_of
from uth_jobs.columns.sources import stripped
from uth_jobs.columns.times import date_of_yyyymmdd
from uth_jobs.inputs.layout import MANY_MEMBERS, Leaf, leaves
from uth_jobs.inputs.written_times import EITHER_ORDER, SERIAL_DATE, Clock

Check = tuple[Column, str]

MISSING = "is missing"

_FLOAT = r"^[+-]?\d+([.,]\d+|([.,]\d*)?[eE][+-]?\d+)$"
_WHOLE_FLOAT = r"^(-?[0-9]{1,15}\.0+|[0-9]\.[0-9]+E([0-9]|1[0-4]))$"
"""A float holds 15 digits exactly, so these have lost nothing. A spreadsheet, which rounds, writes `E+`."""
_FRACTION = r"^[0-9]{9,19}\.[0-9]+$"
_LABELS = ("label", "labelType", "labelScope")
_FREE_TEXTS = ("publicReason", "detector")

TRUE, FALSE = ("true", "t", "yes", "y", "on", "1", "1.0"), ("false", "f", "no", "n", "off", "0", "0.0")
_NULL_WORDS = ("null", "\\n", "none", "nil", "na", "n/a", "#n/a", "<na>", "nan", "nat", "undefined")
"""In any letter case, for every field that is not text."""
_NO_ID = (0, -1)
_NO_TEXT_ID = ("0", "-1", "0.0", "-1.0", "00000000-0000-0000-0000-000000000000", *_NULL_WORDS)
_NO_TIME = (0, -1, -62_135_596_800_000)
"""What ClickHouse and protobuf, Java, and Go write for a time that is not set."""
_ROUNDED = "is written like 1.5E+18, so a spreadsheet or a float may have rounded it; export it as text"
_TEXT_ID_FAULTS = {
    _ROUNDED: r"^[0-9](([.,][0-9]+)?[eE]\+|\.[0-9]+E)[0-9]+$",
    "is written like 41.0, which as text is not the id 41; export it as text": r"^-?[0-9]+\.0$",
    "is true or false, not an id; for a flag there is isRepost": "(?i)^(true|false)$",
    f"is longer than {MAX_TEXT_ID_LENGTH} characters": rf"(?s)^.{{{MAX_TEXT_ID_LENGTH + 1}}}",
    "is not UTF-8 text": "\ufffd",
    "is an object or a list": r'^(\{"|\[)',
}
_FINER_UNITS = {"microseconds": 10**15, "nanoseconds": 10**18}
"""A time of this century lies between one and five times as much. Other large expiries stand for "never"."""


def _ms_of_timestamp(column: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.TimestampType):
        return F.unix_millis(column)
    return F.unix_millis(F.concat(column.cast("string"), F.lit("Z")).try_cast("timestamp"))  # as UTC, in any session


def as_text(column: Column, kind: T.DataType) -> Column:
    """A value of any type as text that loses nothing. Null for one that is empty."""
    if isinstance(kind, T.DoubleType):  # pandas turns a column of integers with a null into doubles and NaN
        exact = (F.abs(column) < 2**53) & (column == F.rint(column))
        return F.when(exact, column.cast("long").cast("string")).when(~F.isnan(column), column.cast("string"))
    if isinstance(kind, T.FloatType):  # it holds seven digits
        rounded = F.concat(column.cast("double").try_cast("long").cast("string"), F.lit("E+0"))
        return F.when(F.abs(column) < 2**24, as_text(column.cast("double"), T.DoubleType())).otherwise(rounded)
    if isinstance(kind, T.DecimalType):
        return F.regexp_replace(column.cast("string"), r"\.0*$", "")
    if isinstance(kind, T.TimestampType):
        return _ms_of_timestamp(column, kind).cast("string")
    if isinstance(kind, T.StructType | T.MapType | T.ArrayType):
        return F.when(column.isNotNull(), F.to_json(column))
    if isinstance(kind, T.BinaryType):  # MySQL's BIT, or text that was not marked as such
        bit = F.when(F.hex(column).isin("00", "01"), F.substring(F.hex(column), 2, 1))
        return F.coalesce(bit, as_text(column.try_cast("string"), T.StringType()))
    return F.nullif(stripped(column.cast("string")), F.lit(""))


def united(frames: Sequence[DataFrame], struct: Struct) -> DataFrame:
    """Frames with a column for each field, as one. Where their types differ, the field becomes text."""
    kinds = [{column.name: column.dataType for column in frame.schema} for frame in frames]
    mixed = [leaf.name for leaf in leaves(struct) if any(own[leaf.name] != kinds[0][leaf.name] for own in kinds)]

    def alike(frame: DataFrame, own: dict[str, T.DataType]) -> DataFrame:
        others = [name for name in mixed if not isinstance(own[name], T.StringType)]
        return frame.withColumns({name: as_text(F.col(name), own[name]) for name in others}) if others else frame

    return reduce(DataFrame.unionByName, map(alike, frames, kinds))


def _number(leaf: Leaf, text: Column, clock: Clock) -> Column:
    """The usual spelling comes first, since a later one is tried only for the rows that need it."""
    is_digits = text.rlike("^[+-]?[0-9]+$")
    is_float = text.rlike(f"{_WHOLE_FLOAT}|{_FRACTION}" if leaf.is_time else _WHOLE_FLOAT)
    fraction = text.try_cast("double")
    number = F.when(is_digits, text.try_cast(leaf.spark_type))
    if leaf.is_time:
        return number.when(is_float, fraction.try_cast("long")).otherwise(clock.ms(text))
    return number.when(is_float & (fraction == F.rint(fraction)), fraction.try_cast(leaf.spark_type))


class _Field:
    """One field on its way from the type that it was given in to the IDL's."""

    def __init__(self, leaf: Leaf, kind: T.DataType, clock: Clock, *, text_ids: bool) -> None:
        self.clock = clock
        self.leaf, self.kind, self.code = leaf, kind, leaf.field.kind.code
        self.is_text_id = text_ids and leaf.is_id
        self.given, self.value = F.col(leaf.name), F.col(f"_{leaf.name}")
        is_timestamp = isinstance(kind, T.TimestampType | T.TimestampNTZType)
        self.is_timestamp = leaf.is_time and is_timestamp
        if leaf.is_union or self.code == TType.BOOL:
            self.is_text = not (leaf.is_union or isinstance(kind, T.BooleanType))
        else:
            is_number = self.is_timestamp or isinstance(kind, T.IntegralType)
            self.is_text = self.is_text_id or self.code == TType.STRING or not is_number

    def cleaned(self) -> Column:
        if self.is_timestamp:
            ms = _ms_of_timestamp(self.given, self.kind)
            return self.clock.in_utc(ms) if isinstance(self.kind, T.TimestampNTZType) else ms
        return as_text(self.given, self.kind) if self.is_text else self.given

    def _is_absent(self) -> Column:
        return self.given.isNull() | F.lower(self.given).isin(*_NULL_WORDS) if self.is_text else self.given.isNull()

    def converted(self) -> Column:
        """The value in the IDL's type, or null if it has none."""
        if self.leaf.is_union or self.code == TType.STRING or (self.kind == self.leaf.spark_type and not self.is_text):
            return self.given
        if self.is_text_id:
            is_none = F.lit(False) if self.leaf.field.required else F.lower(self.given).isin(*_NO_TEXT_ID)
            return F.when(~is_none, stable_id(self.given))
        if not self.is_text:
            return self.given.try_cast(self.leaf.spark_type)
        if self.code == TType.BOOL:
            return F.when(F.lower(self.given).isin(*FALSE), False).when(F.lower(self.given).isin(*TRUE), True)
        return _number(self.leaf, self.given, self.clock)

    def _stands_for_none(self) -> tuple[int, ...]:
        """Formats that have no null write these. A creation time of 0 is only "long ago"."""
        if self.leaf.is_time and not (self.leaf.field.required and self.leaf.name == "createdAtMsec"):
            return _NO_TIME
        return _NO_ID if self.leaf.is_id and not self.leaf.field.required else ()

    def final(self) -> Column:
        none = self._stands_for_none()
        return F.when(~self.value.isin(*none), self.value) if none else self.value

    def _unreadable(self) -> list[Check]:
        given, leaf = self.given, self.leaf
        if leaf.is_union:
            return [(given == MANY_MEMBERS, "has more than one member")]
        if self.is_text_id:
            return [(self.value.isNotNull() & given.rlike(pattern), why) for why, pattern in _TEXT_ID_FAULTS.items()]
        if self.code == TType.STRING or self.kind == leaf.spark_type:
            return []
        failed, text = self.value.isNull() & ~self._is_absent(), given.cast("string")
        if self.code == TType.BOOL:
            return [(failed, "is not true or false")]
        wanted = f"a whole number of at most {64 if self.code == TType.I64 else 32} bits"
        hint = "; if ids are text, set [inputs] text_ids = true" if leaf.is_id else ""
        return [
            *(self._unclear_time(failed) if leaf.is_time and self.is_text else []),
            (failed & text.rlike(_FLOAT), _ROUNDED),
            (failed, f"is not {'epoch milliseconds or an ISO 8601 time' if leaf.is_time else wanted}{hint}"),
        ]

    def _unclear_time(self, failed: Column) -> list[Check]:
        def written(wrong: Column, pattern: str) -> Column:
            return F.when(wrong, self.given.rlike(pattern)).otherwise(False)

        serial = written(failed | (self.value < EARLIEST_MS), SERIAL_DATE)
        checks = [(serial, "is a spreadsheet's count of days; format the column as a date and time, and save it again")]
        order = 'could have its day or its month first; set date_order = "day-first" or "month-first" for its dataset'
        return checks if self.clock.order else [*checks, (written(failed, EITHER_ORDER), order)]

    def _time_out_of_bounds(self) -> list[Check]:
        value, large = self.value, "is too large for epoch milliseconds"
        checks = [((value < EARLIEST_MS) & (value != 0), "is too small for epoch milliseconds; is it in seconds?")]
        checks += [(value.between(one, 5 * one), f"{large}; is it in {unit}?") for unit, one in _FINER_UNITS.items()]
        return checks if self.leaf.name == "expiresAtMsec" else [*checks, (value >= LATEST_MS, large)]

    def _out_of_bounds(self) -> list[Check]:
        value, name = self.value, self.leaf.name
        if self.leaf.is_time:
            return self._time_out_of_bounds()
        if name == "userId":
            return [(value == COVERAGE_USER_ID, f"is {COVERAGE_USER_ID}, which is reserved")]
        if name in _LABELS:  # a pattern sees bytes that are not UTF-8 as U+FFFD
            return [(value.rlike(pattern), reason) for reason, pattern in LABEL_FAULTS.items()]
        if self.code == TType.STRING and name not in _FREE_TEXTS:
            return [(value.startswith("{") | value.startswith("["), "is an object or a list, not a word")]
        if name.endswith("Yyyymmdd"):
            return [(date_of_yyyymmdd(value).isNull(), "is not a day written as yyyymmdd")]
        is_count = self.code in (TType.I32, TType.I64) and not self.leaf.is_id
        return [(value < 0, "is negative")] if is_count else []

    def checks(self) -> list[Check]:
        missing = [(self.final().isNull(), MISSING)] if self.leaf.field.required else []
        # For a column that the input lacks, this folds to false. A null would keep Sail from skipping row groups.
        is_set = self.final().isNotNull()
        bounds = [(is_set & wrong, reason) for wrong, reason in self._out_of_bounds()]
        return [*self._unreadable(), *missing, *bounds]


def typed(
    raw: DataFrame, struct: Struct, *, text_ids: bool = False, clock: Clock | None = None, absent: Container[str] = ()
) -> DataFrame:
    """The same columns with the IDL's types, and the first thing wrong with each row in FAULT.

    With `text_ids`, each id also has its text, in a column like `userIdText`. The fields that are known to be `absent`
    need no checks, unless they are required.
    """
    kinds = {column.name: column.dataType for column in raw.schema}
    every = [_Field(leaf, kinds[leaf.name], clock or Clock(), text_ids=text_ids) for leaf in leaves(struct)]
    fields = [field for field in every if field.leaf.field.required or field.leaf.name not in absent]
    # Several projections, each naming what the one before computed. As one expression, this outgrows a JVM method.
    frame = raw.withColumns({field.leaf.name: field.cleaned() for field in fields} | {IS_BAD: F.isnotnull(FAULT)})
    frame = frame.withColumns({f"_{field.leaf.name}": field.converted() for field in fields})
    faults = [(wrong, field.leaf.path, reason) for field in fields for wrong, reason in field.checks()]

    def unless_absent(field: _Field, value: Column, kind: T.DataType) -> Column:
        return value if field in fields else F.lit(None).cast(kind)

    texts = {one: F.when(one.value.isNotNull(), canonical(one.given)) for one in every if one.is_text_id}
    return with_more_faults(frame, faults).select(
        *(unless_absent(one, one.final(), one.leaf.spark_type).alias(one.leaf.name) for one in every),
        *(unless_absent(one, text, T.StringType()).alias(text_of(one.leaf.name)) for one, text in texts.items()),
        *(
            unless_absent(one, one.value, one.leaf.spark_type).alias(AS_GIVEN[one.leaf.name])
            for one in every
            if one.leaf.name in AS_GIVEN
        ),
        *(FILE, FAULT, IS_BAD),
        F.when(F.col(IS_BAD), F.col(FOUND)).alias(FOUND),
    )
