"""Thrift binary encoding that refuses damaged bytes."""

import io
from contextlib import suppress

from thriftpy2.protocol import TBinaryProtocol, binary
from thriftpy2.thrift import TType
from thriftpy2.transport import TBufferedTransport, TTransportException

from uth_idl.errors import UthError
from uth_idl.structs import Record, Struct, fields


class DamagedValue(UthError):
    """The bytes are not one whole record."""


def encode(record: Record) -> bytes:
    buffer = io.BytesIO()
    binary.write_val(buffer, TType.STRUCT, record)
    return buffer.getvalue()


def decode(struct: Struct, data: bytes) -> Record:
    """Decode exactly one record. Unknown fields, and known ids that hold another type, are skipped."""
    # From a plain memory buffer, thriftpy2 makes values up when the bytes end early. A buffered transport raises.
    transport, record = TBufferedTransport(io.BytesIO(data)), struct()
    try:
        TBinaryProtocol(transport, strict_decode=True).read_struct(record)
    except Exception as error:  # which one depends on where the damage is
        raise DamagedValue(f"a {struct.__name__} value is cut off or damaged") from error
    with suppress(TTransportException):
        transport.read(1)
        raise DamagedValue(f"a {struct.__name__} value has bytes after its end")
    for field in fields(struct):
        if field.required and getattr(record, field.name) is None:
            raise DamagedValue(f"a {struct.__name__} value lacks {field.name}")
    return record
