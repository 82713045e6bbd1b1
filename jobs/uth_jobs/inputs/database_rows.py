"""Brings a database's rows to the engine, through a Parquet file that is written a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_jobs.columns.faults import FILE
from uth_jobs.engine import engine_of
from uth_jobs.engine.scratch import Scratch
from uth_jobs.inputs import parquet
from uth_jobs.inputs.database import Relation
from uth_jobs.inputs.layout import list_names, name_key
from uth_jobs.inputs.origins import Origin
from uth_jobs.inputs.source import Source

_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), pa.int64()),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
"""Every other type is read as its text."""
_BLOCK_BYTES = 16 << 20
_POST_ID = name_key("tweetId")


def _write_parquet(relation: Relation, days: Days, file: Path) -> None:
    schema = pa.schema((name, _TYPES.get(kind, pa.string())) for name, kind in relation.columns.items())
    text = file.with_suffix(".csv")
    with text.open("wb") as stream:
        relation.copy_to(stream, days)
    options = (
        pa.csv.ReadOptions(column_names=schema.names, block_size=_BLOCK_BYTES),
        pa.csv.ParseOptions(newlines_in_values=True),
        pa.csv.ConvertOptions(
            column_types=schema,
            null_values=["null"],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    with pq.ParquetWriter(file, schema) as writer:
        for batch in pa.csv.open_csv(text, *options) if text.stat().st_size else ():
            writer.write_batch(batch)
    text.unlink()


@dataclass
class InDatabase(Origin):
    relation: Relation
    scratch: Scratch
    _copies: dict[Days, DataFrame] = field(default_factory=dict)

    def _copy(self, days: Days) -> DataFrame:
        file = self.scratch.new_path(".parquet")
        _write_parquet(self.relation, days, file)
        if not engine_of(self.spark).is_on_this_machine:
            return self.spark.createDataFrame(pq.read_table(file))
        (source,) = parquet.sources(self.spark, [str(file)], lambda _: True, keeps_local=bool(self.settings.time_zone))
        return source.rows.select(*pq.read_schema(file).names)

    def with_post_ids(self, ids: Sequence[int]) -> "InDatabase | None":
        """Where the id is a plain column of integers."""
        mapped = next((text for name, text in self.settings.columns.items() if name_key(name) == _POST_ID), None)
        for column, kind in self.relation.columns.items():
            is_the_id = column.lower() == mapped.strip("` ").lower() if mapped else name_key(column) == _POST_ID
            if is_the_id and _TYPES.get(kind) == pa.int64() and _POST_ID not in map(name_key, self.settings.values):
                return replace(self, relation=replace(self.relation, only=(column, ids)), _copies={})
        return None

    def sources(self, days: Days) -> list[Source]:
        """The database is asked again only for days that no earlier answer has."""
        place, names = f"[inputs.{self.dataset}]", list(self.relation.every_column)
        if not self.relation.columns:
            raise Refused(f"{place} has no column that names a field (the columns are: {list_names(names)})")
        has_them = (
            held for held in self._copies if not self.settings.partition or (days.first in held and days.last in held)
        )
        held = next(has_them, days)
        if held not in self._copies:
            self._copies[held] = self._copy(held)
        source = Source.of_table(self._copies[held], F.lit(self.root.location).alias(FILE), place)
        return [self._pruned(replace(source, names=names), self.settings.partition, days)]
