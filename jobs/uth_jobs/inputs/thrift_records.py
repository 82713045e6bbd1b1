"""Thrift binary records, each after its length as a 4-byte big-endian integer."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from uth_idl import codec
from uth_idl.structs import Record, Struct, inputs
from uth_jobs.columns.faults import FAULT, FOUND, MAX_LINE_BYTES
from uth_jobs.engine import engine_of
from uth_jobs.engine.scans import texts_and_file
from uth_jobs.inputs.layout import BROKEN_FRAMING, WHOLE_ROW, Leaf, leaves
from uth_jobs.inputs.source import Named, Source


def _text(record: Record, leaf: Leaf) -> str | None:
    holder = getattr(record, leaf.parent) if leaf.parent else record
    value = getattr(holder, leaf.name, None)
    if value is not None and leaf.is_union:  # a member that our IDL lacks leaves this empty
        return json.dumps({member: {} for member, content in vars(value).items() if content is not None})
    return None if value is None else str(value)


def _decode(stream: io.BufferedIOBase, struct: Struct) -> Iterator[tuple[Record, str | None]]:
    """Each record, or an empty one and its fault."""
    try:
        while prefix := stream.read(4):
            size = int.from_bytes(prefix)
            if len(prefix) < 4 or size > MAX_LINE_BYTES or len(data := stream.read(size)) < size:
                raise EOFError
            try:
                yield codec.decode(struct, data), None
            except codec.DamagedValue as error:
                yield struct(), f"{WHOLE_ROW}: {error}"
    except (EOFError, OSError, zlib.error):
        yield struct(), f"{WHOLE_ROW}: {BROKEN_FRAMING}"


def _records(struct_name: str, files: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str | None, ...]]:
    struct = getattr(inputs, struct_name)
    for content, path in files:
        packed = io.BytesIO(content)
        stream = gzip.GzipFile(fileobj=packed) if path.lower().endswith(".gz") else packed
        for record, fault in _decode(stream, struct):
            yield (*(_text(record, leaf) for leaf in leaves(struct)), fault, path)


def source(spark: SparkSession, paths: list[str], struct: Struct) -> Source:
    engine, records = engine_of(spark), partial(_records, struct.__name__)  # the class itself does not pickle
    names = [leaf.name for leaf in leaves(struct)]
    rows = engine.map_rows(engine.scans.bytes(paths), records, texts_and_file([*names, FAULT]))
    columns = [Named(field, F.col(field)) for field in names]
    return Source(rows.withColumn(FOUND, F.lit(None).cast("array<string>")), columns, names, None, is_costly=True)
