"""What the jobs ask of an engine, with the answers that hold for Apache Spark however it is reached."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from uth_idl.places import is_uri
from uth_idl.structs import Struct
from uth_jobs.columns.thrift_encoding import encoded
from uth_jobs.engine.conf import configured, has_local_master, property_of
from uth_jobs.engine.delta_tables import DeltaTables
from uth_jobs.engine.files import Files
from uth_jobs.engine.scans import VERIFY_CHECKSUMS, Scans
from uth_jobs.engine.scans import RowFunction as RowFunction

log = logging.getLogger(__name__)

ANY_SESSION = VERIFY_CHECKSUMS | {
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # it costs several calls for each expression
}

_FEW_ROWS = 100_000
_BYTES_A_BROADCAST_ROW = 250
"""Of heap, with room for everything else. It gives the default of 15M rows about 4 GB."""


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
    def scans(self) -> Scans:
        return Scans(self)

    @property
    @abstractmethod
    def tables(self) -> DeltaTables: ...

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
        holders = ["driver"] if has_local_master(self.spark) else ["driver", "executor"]
        heap = min(bytes_of(property_of(self.spark, f"spark.{holder}.memory") or "1g") for holder in holders)
        return heap // _BYTES_A_BROADCAST_ROW

    def in_few_parts(self, frame: DataFrame) -> DataFrame:
        """For the rows of all the days of a table, before a join. A later filter may no longer skip files."""
        return frame

    def rows_among(self, frame: DataFrame, keys: DataFrame) -> DataFrame:
        """The rows that have one of `keys`, which fit a broadcast. The others are dropped where they are read."""
        return frame.join(F.broadcast(keys), keys.columns, "left_semi")

    def long_text(self, text: str) -> DataFrame:
        """One row, with the column `text`. As a literal, Spark would hash and print it at each step of planning."""
        return self.spark.createDataFrame([(text,)], "text string")

    def no_rows(self, schema: StructType) -> DataFrame:
        nulls = [F.lit(None).cast(field.dataType).alias(field.name) for field in schema]
        return self.spark.range(0).select(*nulls).where(F.lit(False))  # the optimiser drops whatever it empties

    def keep(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed once however often they are used, until `release`."""
        return frame.persist()

    def prefers_keeping_to_planning(self, rows: int | None) -> bool:
        """For so many rows, if that is known, which large expressions make and several plans use."""
        return rows is not None and rows <= _FEW_ROWS

    def release(self, kept: DataFrame) -> None:
        kept.unpersist()

    def encoded(self, frame: DataFrame, struct: Struct) -> DataFrame:
        """`userId`, and as `value` the Thrift bytes of the columns that are named after a struct's fields."""
        return frame.select("userId", encoded(struct).alias("value"))

    def encoded_pairs(self, frame: DataFrame, struct: Struct) -> Iterator[tuple[int, bytes]]:
        """The same in this process, which holds two partitions at a time."""
        with configured(self.spark, "spark.sql.files.maxPartitionBytes", "8m"):
            yield from (
                (row[0], row[1]) for row in self.encoded(frame, struct).toLocalIterator(prefetchPartitions=True)
            )
