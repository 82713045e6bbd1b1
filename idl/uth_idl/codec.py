"""Thrift binary encoding that refuses damaged bytes."""

import io

from thriftpy2.protocol import binary
from thriftpy2.thrift import TException, TType

from uth_idl.errors import UthError
from uth_idl.structs import Record, Struct, fields


class DamagedValue(UthError):
    """The bytes are not one whole record."""


class _WholeReads(io.BytesIO):
    def read(self, size: int | None = -1, /) -> bytes:
        data = io.BytesIO.read(self, size)
        if len(data) != size:
            raise EOFError
        return data


def encode(record: Record) -> bytes:
    buffer = io.BytesIO()
    binary.write_val(buffer, TType.STRUCT, record)
    return buffer.getvalue()


def decode(struct: Struct, data: bytes) -> Record:
    """Decode exactly one record. Unknown fields, and known ids that hold another type, are skipped."""
    # thriftpy2's default decoder, in Cython, makes values up when the bytes end early.
    buffer, record = _WholeReads(data), struct()
    try:
        binary.read_struct(buffer, record, strict_decode=True)
    except (EOFError, UnicodeDecodeError, TException) as error:
        raise DamagedValue(f"a {struct.__name__} value is cut off or damaged") from error
    if buffer.tell() != len(data):
        raise DamagedValue(f"a {struct.__name__} value has bytes after its end")
    for field in fields(struct):
        if field.required and getattr(record, field.name) is None:
            raise DamagedValue(f"a {struct.__name__} value lacks {field.name}")
    return record
