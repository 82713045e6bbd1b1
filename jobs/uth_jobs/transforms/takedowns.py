"""Legal and copyright withholding. Each (reason, country) is judged like a label, and the countries are then joined."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.sections import WORLDWIDE
from uth_idl.settings import PostSettings
from uth_idl.structs import rows
from uth_jobs.columns.buckets import AUTHOR_AND_DAY
from uth_jobs.columns.faults import FAULT
from uth_jobs.columns.schemas import select_as
from uth_jobs.transforms.post_labels import by_as_of

_NEVER = 2**62


def _actions(events: DataFrame, subject: str) -> DataFrame:
    return events.select(
        *(subject, FAULT, "isApply"),
        F.concat_ws(" ", "reason", "country").alias("label"),
        F.col("timestampMs").alias("timeMs"),
        F.lit(None).cast("long").alias("expiresMs"),
        F.lit(None).cast("string").alias("source"),
        F.lit(True).alias("isEvent"),
        F.lit(False).alias("unmapped"),
    )


def post_actions(events: DataFrame) -> DataFrame:
    return _actions(events.where(F.isnotnull("tweetId")), "tweetId")


def account_actions(events: DataFrame) -> DataFrame:
    return _actions(events.where(F.isnull("tweetId")), "userId").withColumn("snapshotAtMsec", F.lit(None).cast("long"))


def _reason() -> Column:
    return F.split_part("label", F.lit(" "), F.lit(1)).alias("label")


def _country() -> Column:
    return F.nullif(F.split_part("label", F.lit(" "), F.lit(2)), F.lit("")).alias("country")


def by_reason(actions: DataFrame) -> DataFrame:
    """With the label that their rows are stored under."""
    return actions.withColumn("label", _reason())


def _country_codes() -> Column:
    codes = F.sort_array(F.collect_set("country"))
    return F.when(F.array_contains(codes, WORLDWIDE), F.array(F.lit(WORLDWIDE))).otherwise(codes).alias("countryCodes")


def withheld_posts(placed: DataFrame, days: Days, settings: PostSettings) -> DataFrame:
    """In the shape of `labelled_posts`: each post once for each reason, under its last set of countries."""
    post, time = (*AUTHOR_AND_DAY, "logicalId", "createdMs", "asOf"), F.col("timeMs")
    last_apply = F.max(F.when(F.col("isApply"), time)).over(Window.partitionBy(*post, "label"))
    applied = by_as_of(placed, days, settings).withColumn("lastApply", last_apply).where(F.isnotnull("lastApply"))
    ended = F.min(F.when(time > F.col("lastApply"), time).otherwise(_NEVER))
    countries = applied.groupBy(*post, _reason(), _country()).agg(ended.alias("endedMs"))
    # The countries that ended last, or have not ended, are the last set that was not empty.
    last_end = F.max("endedMs").over(Window.partitionBy(*post, "label"))
    last_set = countries.withColumn("lastEnd", last_end).where(F.col("endedMs") == F.col("lastEnd"))
    joined = last_set.groupBy(*post, "label", (F.col("lastEnd") < _NEVER).alias("isRemoved")).agg(_country_codes())
    return joined.withColumn("sourceRank", F.lit(0))


def withheld_accounts(active: DataFrame) -> DataFrame:
    """From `daily_account_labels` of `account_actions` to one row for each (user, day, reason)."""
    split = active.select("userId", "dayYyyymmdd", _reason(), _country())
    reasons = split.groupBy("userId", "dayYyyymmdd", "label").agg(_country_codes())
    return select_as(reasons, rows.UthDailyAccountLabel, source=None)
