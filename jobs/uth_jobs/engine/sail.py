"""Sail: a Spark Connect server in Rust that runs inside this process, and needs no Java.

Its tables are written by the `deltalake` package, which has VACUUM and OPTIMIZE, and takes our schemas as they are.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import deltalake
import pyarrow as pa
from pysail.spark import SparkConnectServer
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_idl.settings import SparkSettings
from uth_idl.structs import Struct, inputs, rows
from uth_jobs.columns.faults import FILE
from uth_jobs.engine import local_readers
from uth_jobs.engine.arrow_encoding import encoded_batch
from uth_jobs.engine.base import bytes_of, file_retention
from uth_jobs.engine.connect import Connect, connect
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.frames import literal_rows
from uth_jobs.engine.scratch import Scratch

_MOST_NAMED_FILES = 64
"""Sail cannot tell a row's file, so each is read by itself. Past this many, a row is known by its folder."""

_scratches: dict[str, Scratch] = {}


def start_sail(settings: SparkSettings, *, verbose: bool) -> SparkSession:
    """The server and the scratch folder last as long as this process."""
    scratch = Scratch()
    defaults = {
        "RUST_LOG": "warn" if verbose else "off",
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
        "SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(bytes_of(settings.driver_memory)),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": f'["{scratch.folder}"]',
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": "604800",
        "SAIL_PARQUET__COMPRESSION": "snappy",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    scratch.on_close(server.stop)
    assert server.listening_address
    spark = connect(f"sc://127.0.0.1:{server.listening_address[1]}", {"spark.sql.session.timeZone": "UTC"})
    _scratches[spark.client._session_id] = scratch
    return spark


def is_sail(spark: SparkSession) -> bool:
    return spark.client._session_id in _scratches


def _path(location: str) -> str:
    path = local_path(location)
    if path is None:
        raise Refused(f'the engine sail reads and writes on this machine only; for {location}, use engine = "spark"')
    return str(path)


def _as_nullable(kind: Any) -> Any:
    """Spark writes every column as nullable, and must be able to carry a table on."""
    if isinstance(kind, T.StructType):
        return T.StructType([T.StructField(field.name, _as_nullable(field.dataType)) for field in kind])
    return T.ArrayType(_as_nullable(kind.elementType)) if isinstance(kind, T.ArrayType) else kind


class Sail(Connect):
    is_on_this_machine = runs_in_this_process = True

    @property
    def _scratch(self) -> Scratch:
        return _scratches[self.spark.client._session_id]

    def check_location(self, location: str) -> None:
        _path(location)

    def ship_code(self) -> None:
        """The tasks run in this process."""

    def rows_that_fit_a_broadcast(self) -> int:
        return 2**63

    def no_rows(self, schema: T.StructType) -> DataFrame:
        """Sail's optimiser loses track of columns when it sees that a frame is empty."""
        return self.spark.createDataFrame(to_arrow_schema(schema).empty_table(), schema)

    def keep(self, frame: DataFrame) -> DataFrame:
        """Sail's `persist` saves no work."""
        folder = self._scratch.new_path()
        frame.write.parquet(str(folder))
        if not any(folder.glob("*.parquet")):
            return self.no_rows(_as_nullable(frame.schema))
        return self.spark.read.parquet(f"{folder}/")

    def release(self, kept: DataFrame) -> None:
        """Other frames may still be built on it, so it goes with the scratch folder."""

    def _batches(self, frame: DataFrame) -> Iterator[pa.RecordBatch]:
        client, plan = self.spark.client, cast(Any, frame)._plan
        for part in client.to_table_as_iterator(plan.to_proto(client), {}):
            if isinstance(part, pa.Table):
                yield from part.to_batches()

    def encoded(self, frame: DataFrame, struct: Struct) -> DataFrame:
        name = struct.__name__  # the class itself does not pickle
        return frame.mapInArrow(partial(_encode_batches, name), "userId long, value binary")

    def encoded_pairs(self, frame: DataFrame, struct: Struct) -> Iterator[tuple[int, bytes]]:
        for batch in self._batches(frame):
            yield from zip(*(column.to_pylist() for column in encoded_batch(batch, struct).columns), strict=True)

    def _read_in_python(
        self, paths: list[str], read: Callable[[str], Iterable[tuple[Any, ...]]], columns: Mapping[str, T.DataType]
    ) -> DataFrame:
        listed = literal_rows(self.spark, T.StructType().add("path", "string"), [{"path": path} for path in paths])
        schema = T.StructType([T.StructField(*pair) for pair in {**columns, FILE: T.StringType()}.items()])
        return self.map_rows(listed, partial(local_readers.each_file, read), schema)

    def scan_lines(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.lines, {"value": T.StringType()})

    def scan_cells(self, paths: list[str], separator: str, line_end: str, width: int, longest: int) -> DataFrame:
        names = [*(f"_{place}" for place in range(width)), "_ragged"]
        read = partial(local_readers.cells, separator=separator, width=width)
        return self._read_in_python(paths, read, dict.fromkeys(names, T.StringType()))

    def scan_bytes(self, paths: list[str]) -> DataFrame:
        return self._read_in_python(paths, local_readers.content, {"content": T.BinaryType()})

    def _checked_schema(self, location: str) -> pa.Schema:
        try:
            return local_readers.checked_parquet_schema(_path(location))
        except (pa.ArrowException, OSError) as error:
            raise damaged(location) from error

    def scan_parquet(self, paths: list[str], partitioned_from: str | None) -> list[DataFrame]:
        groups: dict[tuple[pa.Schema, str], list[str]] = defaultdict(list)
        for path in paths:
            origin = path if len(paths) <= _MOST_NAMED_FILES else f"{path.rpartition('/')[0]}/*"
            groups[self._checked_schema(path), origin].append(path)
        alike: dict[tuple[Any, ...], list[DataFrame]] = defaultdict(list)
        for (schema, origin), files in groups.items():
            keys = dict(re.findall(r"/([^/=]+)=([^/]*)(?=/)", origin.removeprefix(partitioned_from or origin)))
            frame = self.spark.read.parquet(*(self._scratch.link(_path(file), ".parquet") for file in files))
            values = {
                key: None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for key, text in keys.items()
            }
            values[FILE] = local_readers.file_name(origin)
            alike[schema, *keys].append(frame.withColumns({k: F.lit(v).cast("string") for k, v in values.items()}))
        return [reduce(DataFrame.union, frames) for frames in alike.values()]

    def file_of_table_row(self, path: str) -> Column:
        return F.lit(local_readers.file_name(path))

    def read_table(self, path: str) -> DataFrame:
        return self.spark.read.format("delta").load(self._scratch.link(_path(path)))

    def has_table(self, path: str) -> bool:
        return Path(_path(path)).is_dir() and deltalake.DeltaTable.is_deltatable(_path(path))

    def partition_columns(self, path: str) -> list[str]:
        return deltalake.DeltaTable(_path(path)).metadata().partition_columns

    def write_table(
        self, frame: DataFrame, path: str, mode: str, partition: str | None, options: Mapping[str, str]
    ) -> None:
        schema, failures = to_arrow_schema(_as_nullable(frame.schema)), []

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                yield from (batch.cast(schema) for batch in self._batches(frame))
            except Exception as error:  # it would come back through Rust as text
                failures.append(error)
                raise

        properties = {key: value for key, value in options.items() if key.startswith("delta.")}
        try:
            deltalake.write_deltalake(  # type: ignore[call-overload]
                _path(path),
                pa.RecordBatchReader.from_batches(schema, batches()),
                mode=mode,
                schema_mode="merge",
                partition_by=partition,
                predicate=options.get("replaceWhere"),
                configuration=properties or None,
            )
        except Exception as error:
            raise failures[0] if failures else UthError(f"cannot write {path}: {error}") from error

    def compact(self, path: str) -> None:
        deltalake.DeltaTable(_path(path)).optimize.compact()

    def keep_old_files(self, path: str, hours: int) -> None:
        table, wanted = deltalake.DeltaTable(_path(path)), file_retention(hours)
        if not wanted.items() <= table.metadata().configuration.items():
            table.alter.set_table_properties(wanted)

    def vacuum(self, path: str, hours: int) -> None:
        deltalake.DeltaTable(_path(path)).vacuum(hours, dry_run=False, enforce_retention_duration=False, full=True)


def _encode_batches(name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return (encoded_batch(batch, getattr(rows, name, None) or getattr(inputs, name)) for batch in batches)
