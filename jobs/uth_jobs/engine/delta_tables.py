"""Delta tables by their paths, through delta-spark's data source and its SQL."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_jobs.engine.conf import configured, property_of

_NO_TABLE = ("PATH_NOT_FOUND", "DELTA_PATH_DOES_NOT_EXIST", "DELTA_TABLE_NOT_FOUND", "DELTA_MISSING_DELTA_TABLE")
_FILE_RETENTION = "delta.deletedFileRetentionDuration"
_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"
_LISTING_TASKS = "spark.sql.sources.parallelPartitionDiscovery.parallelism"
"""VACUUM lists a table in this many tasks, 10,000 by default, which takes minutes however small the table is."""
# Column statistics would copy user ids into the log, and a deletion vector would leave a deleted row in its file.
_ERASABLE = {"delta.dataSkippingNumIndexedCols": "0", "delta.enableDeletionVectors": "false"}


_SHORT_PAST = {
    _FILE_RETENTION: "interval 10 minutes",
    "delta.logRetentionDuration": "interval 10 minutes",
    "delta.checkpointInterval": "10",
}
"""Long enough for a reader that takes no lock. Delta shortens the log whenever it writes a checkpoint."""


def _named(path: str) -> str:
    return "delta.`" + path.replace("`", "``") + "`"


def file_retention(hours: int) -> dict[str, str]:
    """VACUUM goes by this property, and discards any argument but 0."""
    return {_FILE_RETENTION: f"interval {hours} hours"} if hours else {}


class DeltaTables:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def file_of_row(self, path: str) -> Column:
        return F.col("_metadata.file_path")

    def read(self, path: str) -> DataFrame:
        return self.spark.read.format("delta").load(path)

    def exists(self, path: str) -> bool:
        try:
            return bool(self.read(path).columns)
        except AnalysisException as error:
            if any(condition in str(error) for condition in _NO_TABLE):
                return False
            raise

    def partition_columns(self, path: str) -> list[str]:
        return list(self.spark.sql(f"DESCRIBE DETAIL {_named(path)}").collect()[0].partitionColumns)

    def new_table_options(self, old_file_hours: int) -> dict[str, str]:
        return _ERASABLE | file_retention(old_file_hours)

    def write(self, frame: DataFrame, path: str, mode: str, partition: str | None, options: Mapping[str, str]) -> None:
        """A column that the IDL has gained is added to the table in the same commit."""
        writer = frame.write.format("delta").mode(mode).options(mergeSchema="true", **options)
        (writer.partitionBy(partition) if partition else writer).save(path)

    def compact(self, path: str) -> None:
        self.spark.sql(f"OPTIMIZE {_named(path)}").collect()

    @contextmanager
    def free_to_vacuum(self) -> Iterator[None]:
        """Delta's floor of a week protects other writers, and the warehouse's lock has already kept them out."""
        with configured(self.spark, _RETENTION_CHECK, "false"), configured(self.spark, _LISTING_TASKS, "8"):
            yield

    def _properties(self, path: str) -> dict[str, str]:
        return dict(map(tuple, self.spark.sql(f"SHOW TBLPROPERTIES {_named(path)}").collect()))

    def _set_properties(self, path: str, properties: Mapping[str, str]) -> None:
        pairs = ", ".join(f"'{name}' = '{value}'" for name, value in properties.items())
        self.spark.sql(f"ALTER TABLE {_named(path)} SET TBLPROPERTIES ({pairs})").collect()

    def _ensure_properties(self, path: str, wanted: Mapping[str, str]) -> None:
        if wanted and not wanted.items() <= self._properties(path).items():
            self._set_properties(path, wanted)

    def keep_old_files(self, path: str, hours: int) -> None:
        """Must come before any other commit: a checkpoint forgets when older files were last used."""
        self._ensure_properties(path, file_retention(hours))

    def vacuum(self, path: str, hours: int | None) -> None:
        """Deletes the files that have been unused for longer than the table says, or for 0 all unused ones."""
        with ExitStack() as restoring:
            if hours == 0 and property_of(self.spark, _RETENTION_CHECK) != "false":  # the check then goes by the table
                held = self._properties(path).get(_FILE_RETENTION, "interval 1 week")
                restoring.callback(self._set_properties, path, {_FILE_RETENTION: held})
                self._set_properties(path, {_FILE_RETENTION: "interval 0 hours"})
            self.spark.sql(f"VACUUM {_named(path)}" + ("" if hours is None else f" RETAIN {hours:d} HOURS")).collect()

    def drop_past(self, path: str) -> None:
        self._ensure_properties(path, _SHORT_PAST)
        self.vacuum(path, None)
