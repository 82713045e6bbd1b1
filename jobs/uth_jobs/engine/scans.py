"""Input files and tables as frames, by Spark's own readers. Each row of a file has that file in FILE."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import itemgetter
from typing import Any, Protocol

from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.places import for_spark
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.columns.faults import FILE, MAX_LINE_BYTES
from uth_jobs.engine.conf import try_to_set
from uth_jobs.engine.files import compression_of

RowFunction = Callable[[Iterable[tuple[Any, ...]]], Iterable[tuple[Any, ...]]]
LineParser = Callable[[Iterable[str]], Iterable[tuple[Any, ...]]]
"""From the lines of one file, without their ends, to rows of texts."""

VERIFY_CHECKSUMS = {"parquet.page.verify-checksum.enabled": "true"}
LONGEST_LINE_READ = 16 * MAX_LINE_BYTES
"""Up to here a long line is one bad row. Past it the file is refused, since the line might never end."""

_NO_SEPARATOR = "\x1f\x1e\x1d\x1c"


def literal_path(location: str) -> str:
    """Spark reads a path as a glob pattern."""
    return re.sub(r"[\\\[\]{}*?]", r"\\\g<0>", location)


def texts_and_file(names: Iterable[str]) -> T.StructType:
    return T.StructType([T.StructField(name, T.StringType()) for name in (*names, FILE)])


def _file_column() -> Column:
    return F.col("_metadata.file_path").alias(FILE)


class RunsPython(Protocol):
    """All that a scan needs of its engine."""

    spark: SparkSession

    def map_rows(self, frame: DataFrame, function: RowFunction, schema: T.StructType) -> DataFrame: ...


class Scans:
    nanoseconds: T.DataType = T.LongType()
    """What `parquet` can read such a timestamp as."""

    def __init__(self, engine: RunsPython) -> None:
        self.engine, self.spark = engine, engine.spark

    def _lines_in_order(self, paths: list[str], line_end: str) -> DataFrame:
        """Unlike the text reader, the CSV reader can keep a file in one task, and can give up on a long line."""
        whole_lines = self.spark.read.csv(
            list(map(literal_path, paths)),
            schema="value string",
            sep=_NO_SEPARATOR,
            quote="",
            lineSep=line_end,
            multiLine=True,
            maxCharsPerColumn=LONGEST_LINE_READ,
        )
        return whole_lines.select(F.coalesce("value", F.lit("")).alias("value"), _file_column())

    def lines(self, paths: list[str]) -> DataFrame:
        """`value` and FILE."""
        parts = []
        if plain := [literal_path(path) for path in paths if not compression_of(path)]:
            parts.append(self.spark.read.text(plain).select("value", _file_column()))
        if packed := list(filter(compression_of, paths)):
            parts.append(self._lines_in_order(packed, "\n"))
        return reduce(DataFrame.union, parts)

    def parsed(self, paths: list[str], line_end: str, parse: LineParser, names: list[str]) -> DataFrame:
        """The texts that `parse` gives, under `names`, and FILE."""

        def each_file(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
            for file, lines in itertools.groupby(rows, itemgetter(1)):
                yield from ((*row, file) for row in parse(map(itemgetter(0), lines)))

        return self.engine.map_rows(self._lines_in_order(paths, line_end), each_file, texts_and_file(names))

    def bytes(self, paths: list[str]) -> DataFrame:
        """Each file's `content`, and FILE."""
        files = self.spark.read.format("binaryFile").load(list(map(literal_path, paths)))
        return files.select("content", F.col("path").alias(FILE))

    def allow_nanoseconds(self) -> None:
        """Spark would otherwise fail on them."""
        try_to_set(self.spark, "spark.sql.legacy.parquet.nanosAsLong", "true")

    def parquet(self, paths: list[str], schema: T.StructType) -> DataFrame:
        """Those columns, and FILE. No other column of the files is looked at."""
        reader = self.spark.read.options(**VERIFY_CHECKSUMS).schema(schema)
        return reader.parquet(*map(literal_path, paths)).select("*", _file_column())

    def _load(self, reader: DataFrameReader, path: str | None) -> DataFrame:
        return reader.load(path and literal_path(for_spark(path)))

    def as_told(self, settings: DatasetSettings, options: dict[str, str]) -> DataFrame:
        """A table, a query or whatever a reader of Spark's gives. It has no FILE."""
        reader = self.spark.read.options(**options)
        if settings.format:
            reader = reader.format(settings.format)
        if settings.is_jdbc:
            named = {"dbtable": settings.table, "query": settings.query}
            return reader.options(**{key: value for key, value in named.items() if value}).load()
        if settings.query:
            return self.spark.sql(settings.query)
        return reader.table(settings.table) if settings.table else self._load(reader, settings.path)
