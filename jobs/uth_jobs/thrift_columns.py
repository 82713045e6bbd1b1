"""Thrift's binary encoding as a column expression, derived from the IDL.

Executors encode serving values with this, because building Python objects for thriftpy2 is many times slower.
A property test holds the two to the same bytes.
"""

from pyspark.sql import Column
from pyspark.sql import functions as F
from thriftpy2.thrift import TType

from uth_idl.structs import Kind, Struct, fields

_HEX_DIGITS = {TType.BOOL: 2, TType.I32: 8, TType.I64: 16}


def _integer(value: Column, code: int) -> Column:
    digits = _HEX_DIGITS[code]
    wide = value.cast("long")
    return F.lpad(F.hex(wide.bitwiseAND(2**32 - 1) if code == TType.I32 else wide), digits, "0")


def _hex(value: Column, kind: Kind) -> Column:
    """The value in hex digits, or null for null."""
    if item := kind.item:
        items = F.array_join(F.transform(value, lambda each: _hex(each, item)), "")
        return F.concat(F.lit(f"{item.code:02X}"), _integer(F.array_size(value), TType.I32), items)
    if kind.struct:
        return F.when(value.isNotNull(), _struct(value, kind.struct))
    if kind.code == TType.STRING:
        return F.concat(_integer(F.octet_length(value), TType.I32), F.hex(value))
    return _integer(value, kind.code)


def _struct(value: Column, struct: Struct) -> Column:
    present = [
        F.concat(F.lit(f"{field.kind.code:02X}{field.id:04X}"), _hex(value[field.name], field.kind))
        for field in fields(struct)
    ]
    return F.concat_ws("", *present, F.lit(f"{TType.STOP:02X}"))  # concat_ws skips the fields that are null


def encoded(struct: Struct) -> Column:
    """The columns that are named after a struct's fields, as that struct's bytes."""
    return F.unhex(_struct(F.struct(*(field.name for field in fields(struct))), struct))
