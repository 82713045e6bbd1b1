"""CSV and TSV. Each file's first line names its columns and shows its separator."""

import csv
from collections import defaultdict
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE, fault
from uth_jobs.columns.sources import stripped
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Files
from uth_jobs.inputs import entries
from uth_jobs.inputs.layout import MAX_LINE_BYTES, OPEN_QUOTE, WHOLE_ROW, leaves, name_key, require_columns

_SEPARATORS = ",;\t|"
_MAX_HEADER_BYTES = 1 << 16
_NULL_WORDS = ("null", "NULL", "\\N")


class _Header(NamedTuple):
    separator: str
    names: tuple[str, ...]
    line_end: str
    """With CRLF this is LF, and the CR is trimmed from the last cell, so a file may mix the two."""


def _header(files: Files, path: str, struct: Struct) -> _Header | None:
    head = files.head(path, _MAX_HEADER_BYTES)
    lines = head.splitlines()
    try:
        line = next((text for raw in lines if (text := raw.decode("utf-8-sig")).strip()), None)
    except UnicodeDecodeError as error:
        raise Refused(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    if line is None:
        return None
    separator = max(_SEPARATORS, key=line.count)
    names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if any(name.strip().isdigit() for name in names):  # a row of data, which a message must not quote
        raise Refused(f"{path} has no header: its first line must name the columns")
    require_columns(struct, names, f"the first line of {path}")
    return _Header(separator, tuple(name.strip() for name in names), "\n" if b"\n" in head else "\r")


def _is_header(cells: list[Column], header: _Header, struct: Struct) -> Column:
    """The first line, and its repeats where files were joined."""
    first = leaves(struct)[0].name
    cell = cells[list(map(name_key, header.names)).index(name_key(first))]
    return F.coalesce(F.lower(F.regexp_replace(cell, r"[\W_]", "")) == name_key(first), F.lit(False))


def _read_alike(spark: SparkSession, paths: list[str], header: _Header, struct: Struct) -> DataFrame:
    width, separator = len(header.names), header.separator
    cells = [F.col(f"_{place}") for place in range(width)]
    table = engine_of(spark).scans.cells(paths, separator, header.line_end, width, MAX_LINE_BYTES)
    joined = F.concat_ws("\x01", *cells)
    # A quoted cell may span lines, but a line in it that has a cell for every column is a swallowed row.
    swallowed_row = rf"[\r\n]([^\r\n\x01{separator}]*[{separator}]){{{width - 1}}}"
    faults = F.coalesce(
        fault(joined.rlike(swallowed_row), WHOLE_ROW, OPEN_QUOTE),
        fault(F.octet_length(joined) > MAX_LINE_BYTES, WHOLE_ROW, f"is longer than {MAX_LINE_BYTES:,} bytes"),
        fault(F.isnotnull("_ragged"), WHOLE_ROW, f"does not have the header's {width} cells"),
    )
    pairs = [
        F.struct(F.lit(name).alias("key"), F.when(~cell.isin(*_NULL_WORDS), cell).alias("value"))
        for name, cell in zip(header.names, cells, strict=True)
    ]
    is_blank = (stripped(joined) == "") & ~F.coalesce(F.col("_ragged").rlike(r"\w"), F.lit(False))
    rows = table.where(~is_blank & ~_is_header(cells, header, struct))
    return entries.pick_fields(rows.select(F.array(*pairs).alias(entries.ENTRIES), FILE, faults.alias(FAULT)), struct)


def read(spark: SparkSession, paths: list[str], struct: Struct) -> list[DataFrame]:
    """One frame for each header that the files have."""
    files, alike = engine_of(spark).files, defaultdict(list)
    for path in paths:
        if header := _header(files, path, struct):
            alike[header].append(path)
    return [_read_alike(spark, group, header, struct) for header, group in alike.items()]
