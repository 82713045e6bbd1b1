"""The one way to hash columns to 64 bits."""

from collections.abc import Sequence

from pyspark.sql import Column
from pyspark.sql import functions as F


def hash_of(*values: Column | str) -> Column:
    """`xxhash64`, which passes over nulls.

    Sail takes a column that has one value in a Parquet file for a constant, and fails to hash constants alone. So it
    also gets a null that it cannot take for one: a test against a list of four or more always gives a whole column.
    """
    is_never = F.isnull(values[0]).cast("int").isin(2, 3, 4, 5)
    return F.xxhash64(*values, F.nullif(is_never, F.lit(False)))


def exact_hash_of(names: Sequence[str]) -> Column:
    """One that also tells which of the columns are null."""
    nulls = (F.isnull(name).cast("long") * (1 << place) for place, name in enumerate(names))
    return hash_of(*names, sum(nulls, F.lit(0)))
