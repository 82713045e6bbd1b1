"""Posts: which are eligible, which logical post each row is a version of, and how many each user wrote."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, end_ms, start_ms
from uth_idl.structs import rows
from uth_jobs.fates import Fate, fate, is_counted
from uth_jobs.schemas import select_as
from uth_jobs.times import day_of, snowflake_ms, yyyymmdd

EDIT_DAYS = 30
"""How far back an edit that has `createdAtMsec` looks for the earlier versions of its post."""


def _logical_id() -> Column:
    return F.coalesce("initialTweetId", "tweetId")


def is_dated_edit() -> Column:
    return F.isnotnull("createdAtMsec") & F.isnotnull("initialTweetId") & (F.col("initialTweetId") != F.col("tweetId"))


def _first_version_times(posts: DataFrame, history: DataFrame) -> DataFrame:
    edits = posts.where(is_dated_edit()).select(_logical_id().alias("logicalId"), "createdAtMsec").distinct()
    earlier = history.select(_logical_id().alias("logicalId"), F.col("createdAtMsec").alias("earlierMs"))
    in_reach = (F.col("createdAtMsec") - F.col("earlierMs")).between(0, EDIT_DAYS * DAY_MS)
    chains = edits.join(earlier, "logicalId", "inner").where(in_reach)
    return chains.groupBy("logicalId", "createdAtMsec").agg(F.min("earlierMs").alias("firstMs"))


def versions(posts: DataFrame, seen: Days, history: DataFrame | None = None) -> DataFrame:
    """Each row of `posts` with `logicalId`, `createdMs`, its own time `ownMs`, and its fate among the days `seen`.

    An edit's `createdAtMsec` is the time of the edit. `history` holds the rows in which to find when its post was
    first written, and may be left out if no edit has that field.
    """
    frame = posts.withColumn("logicalId", _logical_id())
    created = F.coalesce("createdAtMsec", snowflake_ms(F.col("logicalId")))
    if history is not None:
        frame = frame.join(_first_version_times(posts, history), ["logicalId", "createdAtMsec"], "left")
        created = F.coalesce("firstMs", created)
    own = F.coalesce("createdAtMsec", snowflake_ms(F.col("tweetId")))
    in_sight = (own < end_ms(seen.last)) & (created >= start_ms(seen.first)) & (created < end_ms(seen.last))
    is_excluded = F.isnotnull("shareSourceTweetId") | F.col("nullcast")
    return frame.withColumns(
        {
            "createdMs": created,
            "ownMs": own,
            "fate": fate({Fate.OUTSIDE_DAYS: ~in_sight, Fate.NOT_ELIGIBLE: is_excluded}),
        }
    )


def written_on(post_versions: DataFrame, days: Days) -> DataFrame:
    """The eligible versions that their post's own day sees, for the posts created in `days`, with that `day`."""
    day = day_of(F.col("createdMs"))
    is_new = (F.col("createdMs") >= start_ms(days.first)) & (day_of(F.col("ownMs")) <= day)
    return post_versions.where(is_counted() & is_new).withColumn("day", day)


def daily_eligible_posts(post_versions: DataFrame, days: Days) -> DataFrame:
    counts = written_on(post_versions, days).groupBy("userId", "day").agg(F.count_distinct("logicalId").alias("count"))
    return select_as(counts, rows.UthDailyEligiblePost, authoredYyyymmdd=yyyymmdd(F.col("day"), days))
