"""The readers as they were released, each from files to the columns that `typed` takes."""

from functools import partial, reduce

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.settings.datasets import DatasetSettings
from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE
from uth_jobs.engine.files import Files
from uth_jobs.inputs import (
    delimited,
    json_lines,
    json_objects,
    parquet,
    picking,
    thrift_records,
)
from uth_jobs.inputs.layout import may_hold_a_field
from uth_jobs.inputs.listing import Listing
from uth_jobs.inputs.origins import InFiles
from uth_jobs.inputs.parquet_types import ParquetColumn, footer_of
from uth_jobs.inputs.source import Source

ENTRIES = "_entries"


def _picked(source: Source, struct: Struct) -> DataFrame:
    return picking.pick_fields(source, struct).rows


def read_parquet(spark: SparkSession, listing: Listing, paths: list[str], struct: Struct) -> DataFrame:
    found, keys = parquet.sources(spark, paths, partial(may_hold_a_field, struct)), listing.folder_keys(paths)
    return reduce(DataFrame.unionByName, (_picked(source.with_folder_keys(keys), struct) for source in found))


def read_delta(spark: SparkSession, listing: Listing, struct: Struct, days: Days) -> DataFrame:
    (source,) = InFiles(spark, listing.root.name, struct, DatasetSettings(), listing.root).sources(days)
    return _picked(source, struct)


def read_delimited(spark: SparkSession, paths: list[str], struct: Struct) -> list[DataFrame]:
    return [_picked(source, struct) for source in delimited.sources(spark, paths, partial(may_hold_a_field, struct))]


def read_json_lines(spark: SparkSession, paths: list[str], struct: Struct) -> DataFrame:
    return _picked(json_lines.source(spark, paths, partial(may_hold_a_field, struct)), struct)


def read_thrift(spark: SparkSession, paths: list[str], struct: Struct) -> DataFrame:
    return _picked(thrift_records.source(spark, paths, struct), struct)


def parse(lines: DataFrame, struct: Struct) -> DataFrame:
    return _picked(json_lines.of_lines(lines, partial(may_hold_a_field, struct)), struct)


def of_json(text: Column) -> Column:
    return F.map_entries(json_objects.only_object(json_objects.parse_list(text)))


def pick_fields(frame: DataFrame, struct: Struct) -> DataFrame:
    line = F.coalesce(F.to_json(F.map_from_entries(ENTRIES)), F.lit("{}"))
    return parse(frame.select(line.alias("value"), FILE, FAULT), struct)


def columns_of(files: Files, path: str, nanoseconds: T.DataType) -> tuple[ParquetColumn, ...]:
    return footer_of(files, path, nanoseconds).columns
