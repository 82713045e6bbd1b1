"""Where a dataset's rows come from: files that we read, a reader of Spark's, or the caller's frame."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.settings.datasets import DatasetSettings
from uth_idl.structs import Struct
from uth_jobs.columns.faults import PARTITION
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Entry
from uth_jobs.inputs import partitions, spark_readers
from uth_jobs.inputs.file_sources import sources_of
from uth_jobs.inputs.layout import list_names, may_hold_a_field
from uth_jobs.inputs.listing import Listing, list_files
from uth_jobs.inputs.source import Source


def is_wanted(struct: Struct, settings: DatasetSettings, column: str) -> bool:
    return may_hold_a_field(struct, column) or settings.mentions(column)


@dataclass
class Origin(ABC):
    spark: SparkSession
    dataset: str
    struct: Struct
    settings: DatasetSettings
    root: Entry

    @abstractmethod
    def sources(self, days: Days) -> list[Source]:
        """Without the partitions that lie outside `days`."""

    def key(self, days: Days) -> Hashable:
        """Days with one key give the same rows, which need not be read again."""
        return days if self.settings.partition else None

    def with_post_ids(self, ids: Sequence[int]) -> "Origin | None":
        """Its rows whose `tweetId` is written as one of these. None unless that is cheaper than reading them all."""
        return None

    def folder_days(self, days: Days) -> frozenset[date]:
        """The days that have a folder of their own."""
        return frozenset()

    def _pruned(self, source: Source, partition: str | None, days: Days | None) -> Source:
        """By a column. Without `days`, rows are only marked with their day."""
        if not (partition and source.names):
            return source
        day = partitions.column_named(source, partition)
        if day is None:
            raise Refused(
                f"[inputs.{self.dataset}] partition = {partition!r} is no column and no folder key "
                f"(the columns are: {list_names(source.names)})"
            )
        return partitions.with_day_in_file(partitions.within(source, day, days) if days else source, day)


@dataclass
class InFiles(Origin):
    _listings: dict[Days, Listing] = field(default_factory=dict)

    def _listing(self, days: Days) -> Listing:
        if days not in self._listings:
            files = engine_of(self.spark).files
            self._listings[days] = list_files(files, self.root, days, self.settings.partition or PARTITION)
        return self._listings[days]

    def _partition(self, listing: Listing) -> str | None:
        if self.settings.partition or not listing.is_delta:
            return self.settings.partition
        columns = engine_of(self.spark).tables.partition_columns(self.root.location)
        return PARTITION if PARTITION in map(str.lower, columns) else None

    def _is_wanted(self, column: str) -> bool:
        return is_wanted(self.struct, self.settings, column)

    def sources(self, days: Days) -> list[Source]:
        listing = self._listing(days)
        found = sources_of(
            self.spark,
            listing,
            self.struct,
            self._is_wanted,
            self.settings.quotes,
            keeps_local=bool(self.settings.time_zone),
        )
        return [self._pruned(source, self._partition(listing), None if listing.days else days) for source in found]

    def key(self, days: Days) -> Hashable:
        listing = self._listing(days)
        if listing.is_delta or (self.settings.partition and not listing.days):
            return days
        return tuple(path for paths in listing.files.values() for path in paths)

    def folder_days(self, days: Days) -> frozenset[date]:
        return frozenset(self._listing(days).days)


class BehindSparkReader(Origin):
    def sources(self, days: Days) -> list[Source]:
        settings = replace(self.settings, path=self.root.location if self.settings.is_at_a_path else None)
        source = spark_readers.source(self.spark, self.dataset, settings, self.root)
        return [self._pruned(source, settings.partition, days)]


@dataclass
class InFrame(Origin):
    frame: DataFrame

    def sources(self, days: Days) -> list[Source]:
        source = Source.of_table(self.frame, F.lit(self.root.location), self.dataset)
        if self.settings.partition:
            return [self._pruned(source, self.settings.partition, days)]
        return [self._pruned(source, PARTITION if partitions.column_named(source, PARTITION) else None, None)]
