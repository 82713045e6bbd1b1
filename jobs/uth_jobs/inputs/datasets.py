"""The datasets by name, and the one way to read any of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, partial, reduce
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple, Self

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.errors import Objections, Refused, needing_extra
from uth_idl.places import for_spark
from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import ACTIONS, APPEAL_ACTIONS, DatasetSettings
from uth_idl.structs import Struct, inputs
from uth_jobs.columns.faults import AS_GIVEN, FAULT, FILE, FOUND, IS_BAD, with_more_faults
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.schemas import select_with_nulls
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Entry, Folders
from uth_jobs.engine.scratch import Scratch
from uth_jobs.inputs import events, replication
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.listing import find_dataset, has_data_file, near_misses
from uth_jobs.inputs.mapping import DatasetMapping
from uth_jobs.inputs.origins import BehindSparkReader, InFiles, Origin, is_wanted
from uth_jobs.inputs.picking import pick_fields
from uth_jobs.inputs.source import Source
from uth_jobs.inputs.values import typed, united
from uth_jobs.inputs.written_times import Clock

if TYPE_CHECKING:
    from uth_jobs.inputs.database import Database, Relation

ALL_DAYS = Days(date.min, date.max)


@dataclass(frozen=True)
class Dataset:
    name: str
    struct: Struct
    required: bool = False
    finish: Callable[[DataFrame], DataFrame] = lambda frame: frame
    actions: tuple[str, ...] = ACTIONS
    """The words that its `actionType` may have, if it has that field."""

    @property
    def has_events(self) -> bool:
        return self.name.endswith("_events")


POSTS = Dataset("posts", inputs.Post, required=True, finish=events.post)
LABEL_EVENTS = Dataset("label_events", inputs.LabelEvent, required=True, finish=events.label_event)
LABEL_SNAPSHOT = Dataset("label_snapshot", inputs.LabelSnapshotRow)
ACCOUNT_LABEL_EVENTS = Dataset("account_label_events", inputs.AccountLabelEvent, finish=events.event)
ACCOUNT_LABEL_SNAPSHOT = Dataset("account_label_snapshot", inputs.AccountLabelSnapshotRow)
USERS = Dataset("users", inputs.User)
TAKEDOWN_EVENTS = Dataset("takedown_events", inputs.TakedownEvent, finish=events.takedown_event)
APPEAL_EVENTS = Dataset("appeal_events", inputs.AppealEvent, finish=events.appeal_event, actions=APPEAL_ACTIONS)
POST_LINKS = Dataset("post_links", inputs.PostLink)
COMPLETENESS = Dataset("completeness", inputs.Completeness)
NOTICES = Dataset("notices", inputs.Notice)
ORDERS = Dataset("orders", inputs.Order)

ALL = (
    POSTS,
    LABEL_EVENTS,
    LABEL_SNAPSHOT,
    ACCOUNT_LABEL_EVENTS,
    ACCOUNT_LABEL_SNAPSHOT,
    USERS,
    TAKEDOWN_EVENTS,
    APPEAL_EVENTS,
    POST_LINKS,
    COMPLETENESS,
    NOTICES,
    ORDERS,
)
BY_NAME = {dataset.name: dataset for dataset in ALL}
OF_ACTIONS = (
    LABEL_EVENTS,
    LABEL_SNAPSHOT,
    ACCOUNT_LABEL_EVENTS,
    ACCOUNT_LABEL_SNAPSHOT,
    TAKEDOWN_EVENTS,
    APPEAL_EVENTS,
)
REQUIRED = tuple(dataset for dataset in ALL if dataset.required)


class DatasetPart(NamedTuple):
    """One mapping of a dataset, and where its rows lie."""

    dataset: Dataset
    number: int
    settings: DatasetSettings
    root: Entry


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    root: Entry | None
    """Where it or its first part lies, or None if an optional dataset is absent."""
    rows: DataFrame
    """Every row, the bad ones too."""
    partitions: frozenset[date] = frozenset()
    """The days that have a `date=` folder."""
    found_by: Mapping[str, str] = field(default_factory=dict)
    """The expression or the column that gave each field."""
    count: Callable[[], int] | None = None
    """Gives `size` from the files' footers, or from one count for all who read these rows."""
    parts: tuple["Input", ...] = ()
    """Of a dataset that has several."""
    columns: tuple[str, ...] = ()
    """The platform's own, of its first part."""

    @property
    def size(self) -> int:
        return (self.count or self.rows.count)() if self.root else 0

    def has_field(self, name: str) -> bool:
        return name in self.found_by

    @property
    def valid(self) -> DataFrame:
        return self.rows.where(~F.col(IS_BAD).eqNullSafe(True))

    @property
    def bad(self) -> DataFrame:
        return self.rows.where(IS_BAD)


def _together(parts: list[Input]) -> Input:
    if len(parts) == 1:
        return parts[0]
    kinds = {column.name: column.dataType for part in parts for column in part.rows.schema}
    # Sail's own `allowMissingColumns` fails on three frames.
    schema = T.StructType([T.StructField(*pair) for pair in kinds.items()])
    return replace(
        parts[0],
        rows=reduce(DataFrame.union, (select_with_nulls(part.rows, schema) for part in parts)),
        partitions=frozenset().union(*(part.partitions for part in parts)),
        found_by={name: how for part in parts for name, how in part.found_by.items()},
        count=lambda: sum(part.size for part in parts),
        parts=tuple(parts),
    )


def partitions_of(days: Days, settings: DatasetSettings) -> Days:
    """The partitions of a dataset in local time may be local days, each of which overlaps two of UTC."""
    if not settings.time_zone:
        return days
    return Days(days.first - timedelta(days.first > date.min), days.last + timedelta(days.last < date.max))


def no_rows(spark: SparkSession, dataset: Dataset, *, text_ids: bool = False) -> DataFrame:
    kinds = {leaf.name: leaf.spark_type for leaf in leaves(dataset.struct)}
    kinds |= {given: kinds[name] for name, given in AS_GIVEN.items() if name in kinds}
    if text_ids:
        kinds |= {text_of(leaf.name): T.StringType() for leaf in leaves(dataset.struct) if leaf.is_id}
    kinds |= {FILE: T.StringType(), FAULT: T.StringType(), IS_BAD: T.BooleanType(), FOUND: T.ArrayType(T.StringType())}
    return dataset.finish(engine_of(spark).no_rows(T.StructType([T.StructField(*pair) for pair in kinds.items()])))


class InputFolder:
    """Where each dataset lies. It reads no row, and so needs no engine. Use it in a `with` block."""

    def __init__(self, files: Folders, folder: str | None, settings: InputSettings) -> None:
        self.files, self.folder, self.settings = files, folder, settings
        self._databases: dict[str, Database] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        while self._databases:
            self._databases.popitem()[1].close()

    def relation(self, part: DatasetPart) -> "Relation":
        """For one with a `url`. All those of one database are read in one snapshot of it."""
        from uth_jobs.inputs.database import Database, Relation  # its driver takes a while to import

        dataset, given = part.dataset, part.settings
        if (url := str(given.url)) not in self._databases:
            self._databases[url] = Database(url)
        wanted = partial(is_wanted, dataset.struct, given)
        return Relation(self._databases[url], dataset.name, given, self.settings.variables, wanted)

    def has(self, dataset: Dataset) -> bool:
        return self.locate(dataset) is not None

    def has_data(self, dataset: Dataset) -> bool:
        return any(has_data_file(self.files, part.root) for part in self.parts(dataset))

    def require_data(self, dataset: Dataset, *, allow_empty: bool) -> None:
        """Refuses a folder without a data file, which is how a missing mount looks."""
        for part in [] if allow_empty else self.parts(dataset):
            if not has_data_file(self.files, part.root):
                raise Refused(
                    f"the dataset {dataset.name} has no data file in {part.root.location.removeprefix('file:')}; "
                    "if it is really empty, add --allow-empty. Nothing was written"
                )

    def near_misses(self, wanted: Collection[Dataset]) -> dict[str, str]:
        """What lies in the folder and is not read, but is named almost like a dataset, with that dataset's name."""
        if not self.folder:
            return {}
        paths = [for_spark(part.path) for part in self.settings.every_part if part.path]
        found = near_misses(self.files, for_spark(self.folder), {dataset.name for dataset in (*ALL, *wanted)})
        unread = {name: meant for name, meant in found.items() if not any(f"/{name}/" in f"{path}/" for path in paths)}
        return {name: meant for name, meant in unread.items() if any(meant == dataset.name for dataset in wanted)}

    def locate(self, dataset: Dataset) -> Entry | None:
        return next((part.root for part in self.parts(dataset)), None)

    def parts(self, dataset: Dataset) -> list[DatasetPart]:
        """None if an optional dataset is absent."""
        given = enumerate(self.settings.parts(dataset.name))
        return [DatasetPart(dataset, number, one, root) for number, one in given if (root := self._root(dataset, one))]

    def _root(self, dataset: Dataset, given: DatasetSettings) -> Entry | None:
        if given.path:
            root = self.files.find(for_spark(given.path))
            if root is None:
                raise Refused(f"[inputs] {dataset.name}: {given.path} does not exist")
            return root
        if not given.is_at_a_path:
            return Entry(f"table:/{dataset.name}", is_folder=False)
        root = find_dataset(self.files, for_spark(self.folder), dataset.name) if self.folder else None
        is_expected = self.folder and given != DatasetSettings()
        if root is None and (dataset.required or is_expected):
            place = f"{self.folder} has no file or folder of that name" if self.folder else "no --input was given"
            raise Refused(f"the dataset {dataset.name} is missing: {place}, and [inputs] does not set it")
        return root


class Inputs(InputFolder):
    """An input folder. Use it in a `with` block, which frees what was kept in memory."""

    def __init__(self, spark: SparkSession, folder: str | None, settings: InputSettings) -> None:
        self.spark, self._engine = spark, engine_of(spark)
        super().__init__(self._engine.files, folder, settings)
        self.last_folder_with: Callable[[str, date], date] = lambda dataset, last: last
        """For a dataset and a day, the last partition that is known to hold rows up to that day."""
        self._kept: list[DataFrame] = []
        self._scratch: Scratch | None = None
        self._read: dict[tuple[str, int, Hashable], Input] = {}
        self._origins: dict[tuple[str, int], Origin] = {}
        self._rejected: dict[Dataset, list[tuple[DataFrame, str]]] = defaultdict(list)
        for location in (folder, *(part.path for part in settings.every_part)):
            if location:
                self._engine.check_location(location)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        super().__exit__(kind, error, trace)
        for frame in reversed(self._kept):
            self._engine.release(frame)
        if self._scratch:
            self._scratch.close()

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, however often it is used."""
        self._kept.append(self._engine.keep(frame))
        return self._kept[-1]

    def reject(self, dataset: Dataset, keys: DataFrame, reason: str) -> bool:
        """From now on, the rows with the values of one of `keys` are bad in its last field. Gives whether any is."""
        if not keys.count():
            return False
        self._rejected[dataset].append((self.keep(keys.distinct()), reason))
        return True

    def reject_posts(self, ids: DataFrame, reason: str) -> bool:
        return self.reject(POSTS, ids, reason)

    def finds_posts_by_id(self) -> bool:
        """Whether it pays to give `read` the ids of the posts that are wanted."""
        return any(self._known_origin(part).with_post_ids(()) for part in self.parts(POSTS))

    def read(
        self, dataset: Dataset, days: Days = ALL_DAYS, post_ids: Sequence[int] | None = None, only: Column | None = None
    ) -> Input:
        """A dataset, without the `date=` partitions that hold no row of `days`.

        Where that saves work, it lacks all rows but those of `post_ids`, or those that meet the condition `only`.
        """
        days = Days(days.first, self.last_folder_with(dataset.name, days.last))
        parts = [
            self._read_once(part, partitions_of(days, part.settings), post_ids, only) for part in self.parts(dataset)
        ]
        found = _together(parts) if parts else Input(dataset, None, self._no_rows(dataset))
        rows = found.rows
        for keys, reason in self._rejected[dataset]:
            marked = rows.join(keys.withColumn("_rejected", F.lit(True)), keys.columns, "left")
            rows = with_more_faults(marked, [(F.isnotnull("_rejected"), keys.columns[-1], reason)]).drop("_rejected")
        return replace(found, rows=rows)

    def retracted(self, dataset: Dataset, days: Days = ALL_DAYS) -> Input | None:
        """The events that a replication tool has marked as old or deleted. They were taken back, and are not lost."""
        days, parts = Days(days.first, self.last_folder_with(dataset.name, days.last)), []
        for part in self.parts(dataset) if dataset.has_events else []:
            if where := replication.marked_rows_outside(part.settings.where or ""):
                origin = replace(self._known_origin(part), settings=replace(part.settings, where=where))
                found = self._typed(dataset, origin, partitions_of(days, part.settings))
                parts.append(replace(found, rows=found.valid, count=None))
        return _together(parts) if parts else None

    def sources(self, part: DatasetPart, days: Days) -> list[Source]:
        """Its rows as they lie there, before `where`. They have the columns that its settings name."""
        return self._origin(part).sources(days)

    def _origin(self, part: DatasetPart) -> Origin:
        dataset, _, given, root = part
        if given.url:
            with needing_extra("postgres"):
                from uth_jobs.inputs.database_rows import InDatabase
            self._scratch = self._scratch or Scratch()
            return InDatabase(self.spark, dataset.name, dataset.struct, given, root, self.relation(part), self._scratch)
        kind = BehindSparkReader if given.is_for_spark_reader else InFiles
        return kind(self.spark, dataset.name, dataset.struct, given, root)

    def _known_origin(self, part: DatasetPart) -> Origin:
        """It remembers what it has listed or copied."""
        name = part.dataset.name, part.number
        if name not in self._origins:
            self._origins[name] = self._origin(part)
        return self._origins[name]

    def _read_once(self, part: DatasetPart, days: Days, post_ids: Sequence[int] | None, only: Column | None) -> Input:
        origin = self._known_origin(part)
        if post_ids is not None and (narrow := origin.with_post_ids(post_ids)):
            return self._typed(part.dataset, narrow, days)
        key = part.dataset.name, part.number, origin.key(days)
        if key not in self._read and only is not None:
            return self._typed(part.dataset, origin, days, only)
        if key not in self._read:
            self._read[key] = self._typed(part.dataset, origin, days)
        return replace(self._read[key], partitions=origin.folder_days(days))

    def _typed(self, dataset: Dataset, origin: Origin, days: Days, only: Column | None = None) -> Input:
        mapping = DatasetMapping(dataset.name, dataset.struct, origin.settings)
        objections, picked = Objections(), []
        sources = [replace(one, rows=self.keep(one.rows)) if one.is_scattered else one for one in origin.sources(days)]
        for source in mapping.with_columns(sources, lambda: origin.sources(ALL_DAYS)):
            with objections.noted():
                picked.append(pick_fields(source, dataset.struct))
        objections.refuse()
        found_by = {name: how for source in picked for name, how in source.found_by.items()}
        clock = Clock(origin.settings.time_zone, origin.settings.date_order)

        # Pushed through the ids that a kind makes, or into each of several parts, a filter takes minutes to plan.
        is_intricate = "postKind" in found_by or len(self.settings.parts(dataset.name)) > 1
        is_plain = not (is_intricate or any(source.is_costly for source in picked))

        def checked(rows: DataFrame) -> DataFrame:
            ours, absent = mapping.with_our_words(rows), {leaf.name for leaf in leaves(dataset.struct)} - set(found_by)
            found = typed(ours, dataset.struct, text_ids=self.settings.text_ids, clock=clock, absent=absent)
            if "postKind" in found_by:
                found = events.with_kind(found, is_counted=dataset is POSTS)
            return dataset.finish(found.where(only) if is_plain and only is not None else found)

        sizes = [source.size for source in picked if source.size is not None]
        size = sum(sizes) if len(sizes) == len(picked) else None
        has_large_plan = dataset in OF_ACTIONS or self.settings.text_ids  # with all their checks and hashes
        is_kept = is_intricate or (has_large_plan and self._engine.prefers_keeping_to_planning(size))
        frames = [checked(source.rows) for source in picked if not (is_kept or source.is_costly)]
        if kept := [source.rows for source in picked if is_kept or source.is_costly]:
            frames.append(self.keep(checked(united(kept, dataset.struct))))
        rows = reduce(DataFrame.unionByName, frames) if frames else self._no_rows(dataset)
        count = cache(rows.count) if size is None else partial(sum, sizes)
        columns = tuple(dict.fromkeys(name for source in sources for name in source.names))
        return Input(dataset, origin.root, rows, found_by=found_by, count=count, columns=columns)

    def _no_rows(self, dataset: Dataset) -> DataFrame:
        return no_rows(self.spark, dataset, text_ids=self.settings.text_ids)
