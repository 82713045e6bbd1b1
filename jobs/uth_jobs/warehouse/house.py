"""A folder of Delta tables with a manifest, written by one run at a time."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.formats import FILE_NAME
from uth_idl.places import for_spark, local_path
from uth_idl.settings import Settings
from uth_jobs.columns.schemas import schema_of, select_or_null
from uth_jobs.engine import engine_of
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.shaping import settings_in_use
from uth_jobs.warehouse import tables
from uth_jobs.warehouse.manifest_storage import LocalStorage, ManifestStorage, RemoteStorage
from uth_jobs.warehouse.tables import Table

log = logging.getLogger(__name__)


def _erasure_digest() -> Column:
    return F.sha2(F.col("userId").cast("string"), 256)


class Warehouse:
    def __init__(self, spark: SparkSession, location: str, settings: Settings) -> None:
        self.spark, self.location, self.settings = spark, location, settings
        self.engine = engine_of(spark)
        self.files = self.engine.files
        self.engine.check_location(location)
        folder = local_path(location)
        self.storage: ManifestStorage = (
            LocalStorage(folder)
            if folder
            else RemoteStorage(self.files, for_spark(location), settings.warehouse.lock_seconds)
        )
        self._is_locked = False
        self._with_every_field: set[Table] = set()
        self._erased: tuple[list[str], DataFrame] | None = None
        self.manifest = self._load()
        self.written: set[Table] = set()

    def _load(self) -> Manifest:
        manifest = self.storage.load()
        if manifest is None and any(self.has(table) for table in tables.DAILY):
            raise Refused(f"{self.location} has tables but no {FILE_NAME}; restore it, or use an empty folder")
        return manifest or Manifest(self.settings.posts.observation_days, text_ids=self.settings.inputs.text_ids)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other writers out: Delta does not on a local disk or on S3, and a day spans several tables."""
        if self._is_locked:
            yield
            return
        with self.storage.locked():
            self.manifest, self._is_locked = self._load(), True
            try:
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def kept(self, frame: DataFrame) -> Iterator[DataFrame]:
        """The same rows, computed once however often the block uses them."""
        found = self.engine.keep(frame)
        try:
            yield found
        finally:
            self.engine.release(found)

    @contextmanager
    def keeping(self) -> Iterator[Callable[[DataFrame], DataFrame]]:
        """Gives a function that does the same for any number of frames."""
        with ExitStack() as stack:
            yield lambda frame: stack.enter_context(self.kept(frame))

    def require_kind_of_ids(self) -> None:
        self.manifest.require_kind_of_ids(self.settings.inputs.text_ids, self.location)

    def require_window(self) -> int:
        self.manifest.require_window(self.settings, self.location)
        return self.manifest.observation_days

    def require_days(self) -> Days:
        if self.manifest.span is None:
            raise Refused(f"no day has run in {self.location}; check the path, or run `uth daily` first")
        return self.manifest.span

    def note_settings(self, job: str) -> None:
        """Puts the settings that shape a job into the manifest, and warns of those that its last run had."""
        used = settings_in_use(job, self.settings)
        if dropped := [name for name in self.manifest.settings_used.get(job, ()) if name not in used]:
            log.warning("the last %s had %s, and these settings do not", job, ", ".join(dropped))
        self.manifest.settings_used[job] = used

    def save_manifest(self) -> None:
        self.storage.save(self.manifest)

    def path(self, table: Table) -> str:
        return f"{for_spark(self.location)}/{table.name}"

    def has(self, table: Table) -> bool:
        return self.engine.tables.exists(self.path(table))

    def empty(self, table: Table) -> DataFrame:
        return self.engine.no_rows(schema_of(table.struct))

    def _stored(self, table: Table) -> DataFrame:
        """A field that the IDL has gained since the table was last written is null."""
        frame = self.engine.tables.read(self.path(table))
        if table not in self._with_every_field and frame.schema != schema_of(table.struct):
            return select_or_null(frame, table.struct)
        self._with_every_field.add(table)
        return frame

    def read(self, table: Table) -> DataFrame:
        return self._kept_rows(table, self._stored(table)) if self.has(table) else self.empty(table)

    def _joined_to_erased(self, frame: DataFrame, how: str) -> DataFrame:
        if self._erased is None or self._erased[0] != self.manifest.erased:
            words = F.explode(F.split("text", " ")).alias("_erased")
            self._erased = (
                list(self.manifest.erased),
                self.engine.long_text(" ".join(self.manifest.erased)).select(words),
            )
        digests = self._erased[1]
        return frame.join(F.broadcast(digests), _erasure_digest() == F.col("_erased"), how)

    def without_erased(self, frame: DataFrame) -> DataFrame:
        return self._joined_to_erased(frame, "left_anti") if self.manifest.erased else frame

    def erased_rows(self, table: Table) -> DataFrame:
        """Those that the table still holds."""
        return self._joined_to_erased(self._stored(table), "left_semi")

    def _kept_rows(self, table: Table, frame: DataFrame) -> DataFrame:
        return self.without_erased(frame) if table in tables.PERSONAL else frame

    def _write(self, table: Table, frame: DataFrame, mode: str, **options: str) -> None:
        self.storage.require_lock()
        if not self.has(table):
            options = self.engine.tables.new_table_options(self.settings.retention.old_file_hours)
        if table in tables.MONTHLY:  # a publish reads at least a file at a time
            options["maxRecordsPerFile"] = "100000"
        self.engine.tables.write(self._kept_rows(table, frame), self.path(table), mode, table.partition, options)
        self.written.add(table)

    def replace(self, table: Table, frame: DataFrame, first: int, last: int) -> None:
        """Replace the partitions from `first` to `last`, also those for which the frame has no row."""
        self.replace_where(table, frame, f"{table.partition} >= {first} AND {table.partition} <= {last}")

    def replace_where(self, table: Table, frame: DataFrame, condition: str) -> None:
        """The condition is SQL that every row of the frame meets. A file that has no row that meets it stays."""
        self._write(table, frame, "overwrite", replaceWhere=condition)

    def delete(self, table: Table, first: int, last: int) -> None:
        """Delete the partitions from `first` to `last`."""
        if self.has(table):
            self.replace(table, self.empty(table), first, last)

    def overwrite(self, table: Table, frame: DataFrame) -> None:
        self._write(table, frame, "overwrite")

    def append(self, table: Table, frame: DataFrame) -> None:
        self._write(table, frame, "append")
