"""Sail: a Spark Connect server in Rust that runs inside this process, and needs no Java."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pysail.spark import SparkConnectServer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect.client.core import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.pandas.types import to_arrow_schema

from uth_idl.settings import SparkSettings
from uth_idl.structs import Struct, inputs, rows
from uth_jobs.engine.arrow_encoding import encoded_batch
from uth_jobs.engine.base import bytes_of
from uth_jobs.engine.connect import Connect, with_conf
from uth_jobs.engine.sail_scans import SailScans
from uth_jobs.engine.sail_tables import DICTIONARY_BYTES, SailTables, arrow_stream, as_nullable, required_local_path
from uth_jobs.engine.scratch import Scratch

_NO_COMPRESSION = ("grpc.compression_enabled_algorithms_bitset", 1)
"""Sail would gzip its results, which takes longer than computing them."""
_ANY_SIZE = ("grpc.max_receive_message_length", 2**31 - 1)
"""A batch of rows with lists can be larger than PySpark's limit of 128 MB."""
_PARTITIONS = max(4, os.cpu_count() or 1)
"""With under 4, Sail shuffles again for each grouping, though the rows are already partitioned by one of its keys."""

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
        "SAIL_EXECUTION__BATCH_SIZE": "32768",
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(_PARTITIONS),
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    scratch.on_close(server.stop)
    assert server.listening_address
    channel = DefaultChannelBuilder(f"sc://127.0.0.1:{server.listening_address[1]}", [_NO_COMPRESSION, _ANY_SIZE])
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"  # PySpark's functions go by this
    session: Any = ConnectSession.Builder().channelBuilder(channel).getOrCreate()
    spark = with_conf(session, {"spark.sql.session.timeZone": "UTC"})
    _scratches[spark.client._session_id] = scratch
    return spark


def _shielded(frame: DataFrame) -> DataFrame:
    """The same rows. The optimiser moves no later filter to before this point."""
    return frame.limit(2**31 - 1)


def is_sail(spark: SparkSession) -> bool:
    return spark.client._session_id in _scratches


class Sail(Connect):
    is_on_this_machine = runs_in_this_process = True

    @property
    def _scratch(self) -> Scratch:
        return _scratches[self.spark.client._session_id]

    @property
    def scans(self) -> SailScans:
        return SailScans(self, self._scratch)

    @property
    def tables(self) -> SailTables:
        return SailTables(self.spark, self._scratch)

    def check_location(self, location: str) -> None:
        required_local_path(location)

    def ship_code(self) -> None:
        """The tasks run in this process."""

    def rows_that_fit_a_broadcast(self) -> int:
        return 2**63

    def in_few_parts(self, frame: DataFrame) -> DataFrame:
        """Sail joins all of a table's partitions at once, and takes a megabyte of buffers for each."""
        return frame.coalesce(_PARTITIONS)

    def rows_among(self, frame: DataFrame, keys: DataFrame) -> DataFrame:
        """Sail ignores the hint, and broadcasts what it takes for small. It expects a filter to leave a fifth."""
        names = keys.columns
        for _ in range(3):
            keys = _shielded(keys.where(F.rand() < 2))
        return _shielded(frame.join(keys, names, "left_semi"))  # a filter on all the rows costs more than the join

    def long_text(self, text: str) -> DataFrame:
        return self.spark.range(1).select(F.lit(text).alias("text"))

    def no_rows(self, schema: T.StructType) -> DataFrame:
        """From a file: Sail's optimiser loses track of the columns of any other empty frame, or of their metadata."""
        file = self._scratch.new_path(".parquet")
        pq.write_table(to_arrow_schema(schema).empty_table(), file)
        return self.spark.read.parquet(str(file))

    def keep(self, frame: DataFrame) -> DataFrame:
        """Sail's `persist` saves no work."""
        folder = self._scratch.new_path()
        frame.write.option("dictionary_page_size_limit", DICTIONARY_BYTES).parquet(str(folder))
        if not any(folder.glob("*.parquet")):
            return self.no_rows(as_nullable(frame.schema))
        return self.spark.read.parquet(f"{folder}/")

    def prefers_keeping_to_planning(self, rows: int | None) -> bool:
        """Its planner copies an expression into each filter that names it, which can take longer than the whole run."""
        return True

    def release(self, kept: DataFrame) -> None:
        """Other frames may still be built on it, so it goes with the scratch folder."""

    def encoded(self, frame: DataFrame, struct: Struct) -> DataFrame:
        name = struct.__name__  # the class itself does not pickle
        return frame.mapInArrow(partial(_encode_batches, name), "userId long, value binary")

    def encoded_pairs(self, frame: DataFrame, struct: Struct) -> Iterator[tuple[int, bytes]]:
        batches = (encoded_batch(batch, struct) for batch in arrow_stream(frame)[1] if batch.num_rows)
        with ThreadPoolExecutor(1) as pool:  # the next batch is encoded while this one is stored
            coming = pool.submit(next, batches, None)
            while batch := coming.result():
                coming = pool.submit(next, batches, None)
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _encode_batches(name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return (encoded_batch(batch, getattr(rows, name, None) or getattr(inputs, name)) for batch in batches)
