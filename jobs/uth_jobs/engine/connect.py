"""Spark Connect: the driver is a server elsewhere, and this process has no JVM."""

import logging
import socket
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect.client.core import DefaultChannelBuilder
from pyspark.sql.pandas.types import to_arrow_schema

from uth_idl.batches import in_batches
from uth_idl.errors import Refused, UthError
from uth_jobs.engine.archive import build_zip
from uth_jobs.engine.base import ANY_SESSION, Engine, RowFunction
from uth_jobs.engine.conf import has_local_master, try_to_set
from uth_jobs.engine.delta_tables import DeltaTables
from uth_jobs.engine.fsspec_files import FsspecFiles

log = logging.getLogger(__name__)

_WAIT_SECONDS = 10
_BATCH_ROWS = 10_000
_shipped_to: set[str] = set()
_shipping = threading.Lock()


def _require_listening(remote: str) -> None:
    """PySpark would go on trying for ten minutes."""
    try:
        server = DefaultChannelBuilder(remote)
    except (PySparkException, ValueError):
        raise Refused("the Spark Connect address must be like sc://host:15002") from None  # it may hold a token
    host, _, port = server.endpoint.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _WAIT_SECONDS).close()
    except OSError as error:
        raise UthError(f"no Spark Connect server answers at {server.endpoint}: {error.strerror or error}") from error


def connect(remote: str, conf: dict[str, str]) -> SparkSession:
    _require_listening(remote)
    return with_conf(SparkSession.Builder().remote(remote).getOrCreate(), conf)


def with_conf(spark: SparkSession, conf: dict[str, str]) -> SparkSession:
    for key, value in (ANY_SESSION | conf).items():
        if not try_to_set(spark, key, value) and key in conf:
            log.warning("[spark.conf] %s is ignored: only the server can set it", key)
    return spark


class _Tables(DeltaTables):
    def write(self, frame: DataFrame, path: str, mode: str, partition: str | None, options: Mapping[str, str]) -> None:
        # A type that travels as an object gets an explicit collation, with which other readers of Delta fail.
        plain = (F.col(field.name).cast(field.dataType.simpleString()).alias(field.name) for field in frame.schema)
        super().write(frame.select(*plain), path, mode, partition, options)


class Connect(Engine):
    @property
    def tables(self) -> DeltaTables:
        return _Tables(self.spark)

    @cached_property
    def files(self) -> FsspecFiles:
        return FsspecFiles()

    @cached_property
    def is_on_this_machine(self) -> bool:
        is_here = self.spark.client.host in ("localhost", "127.0.0.1", "[::1]")
        return is_here and has_local_master(self.spark)

    def keep(self, frame: DataFrame) -> DataFrame:
        """Where the server refuses, the rows are computed at each use."""
        with suppress(PySparkException):
            return super().keep(frame)
        return frame

    def release(self, kept: DataFrame) -> None:
        with suppress(PySparkException):
            super().release(kept)

    def ship_code(self) -> None:
        with _shipping, tempfile.TemporaryDirectory() as folder:
            if self.spark.client._session_id not in _shipped_to:
                build_zip(Path(folder, "uth.zip"))
                self.spark.addArtifacts(str(Path(folder, "uth.zip")), pyfile=True)
                _shipped_to.add(self.spark.client._session_id)

    def map_rows(self, frame: DataFrame, function: RowFunction, schema: T.StructType) -> DataFrame:
        arrow_schema = to_arrow_schema(schema)

        def over_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            given = (
                row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch.columns), strict=True)
            )
            for rows in in_batches(function(given), _BATCH_ROWS):
                columns: list[Any] = list(map(list, zip(*rows, strict=True)))
                yield pa.record_batch(columns, schema=arrow_schema)

        self.ship_code()
        return frame.mapInArrow(over_batches, schema)
