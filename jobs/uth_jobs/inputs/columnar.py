"""Parquet and Delta, whose columns have types of their own."""

import re

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE, FOUND, PARTITION
from uth_jobs.engine import engine_of
from uth_jobs.engine.base import VERIFY_CHECKSUMS
from uth_jobs.inputs import json_lines
from uth_jobs.inputs.layout import MANY_MEMBERS, NO_MEMBER, UNION_NAME, Leaf, leaves, name_key, require_columns
from uth_jobs.inputs.listing import Listing, literal_path


class _Irregular(Exception):
    """The field is not in one plain column."""


def _quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def _column(schema: T.StructType, leaf: Leaf) -> Column:
    found = [(_quoted(top.name), top.dataType) for top in schema if name_key(top.name) in leaf.spellings]
    for top in schema:
        if leaf.is_union and re.search(f"{UNION_NAME}.", top.name, re.IGNORECASE):
            raise _Irregular
        if leaf.parent and name_key(top.name) == name_key(leaf.parent):
            if not isinstance(top.dataType, T.StructType):
                raise _Irregular
            inner = [field for field in top.dataType if name_key(field.name) == name_key(leaf.name)]
            found += [(_quoted(top.name)[field.name], field.dataType) for field in inner]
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


def pick_fields(table: DataFrame, struct: Struct, place: str, file: Column) -> DataFrame:
    """From typed columns to the layout that all readers share."""
    schema = table.schema
    require_columns(struct, schema.names, place)
    origin = [file.alias(FILE), F.lit(None).cast("string").alias(FAULT)]
    try:
        columns = [_column(schema, leaf).alias(leaf.name) for leaf in leaves(struct)]
    except _Irregular:  # JSON in a text column, a map, two spellings of one name: the JSON reader knows these
        line = F.to_json(F.struct(*map(_quoted, schema.names))).alias("value")
        return json_lines.parse(table.select(line, *origin), struct)
    return table.select(*columns, *origin, F.lit(None).cast("array<string>").alias(FOUND))


def read_parquet(spark: SparkSession, listing: Listing, paths: list[str], struct: Struct) -> DataFrame:
    root = listing.root.location
    reader = spark.read.options(mergeSchema=len(paths) > 1, **VERIFY_CHECKSUMS)  # a later file may have a new member
    if listing.fields_in_folders(paths, struct):
        reader = reader.option("basePath", root)
    try:
        table = reader.parquet(*map(literal_path, paths))
    except PySparkException as error:
        if "MERGE" not in (error.getCondition() or ""):
            raise
        raise Refused(f"the Parquet files in {root} disagree on the type of a column") from error
    return pick_fields(table, struct, root, F.input_file_name())


def in_partition(file: Column) -> Column:
    """The name of a row's file, with the day of its `date` column in the place of a folder."""
    folder = F.concat(F.lit(f"/{PARTITION}="), F.col(PARTITION).try_cast("date").cast("string"), F.lit("/"))
    return F.when(folder.isNull() | file.contains(folder), file).otherwise(F.concat(file, folder))


def read_delta(spark: SparkSession, listing: Listing, struct: Struct, days: Days) -> DataFrame:
    root, engine = listing.root.location, engine_of(spark)
    table, file = engine.read_table(root), F.input_file_name()
    if PARTITION in map(str.lower, engine.partition_columns(root)):
        file = in_partition(file)  # Delta knows a file's partition, and need not name a folder after it
        day = F.col(PARTITION).try_cast("date")
        table = table.where(
            day.isNull() | day.between(F.lit(str(days.first)).cast("date"), F.lit(str(days.last)).cast("date"))
        )
    return pick_fields(table, struct, root, file)
