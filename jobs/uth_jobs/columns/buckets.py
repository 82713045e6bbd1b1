"""The one shuffle that the daily groupings share."""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days

AUTHOR_AND_DAY = ("bucket", "userId", "day")
"""Grouping by these and any other keys needs no further shuffle."""

_BUCKET_ROWS = 300_000


def buckets_a_day(rows: int, days: Days) -> int:
    return max(1, math.ceil(rows / len(days) / _BUCKET_ROWS))


def by_author_and_day(frame: DataFrame, buckets: int) -> DataFrame:
    """A bucket holds one day, so a task's hash tables stay small, and a long range writes few files for each day."""
    return frame.withColumn("bucket", F.col("day") * buckets + F.pmod(F.hash("userId"), buckets)).repartition("bucket")
