"""A session's properties. A managed service refuses to set or even to tell most of them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession


def property_of(spark: SparkSession, key: str) -> str | None:
    with suppress(PySparkException):
        return spark.conf.get(key, None)
    return None


def has_local_master(spark: SparkSession) -> bool:
    return (property_of(spark, "spark.master") or "local").startswith("local")


def try_to_set(spark: SparkSession, key: str, value: str) -> bool:
    with suppress(PySparkException):
        spark.conf.set(key, value)
        return True
    return False


@contextmanager
def configured(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """Sets a property for the length of the block, if it can. Delta's are unknown until its first use."""
    before = property_of(spark, key)
    is_set = try_to_set(spark, key, value)
    try:
        yield
    finally:
        if is_set and before is None:
            spark.conf.unset(key)
        elif is_set and before is not None:
            spark.conf.set(key, before)
