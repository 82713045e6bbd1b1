"""Parquet and Delta, whose columns have types of their own."""

import re
from functools import reduce
from typing import NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE, FOUND, PARTITION
from uth_jobs.engine import engine_of
from uth_jobs.inputs import json_lines
from uth_jobs.inputs.layout import MANY_MEMBERS, NO_MEMBER, UNION_NAME, Leaf, leaves, name_key, require_columns
from uth_jobs.inputs.listing import Listing


class _Irregular(Exception):
    """The field is not in one plain column."""


class Picked(NamedTuple):
    """A table in the layout that all readers share."""

    rows: DataFrame
    is_parsed: bool
    """Whether it had to go through the JSON reader."""


def _quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def _column(schema: T.StructType, leaf: Leaf) -> Column:
    found = [(_quoted(top.name), top.dataType) for top in schema if name_key(top.name) in leaf.spellings]
    for top in schema:
        if leaf.is_union and re.search(f"{UNION_NAME}.", top.name, re.IGNORECASE):
            raise _Irregular
        if leaf.parent and name_key(top.name) == name_key(leaf.parent) and not isinstance(top.dataType, T.NullType):
            if not isinstance(top.dataType, T.StructType):
                raise _Irregular
            inner = [field for field in top.dataType if name_key(field.name) == name_key(leaf.name)]
            found += [(_quoted(top.name)[field.name], field.dataType) for field in inner]
    found = [(column, kind) for column, kind in found if not isinstance(kind, T.NullType)]
    if not found:
        return F.lit(None).cast(leaf.spark_type)
    (column, kind), *others = found
    if others or not isinstance(kind, T.StructType if leaf.is_union else T.AtomicType):
        raise _Irregular
    if isinstance(kind, T.StructType):
        is_set = {member: column[member].isNotNull() for member in kind.names}
        many = F.when(sum((flag.cast("int") for flag in is_set.values()), F.lit(0)) > 1, MANY_MEMBERS)
        only = (F.when(flag, member) for member, flag in is_set.items())
        return F.coalesce(many, *only, F.when(column.isNotNull(), NO_MEMBER))
    return column


def pick_fields(table: DataFrame, struct: Struct, place: str, file: Column) -> Picked:
    schema = T.StructType([field for field in table.schema if field.name != FILE])
    require_columns(struct, schema.names, place)
    origin = [file.alias(FILE), F.lit(None).cast("string").alias(FAULT)]
    try:
        columns = [_column(schema, leaf).alias(leaf.name) for leaf in leaves(struct)]
    except _Irregular:  # JSON in a text column, a map, two spellings of one name: the JSON reader knows these
        line = F.to_json(F.struct(*map(_quoted, schema.names))).alias("value")
        return Picked(json_lines.parse(table.select(line, *origin), struct), is_parsed=True)
    return Picked(table.select(*columns, *origin, F.lit(None).cast("array<string>").alias(FOUND)), is_parsed=False)


def parquet_parts(spark: SparkSession, listing: Listing, paths: list[str], struct: Struct) -> list[Picked]:
    root = listing.root.location
    try:
        found = engine_of(spark).scans.parquet(paths, root if listing.fields_in_folders(paths, struct) else None)
        return [pick_fields(table, struct, root, F.col(FILE)) for table in found]
    except PySparkException as error:
        if "MERGE" not in (error.getCondition() or ""):
            raise
        raise Refused(f"the Parquet files in {root} disagree on the type of a column") from error


def read_parquet(spark: SparkSession, listing: Listing, paths: list[str], struct: Struct) -> DataFrame:
    return reduce(DataFrame.unionByName, (part.rows for part in parquet_parts(spark, listing, paths, struct)))


def in_partition(file: Column) -> Column:
    """The name of a row's file, with the day of its `date` column in the place of a folder."""
    folder = F.concat(F.lit(f"/{PARTITION}="), F.col(PARTITION).try_cast("date").cast("string"), F.lit("/"))
    return F.when(folder.isNull() | file.contains(folder), file).otherwise(F.concat(file, folder))


def delta_part(spark: SparkSession, listing: Listing, struct: Struct, days: Days) -> Picked:
    root, engine = listing.root.location, engine_of(spark)
    table, file = engine.tables.read(root), engine.tables.file_of_row(root)
    if PARTITION in map(str.lower, engine.tables.partition_columns(root)):
        file = in_partition(file)  # Delta knows a file's partition, and need not name a folder after it
        day = F.col(PARTITION).try_cast("date")
        table = table.where(
            day.isNull() | day.between(F.lit(str(days.first)).cast("date"), F.lit(str(days.last)).cast("date"))
        )
    return pick_fields(table, struct, root, file)


def read_delta(spark: SparkSession, listing: Listing, struct: Struct, days: Days) -> DataFrame:
    return delta_part(spark, listing, struct, days).rows
