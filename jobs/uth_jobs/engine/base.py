"""What the jobs ask of an engine, with the answers that hold for Apache Spark however it is reached."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from uth_idl.places import is_uri
from uth_idl.structs import Struct
from uth_jobs.columns.faults import FILE
from uth_jobs.columns.thrift_encoding import encoded
from uth_jobs.engine.files import Files

log = logging.getLogger(__name__)

RowFunction = Callable[[Iterable[tuple[Any, ...]]], Iterable[tuple[Any, ...]]]

VERIFY_CHECKSUMS = {"parquet.page.verify-checksum.enabled": "true"}
ANY_SESSION = VERIFY_CHECKSUMS | {
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # it costs several calls for each expression
}

_BYTES_A_BROADCAST_ROW = 250
"""Of heap, with room for everything else. It gives the default of 15M rows about 4 GB."""

_NO_TABLE = ("PATH_NOT_FOUND", "DELTA_PATH_DOES_NOT_EXIST", "DELTA_TABLE_NOT_FOUND", "DELTA_MISSING_DELTA_TABLE")
_FILE_RETENTION = "delta.deletedFileRetentionDuration"
_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"
_LISTING_TASKS = "spark.sql.sources.parallelPartitionDiscovery.parallelism"
"""VACUUM lists a table in this many tasks, 10,000 by default, which takes minutes however small the table is."""
# Column statistics would copy user ids into the log, and a deletion vector would leave a deleted row in its file.
_ERASABLE = {"delta.dataSkippingNumIndexedCols": "0", "delta.enableDeletionVectors": "false"}


def literal_path(location: str) -> str:
    """Spark reads a path as a glob pattern."""
    return re.sub(r"[\\\[\]{}*?]", r"\\\g<0>", location)


def _file_column() -> Column:
    return F.col("_metadata.file_path").alias(FILE)


def _named(path: str) -> str:
    return "delta.`" + path.replace("`", "``") + "`"


def file_retention(hours: int) -> dict[str, str]:
    """VACUUM goes by this property, and discards any argument but 0."""
    return {_FILE_RETENTION: f"interval {hours} hours"} if hours else {}


def bytes_of(memory: str) -> int:
    """Of a size like `4g`. Spark takes a bare number as MiB."""
    size = re.fullmatch(r"(\d+) ?([kmgt]?)i?b?", memory.strip().lower())
    return int(size[1]) << 10 * (1 + "kmgt".index(size[2] or "m")) if size else 1 << 30


class Engine(ABC):
    runs_in_this_process = False

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    @property
    @abstractmethod
    def files(self) -> Files: ...

    @property
    @abstractmethod
    def is_on_this_machine(self) -> bool:
        """Whether every task sees the disks that this process sees."""

    @property
    def has_lasting_disk(self) -> bool:
        """Whether a file that this process writes is still there when it has ended."""
        return True

    def check_location(self, location: str) -> None:
        if not is_uri(location) and not self.is_on_this_machine:
            log.warning(
                "%s is taken as a path on each node's own disk. Give a URI such as hdfs:// or s3a://, "
                "or file: if every node has it mounted",
                location,
            )

    def progress(self) -> tuple[int, int]:
        """Of the tasks of the present stages, how many are done and how many there are."""
        return 0, 0

    def ship_code(self) -> None:  # noqa: B027
        """Called before our own Python runs in a task."""

    @abstractmethod
    def map_rows(self, frame: DataFrame, function: RowFunction, schema: StructType) -> DataFrame:
        """Runs Python in the tasks, on each partition's rows as tuples."""

    def rows_that_fit_a_broadcast(self) -> int:
        """The driver and each executor hold all of one. Both have 1 GB unless they were given more."""
        conf = self.spark.conf
        holders = ["driver"] if str(conf.get("spark.master", "local")).startswith("local") else ["driver", "executor"]
        heap = min(bytes_of(str(conf.get(f"spark.{holder}.memory", "1g"))) for holder in holders)
        return heap // _BYTES_A_BROADCAST_ROW

    def no_rows(self, schema: StructType) -> DataFrame:
        nulls = [F.lit(None).cast(field.dataType).alias(field.name) for field in schema]
        return self.spark.range(0).select(*nulls).where(F.lit(False))  # the optimiser drops whatever it empties

    def keep(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed once however often they are used, until `release`."""
        return frame.persist()

    def release(self, kept: DataFrame) -> None:
        kept.unpersist()

    @contextmanager
    def configured(self, key: str, value: str) -> Iterator[None]:
        """Sets a property of the session for the length of the block. Delta's are unknown until its first use."""
        before = self.spark.conf.get(key, None)
        self.spark.conf.set(key, value)
        try:
            yield
        finally:
            if before is None:
                self.spark.conf.unset(key)
            else:
                self.spark.conf.set(key, before)

    def encoded(self, frame: DataFrame, struct: Struct) -> DataFrame:
        """`userId`, and as `value` the Thrift bytes of the columns that are named after a struct's fields."""
        return frame.select("userId", encoded(struct).alias("value"))

    def encoded_pairs(self, frame: DataFrame, struct: Struct) -> Iterator[tuple[int, bytes]]:
        """The same in this process, which holds two partitions at a time."""
        with self.configured("spark.sql.files.maxPartitionBytes", "8m"):
            yield from (
                (row[0], row[1]) for row in self.encoded(frame, struct).toLocalIterator(prefetchPartitions=True)
            )

    def scan_lines(self, paths: list[str]) -> DataFrame:
        """`value` and FILE."""
        return self.spark.read.text(list(map(literal_path, paths))).select("value", _file_column())

    def scan_cells(self, paths: list[str], separator: str, line_end: str, width: int, longest: int) -> DataFrame:
        """The texts `_0`, `_1` and so on, `_ragged` with any row that has not `width` cells, and FILE."""
        table = self.spark.read.csv(
            list(map(literal_path, paths)),
            schema=", ".join([*(f"_{place} string" for place in range(width)), "_ragged string"]),
            sep=separator,
            lineSep=line_end,
            escape='"',
            multiLine=True,
            ignoreLeadingWhiteSpace=True,
            ignoreTrailingWhiteSpace=True,
            columnNameOfCorruptRecord="_ragged",
            maxCharsPerColumn=longest,
        )
        return table.select("*", _file_column())

    def scan_bytes(self, paths: list[str]) -> DataFrame:
        """Each file's `content`, and FILE."""
        files = self.spark.read.format("binaryFile").load(list(map(literal_path, paths)))
        return files.select("content", F.col("path").alias(FILE))

    def scan_parquet(self, paths: list[str], partitioned_from: str | None) -> list[DataFrame]:
        """The files' columns and FILE. With `partitioned_from`, folders like `key=value` below it are columns too."""
        reader = self.spark.read.options(mergeSchema=len(paths) > 1, **VERIFY_CHECKSUMS)  # a union may gain a member
        if partitioned_from:
            reader = reader.option("basePath", partitioned_from)
        return [reader.parquet(*map(literal_path, paths)).withColumn(FILE, F.input_file_name())]

    def file_of_table_row(self, path: str) -> Column:
        return F.input_file_name()

    def read_table(self, path: str) -> DataFrame:
        return self.spark.read.format("delta").load(path)

    def has_table(self, path: str) -> bool:
        try:
            return self.files.find(path) is not None and bool(self.read_table(path).columns)
        except AnalysisException as error:
            if any(condition in str(error) for condition in _NO_TABLE):
                return False
            raise

    def partition_columns(self, path: str) -> list[str]:
        return list(self.spark.sql(f"DESCRIBE DETAIL {_named(path)}").collect()[0].partitionColumns)

    def new_table_options(self, old_file_hours: int) -> dict[str, str]:
        return _ERASABLE | file_retention(old_file_hours)

    def write_table(
        self, frame: DataFrame, path: str, mode: str, partition: str | None, options: Mapping[str, str]
    ) -> None:
        """A column that the IDL has gained is added to the table in the same commit."""
        writer = frame.write.format("delta").mode(mode).options(mergeSchema="true", **options)
        (writer.partitionBy(partition) if partition else writer).save(path)

    def compact(self, path: str) -> None:
        self.spark.sql(f"OPTIMIZE {_named(path)}").collect()

    @contextmanager
    def free_to_vacuum(self) -> Iterator[None]:
        """Delta's floor of a week protects other writers, and the warehouse's lock has already kept them out."""
        with self.configured(_RETENTION_CHECK, "false"), self.configured(_LISTING_TASKS, "8"):
            yield

    def keep_old_files(self, path: str, hours: int) -> None:
        """Must come before any other commit: a checkpoint forgets when older files were last used."""
        held = dict(map(tuple, self.spark.sql(f"SHOW TBLPROPERTIES {_named(path)}").collect()))
        for key, value in file_retention(hours).items():
            if held.get(key) != value:
                self.spark.sql(f"ALTER TABLE {_named(path)} SET TBLPROPERTIES ('{key}' = '{value}')").collect()

    def vacuum(self, path: str, hours: int) -> None:
        """Deletes the files that have been unused for longer than `keep_old_files` said, or for 0 all unused ones."""
        self.spark.sql(f"VACUUM {_named(path)} RETAIN {hours:d} HOURS").collect()
