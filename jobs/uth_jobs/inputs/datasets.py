"""The datasets by name, and the one way to read any of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from types import TracebackType
from typing import Self

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.places import for_spark
from uth_idl.settings import InputSettings
from uth_idl.structs import Struct, inputs
from uth_jobs.columns.faults import FAULT, FILE, FOUND, IS_BAD, with_faults
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Entry
from uth_jobs.inputs import columnar, delimited, events, json_lines, thrift_records
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.listing import Format, Listing, find_dataset, has_data_file, list_files, near_misses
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

ALL = (
    POSTS,
    LABEL_EVENTS,
    LABEL_SNAPSHOT,
    ACCOUNT_LABEL_EVENTS,
    ACCOUNT_LABEL_SNAPSHOT,
    USERS,
    TAKEDOWN_EVENTS,
    POST_LINKS,
)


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
        return self.rows.where(~F.col(IS_BAD).eqNullSafe(True))

    @property
    def bad(self) -> DataFrame:
        return self.rows.where(IS_BAD)


def no_rows(spark: SparkSession, dataset: Dataset) -> DataFrame:
    kinds = {leaf.name: leaf.spark_type for leaf in leaves(dataset.struct)}
    kinds |= {FILE: T.StringType(), FAULT: T.StringType(), IS_BAD: T.BooleanType(), FOUND: T.ArrayType(T.StringType())}
    return dataset.finish(engine_of(spark).no_rows(T.StructType([T.StructField(*pair) for pair in kinds.items()])))


class Inputs:
    """An input folder. Use it in a `with` block, which frees what was kept in memory."""

    def __init__(self, spark: SparkSession, folder: str | None, settings: InputSettings) -> None:
        self.spark, self.folder, self.settings = spark, folder, settings
        self._engine = engine_of(spark)
        self._files = self._engine.files
        self._kept: list[DataFrame] = []
        self._read: dict[tuple[str, object], list[DataFrame]] = {}
        self._rejected_posts: list[tuple[DataFrame, str]] = []
        for location in (folder, *(getattr(settings, dataset.name) for dataset in ALL)):
            if location:
                self._engine.check_location(location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        for frame in reversed(self._kept):
            self._engine.release(frame)

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, however often it is used."""
        self._kept.append(self._engine.keep(frame))
        return self._kept[-1]

    def reject_posts(self, ids: DataFrame, reason: str) -> bool:
        """From now on, the rows of `posts` with a `tweetId` among `ids` are bad. Gives whether there is any."""
        if not ids.count():
            return False
        self._rejected_posts.append((self.keep(ids.distinct()), reason))
        return True

    def has(self, dataset: Dataset) -> bool:
        return self.locate(dataset) is not None

    def has_data(self, dataset: Dataset) -> bool:
        root = self.locate(dataset)
        return root is not None and has_data_file(self._files, root)

    def require_data(self, dataset: Dataset, *, allow_empty: bool) -> None:
        """Refuses a folder without a data file, which is how a missing mount looks."""
        if not allow_empty and (root := self.locate(dataset)) and not has_data_file(self._files, root):
            raise Refused(
                f"the dataset {dataset.name} has no data file in {root.location.removeprefix('file:')}; "
                "if it is really empty, add --allow-empty. Nothing was written"
            )

    def near_misses(self, wanted: Collection[Dataset]) -> dict[str, str]:
        """What lies in the folder and is not read, but is named almost like a dataset, with that dataset's name."""
        if not self.folder:
            return {}
        paths = [for_spark(path) for dataset in ALL if (path := getattr(self.settings, dataset.name))]
        found = near_misses(self._files, for_spark(self.folder), {dataset.name for dataset in (*ALL, *wanted)})
        unread = {name: meant for name, meant in found.items() if not any(f"/{name}/" in f"{path}/" for path in paths)}
        return {name: meant for name, meant in unread.items() if any(meant == dataset.name for dataset in wanted)}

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
        parts, partitions = self._typed_parts(dataset, root, days) if root else ([], frozenset())
        rows = reduce(DataFrame.unionByName, parts) if parts else no_rows(self.spark, dataset)
        for ids, reason in self._rejected_posts if dataset is POSTS else ():
            marked = rows.join(ids.withColumn("_rejected", F.lit(True)), "tweetId", "left")
            rows = with_faults(marked, [(F.isnotnull("_rejected"), "tweetId", reason)]).drop("_rejected")
        return Input(dataset, root, rows, partitions)

    def _typed_parts(self, dataset: Dataset, root: Entry, days: Days) -> tuple[list[DataFrame], frozenset[date]]:
        """A frame for each kind of file, and the days that have a `date=` folder."""
        listing = list_files(self._files, root, days)
        # Days that lead to the same files give the same rows, which need not be parsed again.
        key = (
            dataset.name,
            days if listing.is_delta else tuple(path for paths in listing.files.values() for path in paths),
        )
        if key not in self._read:
            self._read[key] = self._read_files(dataset, listing, days)
        return self._read[key], frozenset(listing.days)

    def _read_files(self, dataset: Dataset, listing: Listing, days: Days) -> list[DataFrame]:
        spark, struct = self.spark, dataset.struct
        columns = [columnar.delta_part(spark, listing, struct, days)] if listing.is_delta else []
        texts = []
        for kind, paths in listing.files.items():
            if kind is not Format.PARQUET and (keys := listing.fields_in_folders(paths, struct)):
                raise Refused(f"{dataset.name} keeps {min(keys)} in the names of folders, which works for Parquet only")
            match kind:
                case Format.PARQUET:
                    columns += columnar.parquet_parts(spark, listing, paths, struct)
                case Format.JSON_LINES:
                    texts.append(json_lines.read(spark, paths, struct))
                case Format.DELIMITED:
                    texts += delimited.read(spark, paths, struct)
                case Format.THRIFT:
                    texts.append(thrift_records.read(spark, paths, struct))
        if texts:
            columns.append(columnar.Picked(reduce(DataFrame.unionByName, texts), is_parsed=True))
        return [self._finished(dataset, part) for part in columns]

    def _finished(self, dataset: Dataset, part: columnar.Picked) -> DataFrame:
        rows = dataset.finish(typed(part.rows, dataset.struct))
        return self.keep(rows) if part.is_parsed else rows  # parsing costs far more than keeping the result
