"""Delta tables on Sail. The `deltalake` package writes them: it has VACUUM and OPTIMIZE, and keeps our schemas."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import deltalake
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_jobs.engine import local_readers
from uth_jobs.engine.delta_tables import DeltaTables
from uth_jobs.engine.scratch import Scratch

DICTIONARY_BYTES = 16_384
"""A Parquet writer then soon gives up on a dictionary of ids."""
_PARQUET = deltalake.WriterProperties(
    max_row_group_size=100_000, compression="SNAPPY", dictionary_page_size_limit=DICTIONARY_BYTES
)
"""A publish on Spark holds a whole row group's values in its driver."""


def required_local_path(location: str) -> str:
    path = local_path(location)
    if path is None:
        raise Refused(f'the engine sail reads and writes on this machine only; for {location}, use engine = "spark"')
    return str(path)


def as_nullable(kind: Any) -> Any:
    """Spark writes every column as nullable, and must be able to carry a table on."""
    if isinstance(kind, T.StructType):
        return T.StructType([T.StructField(field.name, as_nullable(field.dataType)) for field in kind])
    return T.ArrayType(as_nullable(kind.elementType)) if isinstance(kind, T.ArrayType) else kind


def arrow_stream(frame: DataFrame) -> tuple[T.StructType, Iterator[pa.RecordBatch]]:
    """The schema comes with the rows. Asking for it first would have Sail resolve the plan twice."""
    client, plan = frame.sparkSession.client, cast(Any, frame)._plan
    parts: Any = client.to_table_as_iterator(plan.to_proto(client), {})
    return next(parts), (batch for part in parts for batch in part.to_batches())


class SailTables(DeltaTables):
    def __init__(self, spark: SparkSession, scratch: Scratch) -> None:
        super().__init__(spark)
        self._scratch = scratch

    def file_of_row(self, path: str) -> Column:
        return F.lit(local_readers.file_name(path))

    def read(self, path: str) -> DataFrame:
        return self.spark.read.format("delta").load(self._scratch.link(required_local_path(path)))

    def exists(self, path: str) -> bool:
        return Path(required_local_path(path)).is_dir() and deltalake.DeltaTable.is_deltatable(
            required_local_path(path)
        )

    def partition_columns(self, path: str) -> list[str]:
        return deltalake.DeltaTable(required_local_path(path)).metadata().partition_columns

    def write(self, frame: DataFrame, path: str, mode: str, partition: str | None, options: Mapping[str, str]) -> None:
        given, rows = arrow_stream(frame)
        schema, failures = to_arrow_schema(as_nullable(given)), []

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                yield from (batch.cast(schema) for batch in rows)
            except Exception as error:  # it would come back through Rust as text
                failures.append(error)
                raise

        properties = {key: value for key, value in options.items() if key.startswith("delta.")}
        try:
            deltalake.write_deltalake(  # type: ignore[call-overload]
                required_local_path(path),
                pa.RecordBatchReader.from_batches(schema, batches()),
                mode=mode,
                schema_mode="merge",
                partition_by=partition,
                predicate=options.get("replaceWhere"),
                configuration=properties or None,
                writer_properties=_PARQUET,
            )
        except Exception as error:
            raise failures[0] if failures else UthError(f"cannot write {path}: {error}") from error

    def compact(self, path: str) -> None:
        deltalake.DeltaTable(required_local_path(path)).optimize.compact(writer_properties=_PARQUET)

    def _properties(self, path: str) -> dict[str, str]:
        return deltalake.DeltaTable(required_local_path(path)).metadata().configuration

    def _set_properties(self, path: str, properties: Mapping[str, str]) -> None:
        deltalake.DeltaTable(required_local_path(path)).alter.set_table_properties(dict(properties))

    def vacuum(self, path: str, hours: int | None) -> None:
        deltalake.DeltaTable(required_local_path(path)).vacuum(
            hours, dry_run=False, enforce_retention_duration=False, full=True
        )
