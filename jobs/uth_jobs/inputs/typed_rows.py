"""The one way to read any dataset."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial, reduce
from types import TracebackType

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.errors import Objections, needing_extra
from uth_idl.settings import InputSettings
from uth_jobs.columns.faults import AS_GIVEN, FAULT, FILE, FOUND, IS_BAD, with_more_faults
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.schemas import select_with_nulls
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Entry
from uth_jobs.engine.scratch import Scratch
from uth_jobs.inputs import events, replication
from uth_jobs.inputs.datasets import ALL_DAYS, OF_ACTIONS, POSTS, Dataset
from uth_jobs.inputs.folder import DatasetPart, InputFolder, partitions_of
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.mapping import DatasetMapping
from uth_jobs.inputs.origins import BehindSparkReader, InFiles, Origin
from uth_jobs.inputs.picking import pick_fields
from uth_jobs.inputs.source import Source
from uth_jobs.inputs.values import typed, united
from uth_jobs.inputs.written_times import Clock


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


def no_rows(spark: SparkSession, dataset: Dataset, *, text_ids: bool = False) -> DataFrame:
    kinds = {leaf.name: leaf.spark_type for leaf in leaves(dataset.struct)}
    kinds |= {given: kinds[name] for name, given in AS_GIVEN.items() if name in kinds}
    if text_ids:
        kinds |= {text_of(leaf.name): T.StringType() for leaf in leaves(dataset.struct) if leaf.is_id}
    kinds |= {FILE: T.StringType(), FAULT: T.StringType(), IS_BAD: T.BooleanType(), FOUND: T.ArrayType(T.StringType())}
    return dataset.finish(engine_of(spark).no_rows(T.StructType([T.StructField(*pair) for pair in kinds.items()])))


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
