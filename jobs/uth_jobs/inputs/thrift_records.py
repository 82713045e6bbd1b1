"""Thrift binary records, each after its length as a 4-byte big-endian integer."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from uth_idl import codec
from uth_idl.structs import Record, Struct, fields, inputs
from uth_jobs.columns.faults import FAULT, FILE
from uth_jobs.engine import engine_of
from uth_jobs.inputs import json_lines
from uth_jobs.inputs.layout import BROKEN_FRAMING, MAX_LINE_BYTES, WHOLE_ROW


def _plain(record: Record) -> dict[str, Any]:
    present = [field for field in fields(record.__class__) if getattr(record, field.name) is not None]
    if isinstance(record, inputs.SafetyLabelSource):  # a member that our IDL lacks leaves this empty
        return {field.name: {} for field in present}
    values = {field: getattr(record, field.name) for field in present}
    return {field.name: _plain(value) if field.kind.struct else value for field, value in values.items()}


def _decode(stream: io.BufferedIOBase, struct: Struct) -> Iterator[tuple[str | None, str | None]]:
    """Each record as a line of JSON, or its fault."""
    while prefix := stream.read(4):
        size = int.from_bytes(prefix)
        if len(prefix) < 4 or size > MAX_LINE_BYTES or len(data := stream.read(size)) < size:
            raise EOFError
        try:
            yield json.dumps(_plain(codec.decode(struct, data))), None
        except codec.DamagedValue as error:
            yield None, f"{WHOLE_ROW}: {error}"


def read(spark: SparkSession, paths: list[str], struct: Struct) -> DataFrame:
    name = struct.__name__  # the class itself does not pickle

    def records(files: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str, str | None, str | None]]:
        for content, path in files:
            packed = io.BytesIO(content)
            stream = gzip.GzipFile(fileobj=packed) if path.lower().endswith(".gz") else packed
            try:
                yield from ((path, *found) for found in _decode(stream, getattr(inputs, name)))
            except (EOFError, OSError, zlib.error):
                yield path, None, f"{WHOLE_ROW}: {BROKEN_FRAMING}"

    files = engine_of(spark).scans.bytes(paths)
    schema = T.StructType([T.StructField(column, T.StringType()) for column in (FILE, "value", FAULT)])
    lines = engine_of(spark).map_rows(files, records, schema)
    return json_lines.parse(lines, struct)
