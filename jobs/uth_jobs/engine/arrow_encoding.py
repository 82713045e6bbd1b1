"""Thrift's binary encoding of whole Arrow columns at a time, derived from the IDL. A test holds it to thriftpy2."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from thriftpy2.thrift import TType

from uth_idl.structs import Kind, Struct, fields

_BIG_ENDIAN = {TType.BOOL: ">i1", TType.I32: ">i4", TType.I64: ">i8"}
_BYTES = pa.large_binary()


def _constant(data: bytes) -> Any:
    return pa.scalar(data, _BYTES)


def _joined(*parts: Any, skip_nulls: bool = False) -> Any:
    handling = {"null_handling": "replace", "null_replacement": ""} if skip_nulls else {}
    return pc.binary_join_element_wise(*parts, _constant(b""), **handling)


def _null_where_null(given: Any, encoded: Any) -> Any:
    return pc.if_else(given.is_valid(), encoded, pa.scalar(None, _BYTES)) if given.null_count else encoded


def _integers(column: Any, code: int) -> Any:
    numbers = column.cast(pa.int64()).fill_null(0).to_numpy().astype(np.dtype(_BIG_ENDIAN[code]))
    packed = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(numbers.itemsize), len(numbers), [None, pa.py_buffer(numbers)]
    )
    return _null_where_null(column, packed.cast(_BYTES))


def _lists(column: Any, item: Kind) -> Any:
    sizes = column.value_lengths()
    offsets = np.concatenate([[0], np.cumsum(sizes.fill_null(0).to_numpy(), dtype=np.int64)])
    items = pa.LargeListArray.from_arrays(offsets, _values(column.flatten(), item))
    return _joined(_constant(bytes([item.code])), _integers(sizes, TType.I32), pc.binary_join(items, _constant(b"")))


def _structs(column: Any, struct: Struct) -> Any:
    children = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    parts = [
        _joined(_constant(bytes([field.kind.code]) + field.id.to_bytes(2)), _values(child, field.kind))
        for field in fields(struct)
        if (child := children[field.name]).null_count < len(child)
    ]
    stops = pa.repeat(_constant(bytes([TType.STOP])), len(column))
    return _null_where_null(column, _joined(*parts, stops, skip_nulls=True))


def _values(column: Any, kind: Kind) -> Any:
    """The bytes of each value, or null for null."""
    if kind.item:
        return _lists(column, kind.item)
    if kind.struct:
        return _structs(column, kind.struct)
    if kind.code == TType.STRING:
        text = column.cast(_BYTES)
        return _joined(_integers(pc.binary_length(text), TType.I32), text)
    return _integers(column, kind.code)


def encoded_batch(batch: pa.RecordBatch, struct: Struct) -> pa.RecordBatch:
    """From `userId` and the columns that are named after a struct's fields, to `userId` and `value`."""
    values = _structs(batch.to_struct_array(), struct)
    return pa.record_batch({"userId": batch.column("userId"), "value": values.cast(pa.binary())})
