"""Spark schemas, derived from the IDL."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from thriftpy2.thrift import TType

from uth_idl.structs import Kind, Struct, fields

_SCALARS: dict[int, T.DataType] = {
    TType.BOOL: T.BooleanType(),
    TType.I32: T.IntegerType(),
    TType.I64: T.LongType(),
    TType.STRING: T.StringType(),
}


def spark_type(kind: Kind) -> T.DataType:
    if kind.item:
        return T.ArrayType(spark_type(kind.item))
    return schema_of(kind.struct) if kind.struct else _SCALARS[kind.code]


def schema_of(struct: Struct) -> T.StructType:
    return T.StructType([T.StructField(field.name, spark_type(field.kind)) for field in fields(struct)])


def _columns(struct: Struct, values: Mapping[str, Any]) -> list[Column]:
    schema = schema_of(struct)
    if unknown := values.keys() - set(schema.names):
        raise TypeError(f"{struct.__name__} has no field {min(unknown)}")
    return [F.lit(values.get(field.name)).cast(field.dataType).alias(field.name) for field in schema]


def record(struct: Struct, **values: Any) -> Column:
    """A struct column with the IDL's fields, order and types. Fields not given are null."""
    return F.struct(*_columns(struct, values))


def select_as(frame: DataFrame, struct: Struct, **values: Any) -> DataFrame:
    """Rows of an IDL struct. A field not given is the frame's column of that name, which must exist."""
    return frame.select(*_columns(struct, {name: F.col(name) for name in schema_of(struct).names} | values))


def select_or_null(frame: DataFrame, struct: Struct, **values: Any) -> DataFrame:
    """As `select_as`, for rows that may be older than some fields. Those are null."""
    absent = dict.fromkeys(set(schema_of(struct).names) - set(frame.columns))
    return select_as(frame, struct, **absent | values)


def column_or_null(frame: DataFrame, name: str, kind: str = "string") -> Column:
    return F.col(name) if name in frame.columns else F.lit(None).cast(kind).alias(name)


def select_with_nulls(frame: DataFrame, schema: T.StructType, **values: Column) -> DataFrame:
    """The schema's columns, from `values` or else from the frame. Those that both lack are null."""
    given = {name: F.col(name) for name in frame.columns} | values
    return frame.select(
        *((given[key.name] if key.name in given else F.lit(None).cast(key.dataType)).alias(key.name) for key in schema)
    )


def select_values(frame: DataFrame, struct: Struct) -> DataFrame:
    """`userId` and the fields of a serving value."""
    return select_with_nulls(frame, T.StructType([T.StructField("userId", T.LongType()), *schema_of(struct)]))
