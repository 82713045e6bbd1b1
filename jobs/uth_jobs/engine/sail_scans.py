"""Input files as frames on Sail, whose own readers know neither a row's file nor a malformed row."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_jobs.columns.faults import FILE
from uth_jobs.engine import local_readers
from uth_jobs.engine.base import Engine
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.frames import literal_rows
from uth_jobs.engine.sail_tables import required_local_path
from uth_jobs.engine.scans import Scans
from uth_jobs.engine.scratch import Scratch

_MOST_NAMED_FILES = 64
"""Sail cannot tell a row's file, so each is read by itself. Past this many, a row is known by its folder."""


class SailScans(Scans):
    def __init__(self, engine: Engine, scratch: Scratch) -> None:
        super().__init__(engine.spark)
        self._engine, self._scratch = engine, scratch

    def _read_in_python(
        self, paths: list[str], read: Callable[[str], Iterable[tuple[Any, ...]]], columns: Mapping[str, T.DataType]
    ) -> DataFrame:
        listed = literal_rows(self.spark, T.StructType().add("path", "string"), [{"path": path} for path in paths])
        schema = T.StructType([T.StructField(*pair) for pair in {**columns, FILE: T.StringType()}.items()])
        return self._engine.map_rows(listed, partial(local_readers.each_file, read), schema)

    def lines(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.lines, {"value": T.StringType()})

    def cells(self, paths: list[str], separator: str, line_end: str, width: int, longest: int) -> DataFrame:
        names = [*(f"_{place}" for place in range(width)), "_ragged"]
        read = partial(local_readers.cells, separator=separator, width=width)
        return self._read_in_python(paths, read, dict.fromkeys(names, T.StringType()))

    def bytes(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.content, {"content": T.BinaryType()})

    def _checked_schema(self, location: str) -> pa.Schema:
        try:
            return local_readers.checked_parquet_schema(required_local_path(location))
        except (pa.ArrowException, OSError) as error:
            raise damaged(location) from error

    def parquet(self, paths: list[str], partitioned_from: str | None) -> list[DataFrame]:
        groups: dict[tuple[pa.Schema, str], list[str]] = defaultdict(list)
        for path in paths:
            origin = path if len(paths) <= _MOST_NAMED_FILES else f"{path.rpartition('/')[0]}/*"
            groups[self._checked_schema(path), origin].append(path)
        alike: dict[tuple[Any, ...], list[DataFrame]] = defaultdict(list)
        for (schema, origin), files in groups.items():
            keys = dict(re.findall(r"/([^/=]+)=([^/]*)(?=/)", origin.removeprefix(partitioned_from or origin)))
            frame = self.spark.read.parquet(
                *(self._scratch.link(required_local_path(file), ".parquet") for file in files)
            )
            values = {
                key: None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for key, text in keys.items()
            }
            values[FILE] = local_readers.file_name(origin)
            alike[schema, *keys].append(frame.withColumns({k: F.lit(v).cast("string") for k, v in values.items()}))
        return [reduce(DataFrame.union, frames) for frames in alike.values()]
