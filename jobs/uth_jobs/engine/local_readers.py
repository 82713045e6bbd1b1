"""Reads files in Python, as Spark's own readers would. It is for Sail, whose tasks run in this process."""

import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from uth_idl.batches import in_batches
from uth_idl.places import local_path
from uth_jobs.engine.failures import LINE_TOO_LONG
from uth_jobs.engine.files import compression_of
from uth_jobs.engine.scans import LONGEST_LINE_READ, LineParser

Columns = list[Sequence[Any]]

_BLOCK_LETTERS = 1 << 21
_BATCH_ROWS = 10_000
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
# A Parquet file's first page header, in Thrift's compact encoding: its type and two sizes, and then field 4, the CRC.
_PAGE_WITH_CHECKSUM = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){3}\x15")


def file_name(location: str) -> str:
    """As Spark gives it."""
    return f"file://{quote(str(local_path(location)), safe='/=')}"


class _LineTooLong(Exception):
    pass


def blocks_of_lines(location: str, line_end: str | None, errors: str) -> Iterator[list[str]]:
    unpacked, end = pa.input_stream(str(local_path(location)), compression=compression_of(location)), line_end or "\n"
    with io.TextIOWrapper(unpacked, "utf-8-sig", errors, line_end) as stream:
        while block := stream.read(_BLOCK_LETTERS):
            found = (block + stream.readline(LONGEST_LINE_READ + 1)).removesuffix(end).split(end)
            if len(found[-1]) > LONGEST_LINE_READ:
                raise _LineTooLong
            yield found


def parsed(location: str, line_end: str, parse: LineParser) -> Iterator[Columns]:
    rows = parse(itertools.chain.from_iterable(blocks_of_lines(location, line_end, "replace")))
    return (list(zip(*some, strict=True)) for some in in_batches(rows, _BATCH_ROWS))


def checked_blocks(location: str) -> Iterator[Columns]:
    """A line that is not UTF-8 is given as one with a NUL, which is refused alike: Arrow could not hold it."""
    for block in blocks_of_lines(location, None, "surrogateescape"):
        yield [[line if line.isascii() or not _NOT_UTF_8.search(line) else "?\0?" for line in block]]


def whole_file(location: str) -> Iterator[Columns]:
    yield [[Path(str(local_path(location))).read_bytes()]]


def checked_schema(path: str, columns: list[str]) -> str:
    """Of a Parquet file. Sail does not look at page checksums, so a file that has them is read through once here."""
    with Path(path).open("rb") as stream:
        has_checksums = _PAGE_WITH_CHECKSUM.match(stream.read(64))
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        for _ in file.iter_batches(columns=columns) if has_checksums else ():
            pass
        return repr([(field.name, str(field.type)) for field in file.schema_arrow])


@contextmanager
def reading(location: str) -> Iterator[str]:
    """Gives the file's name, and fails as Spark would."""
    name = file_name(location)
    try:
        yield name
    except _LineTooLong:
        raise OSError(f"[FAILED_READ_FILE] file {name} is unreadable: {LINE_TOO_LONG}") from None
    except Exception:  # its message may quote the file
        raise OSError(f"[FAILED_READ_FILE] file {name} is unreadable") from None


def batches_of_files(
    read: Callable[[str], Iterable[Columns]], schema: pa.Schema, listed: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The columns of each file that is listed, and last its name."""
    for location in (location for batch in listed for location in batch.column(0).to_pylist()):
        with reading(location) as name:
            for columns in read(location):
                yield pa.record_batch([*columns, pa.repeat(name, len(columns[0]))], schema=schema)
