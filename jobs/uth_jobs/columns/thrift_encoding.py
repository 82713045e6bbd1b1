"""Thrift's binary encoding as a column expression, derived from the IDL.

Executors encode serving values with this, because building Python objects for thriftpy2 is many times slower.
A property test holds the two to the same bytes. Bytes travel as strings, which Spark joins without reading them.
"""

from pyspark.sql import Column
from pyspark.sql import functions as F
from thriftpy2.thrift import TType

from uth_idl.structs import Field, Kind, Struct, fields

_WIDTHS = {TType.BOOL: 1, TType.I32: 4, TType.I64: 8}
_SMALL = 32
"""Days and most counts are less than this, and their bytes are cut from a constant."""
_UNROLLED = {"eligiblePostAgg": 31, "postLabelAgg": 3, "days": 2}
"""Spark interprets a lambda, which is several times slower than the code that it generates for these first items."""


def _text(data: bytes) -> str:
    return f"string(X'{data.hex()}')"


def _integer(value: str, code: int, before: bytes) -> str:
    width = _WIDTHS[code]
    table, step = b"".join(before + number.to_bytes(width) for number in range(_SMALL)), len(before) + width
    wide = f"bigint({value}) & {2**32 - 1}" if code == TType.I32 else f"bigint({value})"
    return (
        f"if(bigint({value}) & {-_SMALL} = 0, string(substr(X'{table.hex()}', int({value}) * {step} + 1, {step})),"
        f" concat({_text(before)}, string(unhex(lpad(hex({wide}), {2 * width}, '0')))))"
    )


def _items(value: str, item: Kind, unrolled: int) -> list[str]:
    first = [f"if(size({value}) > {place}, {_value(f'{value}[{place}]', item)}, '')" for place in range(unrolled)]
    rest = f"slice({value}, {unrolled + 1}, size({value}))" if unrolled else value
    return [*first, f"if(size({value}) > {unrolled}, array_join(transform({rest}, x -> {_value('x', item)}), ''), '')"]


def _value(value: str, kind: Kind, before: bytes = b"", unrolled: int = 0) -> str:
    """SQL for the value after the bytes `before`, or null for null."""
    if kind.item:
        size = _integer(f"array_size({value})", TType.I32, before + bytes([kind.item.code]))
        return f"concat({size}, {', '.join(_items(value, kind.item, unrolled))})"
    if kind.struct:
        whole = _struct(f"{value}.", kind.struct)
        return f"if({value} IS NULL, NULL, concat({_text(before)}, {whole}))" if before else whole  # no item is null
    if kind.code == TType.STRING:
        return f"concat({_integer(f'octet_length({value})', TType.I32, before)}, {value})"
    return _integer(value, kind.code, before)


def _field(parent: str, field: Field) -> str:
    header = bytes([field.kind.code]) + field.id.to_bytes(2)
    return _value(f"{parent}`{field.name}`", field.kind, header, _UNROLLED.get(field.name, 0))


def _struct(parent: str, struct: Struct) -> str:
    parts = [*(_field(parent, field) for field in fields(struct)), _text(bytes([TType.STOP]))]
    return f"concat_ws('', {', '.join(parts)})"  # this skips the fields that are null


def encoded(struct: Struct) -> Column:
    """The columns that are named after a struct's fields, as that struct's bytes."""
    return F.expr(f"binary({_struct('', struct)})")
