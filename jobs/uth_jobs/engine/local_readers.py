"""Reads files in Python, as Spark's own readers would. It is for Sail, whose tasks run in this process."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from uth_idl.places import local_path
from uth_jobs.engine.failures import LINE_TOO_LONG
from uth_jobs.engine.files import compression_of
from uth_jobs.engine.scans import LONGEST_LINE_READ

Row = tuple[Any, ...]
# A Parquet file's first page header, in Thrift's compact encoding: its type and two sizes, and then field 4, the CRC.
_PAGE_WITH_CHECKSUM = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){3}\x15")


def file_name(location: str) -> str:
    """As Spark gives it."""
    return f"file://{quote(str(local_path(location)), safe='/=')}"


class _LineTooLong(Exception):
    pass


def lines(location: str, line_end: str | None, errors: str) -> Iterator[str]:
    unpacked = pa.input_stream(str(local_path(location)), compression=compression_of(location))
    with io.TextIOWrapper(unpacked, "utf-8-sig", errors, line_end) as stream:
        while line := stream.readline(LONGEST_LINE_READ + 1):
            if len(line) > LONGEST_LINE_READ:
                raise _LineTooLong
            yield line.removesuffix(line_end or "\n")


def checked_lines(location: str) -> Iterator[Row]:
    """A line that is not UTF-8 is given as one with a NUL, which is refused alike: Arrow could not hold it."""
    for line in lines(location, None, "surrogateescape"):
        try:
            yield (line.encode(),)
        except UnicodeEncodeError:
            yield (b"?\0?",)


def content(location: str) -> Iterator[Row]:
    yield (Path(str(local_path(location))).read_bytes(),)


def checked_schema(path: str, columns: list[str]) -> str:
    """Of a Parquet file. Sail does not look at page checksums, so a file that has them is read through once here."""
    with Path(path).open("rb") as stream:
        has_checksums = _PAGE_WITH_CHECKSUM.match(stream.read(64))
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        for _ in file.iter_batches(columns=columns) if has_checksums else ():
            pass
        return repr([(field.name, str(field.type)) for field in file.schema_arrow])


def each_file(read: Callable[[str], Iterable[Row]], locations: Iterable[Row]) -> Iterator[Row]:
    """The rows of each file, with its name at their end."""
    for (location,) in locations:
        name = file_name(location)
        try:
            yield from ((*row, name) for row in read(location))
        except _LineTooLong:
            raise OSError(f"[FAILED_READ_FILE] file {name} is unreadable: {LINE_TOO_LONG}") from None
        except Exception:  # its message may quote the file
            raise OSError(f"[FAILED_READ_FILE] file {name} is unreadable") from None
