"""From the rows of `users`, `post_links` and `completeness` to one row for each key."""

from functools import reduce
from operator import or_

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.structs import fields, inputs
from uth_jobs.columns.faults import partition_of_row
from uth_jobs.columns.schemas import select_as, select_or_null


def _of_newest_dumps(users: DataFrame) -> DataFrame:
    dated = users.withColumn("dump", partition_of_row()).withColumn(
        "newest", F.max("dump").over(Window.partitionBy("userId"))
    )
    return dated.where(F.col("dump") == F.col("newest"))


def disagreeing_users(users: DataFrame) -> DataFrame:
    """Those whose rows differ in what decides whether they get a report."""
    flags = (F.col(name).eqNullSafe(True) for name in ("suspended", "deactivated", "erased"))
    differs = reduce(or_, (F.min(value) != F.max(value) for value in (F.col("createdAtMsec"), *flags)))
    return _of_newest_dumps(users).groupBy("userId").agg(differs.alias("differs")).where("differs")


def current_users(users: DataFrame) -> DataFrame:
    """A user's newest `date=` partition holds. Rows that still disagree give the greatest of each field."""
    given = {field.name for field in fields(inputs.User)} & set(users.columns)
    values = [F.max(name).alias(name) for name in sorted(given - {"userId"})]
    return select_or_null(_of_newest_dumps(users).groupBy("userId").agg(*values), inputs.User)


def current_links(links: DataFrame) -> DataFrame:
    values = [F.max(name).alias(name) for name in ("url", "isDeleted") if name in links.columns]
    return select_or_null(links.groupBy("tweetId", "userId").agg(*values), inputs.PostLink)


def current_completeness(claims: DataFrame) -> DataFrame:
    return select_as(claims, inputs.Completeness).distinct()
