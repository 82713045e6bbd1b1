"""Input files as frames on Sail, whose own readers know neither a row's file nor a malformed row."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, DataFrameReader
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from uth_idl.errors import Refused
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.columns.faults import FILE
from uth_jobs.engine import json_documents, local_readers
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.frames import literal_rows
from uth_jobs.engine.sail_tables import required_local_path
from uth_jobs.engine.scans import LineParser, RunsPython, Scans, texts_and_file
from uth_jobs.engine.scratch import Scratch

_FORMATS = ("parquet", "delta", "csv", "json")
_NAME_PIECE = 200
"""A folder's name has at most 255 bytes."""


class SailScans(Scans):
    nanoseconds = T.TimestampType()

    def __init__(self, engine: RunsPython, scratch: Scratch) -> None:
        super().__init__(engine)
        self._scratch = scratch

    def _read_in_python(
        self, paths: list[str], read: Callable[[str], Iterable[local_readers.Columns]], schema: T.StructType
    ) -> DataFrame:
        listed = literal_rows(self.spark, T.StructType().add("path", "string"), [{"path": path} for path in paths])
        return listed.mapInArrow(partial(local_readers.batches_of_files, read, to_arrow_schema(schema)), schema)

    def lines(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.checked_blocks, texts_and_file(["value"]))

    def parsed(self, paths: list[str], line_end: str, parse: LineParser, names: list[str]) -> DataFrame:
        return self._read_in_python(
            paths, partial(local_readers.parsed, line_end=line_end, parse=parse), texts_and_file(names)
        )

    def bytes(self, paths: list[str]) -> DataFrame:
        schema = T.StructType().add("content", "binary").add(FILE, "string")
        return self._read_in_python(paths, local_readers.whole_file, schema)

    def allow_nanoseconds(self) -> None:
        """Sail always does."""

    def parquet(self, paths: list[str], schema: T.StructType) -> DataFrame:
        """Sail refuses to scan files together that differ in the type of any column, used or not."""
        alike: dict[str, list[str]] = defaultdict(list)
        for location in paths:
            try:
                alike[local_readers.checked_schema(required_local_path(location), schema.names)].append(location)
            except (pa.ArrowException, OSError) as error:
                raise damaged(location) from error
        return reduce(DataFrame.union, (self._one_scan(group, schema) for group in alike.values()))

    def _one_scan(self, paths: list[str], schema: T.StructType) -> DataFrame:
        """However many files there are: each is linked under partition folders that spell its name."""
        names = [local_readers.file_name(path) for path in paths]
        shared = os.path.commonprefix(names)  # noqa: RUF071  (any shared text will do)
        spelled = [name.removeprefix(shared).encode().hex() for name in names]
        keys, folder = range(0, max(map(len, spelled)) + 1, _NAME_PIECE), self._scratch.new_path()
        for location, name in zip(paths, spelled, strict=True):
            own = folder.joinpath(*(f"_name{key}=x{name[key : key + _NAME_PIECE]}" for key in keys))
            own.mkdir(parents=True)
            (own / "file.parquet").symlink_to(required_local_path(location))
        pieces = [T.StructField(f"_name{key}", T.StringType()) for key in keys]
        found = self.spark.read.schema(T.StructType([*schema, *pieces])).parquet(f"{folder}/")
        own_name = F.unhex(F.concat(*(F.substr(piece.name, F.lit(2)) for piece in pieces))).cast("string")
        return found.withColumn(FILE, F.concat(F.lit(shared), own_name)).drop(*(piece.name for piece in pieces))

    def _load(self, reader: DataFrameReader, path: str | None) -> DataFrame:
        if path is None:
            raise Refused("there is no path")
        place = Path(required_local_path(path))
        return reader.load(self._scratch.link(str(place), "".join(place.suffixes[-2:])))

    def _as_json_lines(self, path: str) -> str:
        """A copy of a file or a folder. Sail's reader ignores `multiLine`."""
        root, folder = Path(required_local_path(path)), self._scratch.new_path()
        for file in [root] if root.is_file() else filter(Path.is_file, root.rglob("[!._]*")):
            copy = folder / f"{file.relative_to(root if root.is_dir() else root.parent)}.json"
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                text = pa.input_stream(str(file)).read().decode("utf-8-sig")
                copy.write_text("\n".join(json_documents.items(text)), encoding="utf-8")
            except (ValueError, OSError):
                raise damaged(str(file)) from None
        return str(folder)

    def as_told(self, settings: DatasetSettings, options: dict[str, str]) -> DataFrame:
        if settings.format and settings.format.lower() not in _FORMATS:
            raise Refused(f'the engine sail cannot read the format {settings.format}; use engine = "spark"')
        if settings.table:
            raise Refused(f'the engine sail has no metastore to find {settings.table} in; use engine = "spark"')
        spans_lines = any((key.lower(), value.lower()) == ("multiline", "true") for key, value in options.items())
        if spans_lines and settings.path and str(settings.format).lower() == "json":
            settings = replace(settings, path=self._as_json_lines(settings.path))
        return super().as_told(settings, options)
