"""A folder of Delta tables with a manifest, written by one run at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from delta import DeltaTable
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.days import Days, to_yyyymmdd
from uth_idl.errors import Refused
from uth_idl.manifest import FILE_NAME, DayEntry, Manifest
from uth_idl.places import for_spark, local_path
from uth_idl.settings import Settings
from uth_jobs import tables
from uth_jobs.hadoop import Files
from uth_jobs.homes import HadoopHome, LocalHome
from uth_jobs.schemas import literal_rows, schema_of
from uth_jobs.tables import Table

# Column statistics would copy user ids into the log, and a deletion vector would leave a deleted row in its file.
_ERASABLE = {"delta.dataSkippingNumIndexedCols": "0", "delta.enableDeletionVectors": "false"}


def together(tasks: Iterable[Callable[[], object]]) -> None:
    """Run Spark actions at once: a Delta commit is mostly driver work, which leaves the executors idle."""
    with ThreadPoolExecutor(max_workers=8) as pool:
        for future in [pool.submit(task) for task in tasks]:
            future.result()


class Warehouse:
    def __init__(self, spark: SparkSession, location: str, settings: Settings) -> None:
        self.spark, self.location, self.settings = spark, location, settings
        self.files = Files(spark)
        folder = local_path(location)
        self._home = LocalHome(folder) if folder else HadoopHome(self.files, for_spark(location))
        self._is_locked = False
        self.manifest = self._load()

    def _load(self) -> Manifest:
        manifest = self._home.load()
        if manifest is None and any(self.has(table) for table in tables.DAILY):
            raise Refused(f"{self.location} has tables but no {FILE_NAME}; restore it, or use an empty folder")
        return manifest or Manifest(self.settings.posts.observation_days)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other writers out: Delta does not on a local disk or on S3, and a day spans several tables."""
        if self._is_locked:
            yield
            return
        with self._home.locked():
            self.manifest, self._is_locked = self._load(), True
            try:
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def configured(self, key: str, value: str) -> Iterator[None]:
        """Sets a property of the Spark session for the length of the block."""
        before = self.spark.conf.get(key)
        self.spark.conf.set(key, value)
        try:
            yield
        finally:
            self.spark.conf.set(key, str(before))

    def require_window(self) -> int:
        built, wanted = self.manifest.observation_days, self.settings.posts.observation_days
        if built != wanted:
            raise Refused(
                f"{self.location} was built with a window of {built} days, and [posts] observation_days is {wanted}; "
                "change the setting, or use a new warehouse"
            )
        return built

    def require_days(self) -> Days:
        if self.manifest.span is None:
            raise Refused(f"no day has run in {self.location}; check the path, or run `uth daily` first")
        return self.manifest.span

    def save_manifest(self) -> None:
        self._home.save(self.manifest)

    def path(self, table: Table) -> str:
        return f"{for_spark(self.location)}/{table.name}"

    def has(self, table: Table) -> bool:
        log = f"{self.path(table)}/_delta_log"
        return bool(self.files.find(log)) and any(
            entry.name.endswith(".json") and entry.name[0].isdigit() for entry in self.files.children(log)
        )

    def empty(self, table: Table) -> DataFrame:
        return literal_rows(self.spark, schema_of(table.struct), []).where(F.lit(False))

    def read(self, table: Table) -> DataFrame:
        if not self.has(table):
            return self.empty(table)
        return self._without_erased(table, self.spark.read.format("delta").load(self.path(table)))

    def delta(self, table: Table) -> DeltaTable:
        return DeltaTable.forPath(self.spark, self.path(table))

    def is_erased(self) -> Column:
        return F.sha2(F.col("userId").cast("string"), 256).isin(self.manifest.erased)

    def _without_erased(self, table: Table, frame: DataFrame) -> DataFrame:
        return frame.where(~self.is_erased()) if self.manifest.erased and table in tables.PERSONAL else frame

    def _write(self, table: Table, frame: DataFrame, mode: str, **options: str) -> None:
        if not self.has(table):
            options |= _ERASABLE
        if table in tables.MONTHLY:  # a publish reads at least a file at a time
            options["maxRecordsPerFile"] = "100000"
        writer = self._without_erased(table, frame).write.format("delta").mode(mode).options(**options)
        (writer.partitionBy(table.partition) if table.partition else writer).save(self.path(table))

    def replace(self, table: Table, frame: DataFrame, first: int, last: int) -> None:
        """Replace the partitions from `first` to `last`, also those for which the frame has no row."""
        self._write(
            table, frame, "overwrite", replaceWhere=f"{table.partition} >= {first} AND {table.partition} <= {last}"
        )

    def overwrite(self, table: Table, frame: DataFrame) -> None:
        self._write(table, frame, "overwrite")

    def append(self, table: Table, frame: DataFrame) -> None:
        self._write(table, frame, "append")

    def replace_days(
        self, days: Days, daily: Mapping[Table, DataFrame], logs: Mapping[Table, DataFrame], entry: DayEntry
    ) -> None:
        """Write days to every daily table. They count as run only once all the tables hold them."""
        self.manifest.record_days(days, replace(entry, complete=False))
        self.save_manifest()
        bounds = to_yyyymmdd(days.first), to_yyyymmdd(days.last)
        together(
            [partial(self.replace, table, frame, *bounds) for table, frame in daily.items()]
            + [partial(self.append, table, frame) for table, frame in logs.items()]
        )
        self.manifest.record_days(days, entry)
        self.save_manifest()
