"""Reads files in Python, as Spark's own readers would. It is for Sail, whose tasks run in this process."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

from uth_idl.places import local_path

Row = tuple[Any, ...]
_LONGEST_CELL = 1 << 30
# A Parquet file's first page header, in Thrift's compact encoding: its type and two sizes, and then field 4, the CRC.
_PAGE_WITH_CHECKSUM = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){3}\x15")


def file_name(location: str) -> str:
    """As Spark gives it."""
    return f"file://{quote(str(local_path(location)), safe='/=')}"


def _text(location: str, errors: str, newline: str | None) -> Any:
    codec = fsspec.utils.infer_compression(location.lower())
    system = fsspec.filesystem("file")
    return system.open(
        local_path(location), "rt", compression=codec, encoding="utf-8-sig", errors=errors, newline=newline
    )


def lines(location: str) -> Iterator[Row]:
    """A line that is not UTF-8 is given as one with a NUL, which is refused alike: Arrow could not hold it."""
    with _text(location, "surrogateescape", None) as stream:
        for line in stream:
            try:
                yield (line.removesuffix("\n").encode(),)
            except UnicodeEncodeError:
                yield (b"?\0?",)


def cells(location: str, separator: str, width: int) -> Iterator[Row]:
    """`width` cells, and then the whole row if it has more or fewer."""
    csv.field_size_limit(_LONGEST_CELL)
    with _text(location, "replace", "") as stream:
        for row in filter(None, csv.reader(stream, delimiter=separator, skipinitialspace=True)):
            padded = [cell.strip() or None for cell in row[:width]] + [None] * (width - len(row))
            yield (*padded, None if len(row) == width else separator.join(row))


def content(location: str) -> Iterator[Row]:
    yield (Path(str(local_path(location))).read_bytes(),)


def checked_parquet_schema(path: str) -> pa.Schema:
    """Sail does not look at page checksums, so a file that has them is read through once here."""
    with Path(path).open("rb") as stream, pq.ParquetFile(path, page_checksum_verification=True) as file:
        if _PAGE_WITH_CHECKSUM.match(stream.read(64)):
            for _ in file.iter_batches():
                pass
        return file.schema_arrow.remove_metadata()


def each_file(read: Callable[[str], Iterable[Row]], locations: Iterable[Row]) -> Iterator[Row]:
    """The rows of each file, with its name at their end."""
    for (location,) in locations:
        name = file_name(location)
        try:
            yield from ((*row, name) for row in read(location))
        except Exception:  # its message may quote the file
            raise OSError(f"[FAILED_READ_FILE] file {name} is unreadable") from None
