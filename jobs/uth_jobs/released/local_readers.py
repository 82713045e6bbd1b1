"""Sail's readers as they were released, when those of files gave a row at a time."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from uth_jobs.engine import local_readers
from uth_jobs.engine.sail_tables import arrow_stream

Row = tuple[Any, ...]


def arrow_batches(frame: DataFrame) -> Iterator[pa.RecordBatch]:
    return arrow_stream(frame)[1]


def lines(location: str, line_end: str | None, errors: str) -> Iterator[str]:
    return itertools.chain.from_iterable(local_readers.blocks_of_lines(location, line_end, errors))


def checked_lines(location: str) -> Iterator[Row]:
    return ((line.encode(),) for (block,) in local_readers.checked_blocks(location) for line in block)


def content(location: str) -> Iterator[Row]:
    return (tuple(column) for (column,) in local_readers.whole_file(location))


def each_file(read: Callable[[str], Iterable[Row]], locations: Iterable[Row]) -> Iterator[Row]:
    """The rows of each file, with its name at their end."""
    for (location,) in locations:
        with local_readers.reading(location) as name:
            yield from ((*row, name) for row in read(location))
