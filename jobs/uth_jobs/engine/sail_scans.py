"""Input files as frames on Sail, whose own readers know neither a row's file nor a malformed row."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, DataFrameReader
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.dataset_settings import DatasetSettings
from uth_idl.errors import Refused
from uth_jobs.columns.faults import FILE
from uth_jobs.engine import local_readers
from uth_jobs.engine.base import Engine
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.frames import literal_rows
from uth_jobs.engine.sail_tables import required_local_path
from uth_jobs.engine.scans import LineParser, Scans, texts_and_file
from uth_jobs.engine.scratch import Scratch

_FORMATS = ("parquet", "delta", "csv", "json")
_MOST_NAMED_FILES = 64
"""Sail cannot tell a row's file, so each is read by itself. Past this many, a row is known by its folder."""


class SailScans(Scans):
    nanoseconds = T.TimestampType()

    def __init__(self, engine: Engine, scratch: Scratch) -> None:
        super().__init__(engine)
        self._scratch = scratch

    def _read_in_python(
        self, paths: list[str], read: Callable[[str], Iterable[tuple[Any, ...]]], schema: T.StructType
    ) -> DataFrame:
        listed = literal_rows(self.spark, T.StructType().add("path", "string"), [{"path": path} for path in paths])
        return self.engine.map_rows(listed, partial(local_readers.each_file, read), schema)

    def lines(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.checked_lines, texts_and_file(["value"]))

    def parsed(self, paths: list[str], line_end: str, parse: LineParser, names: list[str]) -> DataFrame:
        return self._read_in_python(
            paths, lambda path: parse(local_readers.lines(path, line_end, "replace")), texts_and_file(names)
        )

    def bytes(self, paths: list[str]) -> DataFrame:
        schema = T.StructType().add("content", "binary").add(FILE, "string")
        return self._read_in_python(paths, local_readers.content, schema)

    def allow_nanoseconds(self) -> None:
        """Sail always does."""

    def _checked_link(self, location: str, schema: T.StructType) -> str:
        path = required_local_path(location)
        try:
            local_readers.verify_checksums(path, schema.names)
        except (pa.ArrowException, OSError) as error:
            raise damaged(location) from error
        return self._scratch.link(path, ".parquet")

    def parquet(self, paths: list[str], schema: T.StructType) -> DataFrame:
        links: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            origin = path if len(paths) <= _MOST_NAMED_FILES else f"{path.rpartition('/')[0]}/*"
            links[local_readers.file_name(origin)].append(self._checked_link(path, schema))
        read = self.spark.read.schema(schema).parquet
        return reduce(DataFrame.union, (read(*files).withColumn(FILE, F.lit(name)) for name, files in links.items()))

    def _load(self, reader: DataFrameReader, path: str | None) -> DataFrame:
        if path is None:
            raise Refused("there is no path")
        place = Path(required_local_path(path))
        return reader.load(self._scratch.link(str(place), "".join(place.suffixes[-2:])))

    def as_told(self, settings: DatasetSettings, options: dict[str, str]) -> DataFrame:
        if settings.format and settings.format.lower() not in _FORMATS:
            raise Refused(f'the engine sail cannot read the format {settings.format}; use engine = "spark"')
        if settings.table:
            raise Refused(f'the engine sail has no metastore to find {settings.table} in; use engine = "spark"')
        return super().as_told(settings, options)
