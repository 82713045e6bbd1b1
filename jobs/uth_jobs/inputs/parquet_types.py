"""The columns of a Parquet file, from its footer. Spark's own look at it fails if any one has a type that it lacks."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from pyspark.sql import types as T
from thriftpy2.protocol.compact import TCompactProtocol
from thriftpy2.thrift import TType
from thriftpy2.transport.memory import TMemoryBuffer

from uth_idl.structs import Record, load
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.files import Files

MAGIC = b"PAR1"
NANOSECONDS, UUID = "nanoseconds", "uuid"
"""What a column that is read as a number or as bytes may stand for."""

_footer = load("parquet")
_USUAL_FOOTER_BYTES = 1 << 16
_SCHEMA_FIELD, _ROWS_FIELD = 2, 3
_REPEATED = 2


class _Converted(IntEnum):
    TEXT = 0
    MAP = 1
    LIST = 3
    ENUM = 4
    DECIMAL = 5
    DATE = 6
    TIMESTAMP_MILLIS = 9
    TIMESTAMP_MICROS = 10
    UINT_32 = 13
    UINT_64 = 14
    JSON = 19
    INTERVAL = 21


_BY_CONVERTED: dict[int, T.DataType | None] = {
    **dict.fromkeys((_Converted.TEXT, _Converted.ENUM, _Converted.JSON), T.StringType()),
    **dict.fromkeys((_Converted.TIMESTAMP_MILLIS, _Converted.TIMESTAMP_MICROS), T.TimestampType()),
    _Converted.DATE: T.DateType(),
    _Converted.UINT_32: T.LongType(),
    _Converted.UINT_64: T.DecimalType(20),
    _Converted.INTERVAL: None,
}
_BY_PHYSICAL = (
    *(T.BooleanType(), T.IntegerType(), T.LongType(), T.TimestampType()),
    *(T.FloatType(), T.DoubleType(), T.BinaryType(), T.BinaryType()),
)


class ParquetColumn(NamedTuple):
    name: str
    kind: T.DataType | None
    """What to read it as. None if no engine can, and NullType if it holds nothing."""
    meaning: str | None = None
    members: tuple["ParquetColumn", ...] = ()
    """Those of a struct."""
    is_local: bool = False
    """Of a timestamp, whether it names no zone."""


class Footer(NamedTuple):
    columns: tuple[ParquetColumn, ...]
    rows: int


def _primitive(element: Record, nanoseconds: T.DataType) -> ParquetColumn:
    name, logical = element.name, element.logical or _footer.Logical()
    if logical.alwaysNull:
        return ParquetColumn(name, T.NullType())
    if logical.timeOfDay or logical.float16 or (element.precision or 0) > 38:
        return ParquetColumn(name, None)
    if logical.uuid:
        return ParquetColumn(name, T.BinaryType(), UUID)
    if logical.timestamp and logical.timestamp.unit.nanos:
        return ParquetColumn(name, nanoseconds, NANOSECONDS, is_local=not logical.timestamp.isUtc)
    if logical.timestamp:
        return ParquetColumn(name, T.TimestampType(), is_local=not logical.timestamp.isUtc)
    if element.converted == _Converted.DECIMAL:
        return ParquetColumn(name, T.DecimalType(element.precision, element.scale or 0))
    return ParquetColumn(name, _BY_CONVERTED.get(element.converted, _BY_PHYSICAL[element.physical]))


def readable(columns: tuple[ParquetColumn, ...]) -> T.StructType:
    held = [column for column in columns if column.kind and not isinstance(column.kind, T.NullType)]
    return T.StructType([T.StructField(column.name, column.kind) for column in held if column.kind])


def _group(element: Record, members: tuple[ParquetColumn, ...]) -> ParquetColumn:
    if element.logical and element.logical.variant:
        return ParquetColumn(element.name, None)
    if element.converted not in (_Converted.LIST, _Converted.MAP):
        kind = readable(members)
        return ParquetColumn(element.name, kind if kind.names else T.NullType(), members=members)
    # Both hold one repeated group: of the item, or of the key and the value.
    parts = members[0].members
    kinds = [field.dataType for field in readable(parts)]
    if not kinds or len(kinds) < len(parts):
        return ParquetColumn(element.name, T.NullType() if parts and all(part.kind for part in parts) else None)
    is_map = element.converted == _Converted.MAP
    return ParquetColumn(element.name, T.MapType(kinds[0], kinds[1]) if is_map else T.ArrayType(kinds[0]))


def _tree(elements: Iterator[Record], nanoseconds: T.DataType) -> ParquetColumn:
    element = next(elements)
    members = tuple(_tree(elements, nanoseconds) for _ in range(element.children or 0))
    column = _group(element, members) if members or element.physical is None else _primitive(element, nanoseconds)
    return column._replace(kind=T.ArrayType(column.kind)) if element.repetition == _REPEATED and column.kind else column


def _decoded(footer: bytes, nanoseconds: T.DataType) -> Footer:
    """Both come before the row groups, which can be a thousand times their size and are not decoded."""
    protocol, elements = TCompactProtocol(TMemoryBuffer(footer)), []
    while (header := protocol._read_field_begin())[2] != _ROWS_FIELD:
        if header[1] == TType.STOP:
            raise ValueError("the footer has no count of rows")
        if header[2] == _SCHEMA_FIELD:
            elements = [_footer.Element() for _ in range(protocol._read_collection_begin()[1])]
            for element in elements:
                protocol.read_struct(element)
        else:
            protocol.skip(header[1])
    return Footer(_tree(iter(elements), nanoseconds).members, protocol._read_int())


def footer_of(files: Files, path: str, nanoseconds: T.DataType) -> Footer:
    """`nanoseconds` is what the engine reads such a timestamp as."""
    tail = files.tail(path, _USUAL_FOOTER_BYTES)
    if not tail.endswith(MAGIC):
        raise damaged(path)
    size = int.from_bytes(tail[-8:-4], "little") + 8  # the footer, its length and the magic
    footer = (tail if size <= len(tail) else files.tail(path, size))[-size:]
    try:
        return _decoded(footer, nanoseconds)
    except Exception as error:  # which one depends on where the damage is
        raise damaged(path) from error
