"""The fingerprints of a dataset's rows, day by day."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns.faults import AS_GIVEN, FAULT, FILE, FOUND, IS_BAD
from uth_jobs.columns.hashes import exact_hash_of
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.times import day_of

_SPARE_BITS = 28
"""Left out of each hash, so that their sum cannot overflow."""


def fingerprints(rows: DataFrame, time: Column, *, are_repeated: bool = False) -> DataFrame:
    """A `Fingerprint` for each FILE and each epoch `day` of the rows' own `time`, and apart for those that are bad.

    Rows that `are_repeated` from file to file count once, and under no file. The text of an id is left out:
    the id stands for it, and its column appears in every row as soon as one has a `postKind`.
    """
    values = sorted(set(rows.columns) - {FILE, FAULT, FOUND, IS_BAD, *AS_GIVEN.values(), *map(text_of, rows.columns)})
    times = [name for name in values if name.endswith(("Ms", "Msec"))]
    keyed = rows.withColumn("timeless", exact_hash_of([name for name in values if name not in times])).select(
        (F.lit("") if are_repeated else F.col(FILE)).alias(FILE),
        day_of(time).alias("day"),
        F.col(IS_BAD).eqNullSafe(True).alias(IS_BAD),
        exact_hash_of(["timeless", *times]).alias("digest"),
        "timeless",
    )
    groups = (keyed.distinct() if are_repeated else keyed).groupBy(FILE, "day", IS_BAD)
    sums = (F.sum(F.shiftright(name, _SPARE_BITS)).alias(name) for name in ("digest", "timeless"))
    return groups.agg(F.count("*").alias("rows"), *sums)
