"""The datasets by name, and the one way to read any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from types import TracebackType
from typing import Self

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DataType

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.places import for_spark
from uth_idl.settings import InputSettings
from uth_idl.structs import Struct, inputs
from uth_jobs.hadoop import Entry, Files
from uth_jobs.inputs import columnar, delimited, events, json_lines, thrift_records
from uth_jobs.inputs.layout import FAULT, FILE, FOUND, IS_BAD, leaves
from uth_jobs.inputs.listing import Format, Listing, find_dataset, list_files
from uth_jobs.inputs.values import typed

ALL_DAYS = Days(date.min, date.max)


@dataclass(frozen=True)
class Dataset:
    name: str
    struct: Struct
    required: bool = False
    finish: Callable[[DataFrame], DataFrame] = lambda frame: frame


POSTS = Dataset("posts", inputs.Post, required=True)
LABEL_EVENTS = Dataset("label_events", inputs.LabelEvent, required=True, finish=events.label_event)
LABEL_SNAPSHOT = Dataset("label_snapshot", inputs.LabelSnapshotRow)
ACCOUNT_LABEL_EVENTS = Dataset("account_label_events", inputs.AccountLabelEvent, finish=events.event)
ACCOUNT_LABEL_SNAPSHOT = Dataset("account_label_snapshot", inputs.AccountLabelSnapshotRow)
USERS = Dataset("users", inputs.User)
TAKEDOWN_EVENTS = Dataset("takedown_events", inputs.TakedownEvent, finish=events.takedown_event)
POST_LINKS = Dataset("post_links", inputs.PostLink)


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    root: Entry | None
    """Where it lies, or None if an optional dataset is absent."""
    rows: DataFrame
    """Every row, the bad ones too."""
    partitions: frozenset[date] = frozenset()
    """The days that have a `date=` folder."""

    @cached_property
    def size(self) -> int:
        return self.rows.count() if self.root else 0

    @property
    def valid(self) -> DataFrame:
        return self.rows.where(F.isnull(FAULT))

    @property
    def bad(self) -> DataFrame:
        return self.rows.where(IS_BAD)


def no_rows(spark: SparkSession, dataset: Dataset) -> DataFrame:
    kinds: dict[str, DataType | str] = {leaf.name: leaf.spark_type for leaf in leaves(dataset.struct)}
    kinds |= {FILE: "string", FAULT: "string", IS_BAD: "boolean", FOUND: "array<string>"}
    nulls = [F.lit(None).cast(kind).alias(name) for name, kind in kinds.items()]
    return dataset.finish(spark.range(0).select(*nulls).where(F.lit(False)))


class Inputs:
    """An input folder. Use it in a `with` block, which frees what was kept in memory."""

    def __init__(self, spark: SparkSession, folder: str | None, settings: InputSettings) -> None:
        self.spark, self.folder, self.settings = spark, folder, settings
        self._files = Files(spark)
        self._kept: list[DataFrame] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        for frame in reversed(self._kept):
            frame.unpersist()

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, however often it is used."""
        self._kept.append(frame.persist())
        return frame

    def locate(self, dataset: Dataset) -> Entry | None:
        if configured := getattr(self.settings, dataset.name, None):
            root = self._files.find(for_spark(configured))
            if root is None:
                raise Refused(f"[inputs] {dataset.name}: {configured} does not exist")
            return root
        root = find_dataset(self._files, for_spark(self.folder), dataset.name) if self.folder else None
        if root is None and dataset.required:
            place = f"{self.folder} has no file or folder of that name" if self.folder else "no --input was given"
            raise Refused(f"the dataset {dataset.name} is missing: {place}, and [inputs] does not set it")
        return root

    def read(self, dataset: Dataset, days: Days = ALL_DAYS) -> Input:
        """A dataset, without the `date=` partitions that lie outside `days`."""
        root = self.locate(dataset)
        listing = list_files(self._files, root, days) if root else None
        parts = self._parts(dataset, listing, days) if listing else []
        rows = reduce(DataFrame.unionByName, parts) if parts else no_rows(self.spark, dataset)
        return Input(dataset, root, rows, frozenset(listing.days if listing else ()))

    def _parts(self, dataset: Dataset, listing: Listing, days: Days) -> list[DataFrame]:
        spark, struct = self.spark, dataset.struct
        columns = [columnar.read_delta(spark, listing, struct, days)] if listing.is_delta else []
        texts = []
        for kind, paths in listing.files.items():
            if kind is not Format.PARQUET and (keys := listing.fields_in_folders(paths, struct)):
                raise Refused(f"{dataset.name} keeps {min(keys)} in the names of folders, which works for Parquet only")
            match kind:
                case Format.PARQUET:
                    columns.append(columnar.read_parquet(spark, listing, paths, struct))
                case Format.JSON_LINES:
                    texts.append(json_lines.read(spark, paths, struct))
                case Format.DELIMITED:
                    texts += delimited.read(spark, paths, struct)
                case Format.THRIFT:
                    texts.append(thrift_records.read(spark, paths, struct))
        parts = [dataset.finish(typed(frame, struct)) for frame in columns]
        if texts:  # parsing costs far more than keeping the result
            parts.append(self.keep(dataset.finish(typed(reduce(DataFrame.unionByName, texts), struct))))
        return parts
