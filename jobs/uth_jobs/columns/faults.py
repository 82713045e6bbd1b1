"""The columns that say where an input row came from, and what is wrong with it."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns.choices import first_that_holds

FILE = "_file"
FAULT = "_fault"
"""Null, or what is wrong with the row, as `field: reason`. It never quotes a value."""
IS_BAD = "_is_bad"
"""True where FAULT is set. It is made of plain comparisons, which Parquet's statistics can answer without a scan."""
FOUND = "_found"
"""The row's field names, where the format does not fix them for the whole file."""

GIVEN_FIRST_ID, GIVEN_TIME = "_given_first_id", "_given_time"
AS_GIVEN = {"initialTweetId": GIVEN_FIRST_ID, "timestampMs": GIVEN_TIME}
"""Those fields before a 0 or a -1 has become null. Sail skips row groups only for a comparison with a plain column."""

PARTITION = "date"
MAX_LINE_BYTES = 1 << 20


def partition_of_row() -> Column:
    """The day of the `date=` folder that a row was read from, as text. Empty if there is none."""
    return F.regexp_extract(FILE, rf"(?i)/{PARTITION}=([0-9-]+)/", 1)


def fault(when: Column, field: str, reason: str) -> Column:
    return F.when(when, f"{field}: {reason}")


def with_more_faults(frame: DataFrame, checks: Sequence[tuple[Column, str, str]]) -> DataFrame:
    """Adds to FAULT and IS_BAD. A check is a (condition, field, reason), and a row keeps its first fault."""
    is_bad = reduce(or_, (wrong for wrong, _, _ in checks), F.col(IS_BAD))
    faults = [(F.isnotnull(FAULT), F.col(FAULT)), *((wrong, f"{field}: {reason}") for wrong, field, reason in checks)]
    # Only a bad row goes through the choice, which costs far more than its conditions.
    return frame.withColumn(IS_BAD, is_bad).withColumn(FAULT, F.when(F.col(IS_BAD), first_that_holds(faults)))
