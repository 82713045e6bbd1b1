"""The serving values of decisions: what is in force, and the states of a month's posts."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, Month
from uth_idl.decisions import IN_FORCE_YYYYMMDD, Listing
from uth_idl.sections import MAX_POST_IDS
from uth_idl.settings import PostSettings
from uth_idl.structs import rows
from uth_jobs.columns.hashes import hash_of
from uth_jobs.columns.schemas import record, schema_of, select_values
from uth_jobs.columns.times import day_of, ms_within

_SERVED = schema_of(rows.UthServedDecision).names


def with_urls(decisions: DataFrame, links: DataFrame | None) -> DataFrame:
    if links is None:
        return decisions.withColumn("url", F.lit(None).cast("string"))
    return decisions.join(links.withColumnRenamed("tweetId", "postId"), ["userId", "postId"], "left")


def _served() -> Column:
    return F.struct(*_SERVED)


def _values(listed: DataFrame, *more_keys: Column) -> DataFrame:
    """From `userId`, `listing`, `label` and `decision` to `userId` and the fields of `UthUserDecisions`."""
    newest = F.slice(F.sort_array(F.collect_list("decision"), asc=False), 1, MAX_POST_IDS)
    lists = listed.groupBy("userId", "listing", "label", *more_keys).agg(
        F.count("*").alias("count"), newest.alias("decisions")
    )
    label = record(rows.UthLabelDecisions, **{name: F.col(name) for name in ("listing", "label", "count", "decisions")})
    users = lists.groupBy("userId").agg(F.collect_list(label).alias("labels"))
    return select_values(users, rows.UthUserDecisions)


def standing_values(decisions: DataFrame) -> DataFrame:
    listing = F.when(F.isnull("postId"), Listing.ACCOUNT.value).otherwise(Listing.POSTS.value)
    in_force = decisions.where(F.col("endedYyyymmdd") == IN_FORCE_YYYYMMDD)
    return _values(in_force.select("userId", listing.alias("listing"), "label", _served().alias("decision")))


def days_of_listed_posts(month: Month, settings: PostSettings) -> Days:
    """When the posts were written that a month's report can list."""
    return Days(month.first, month.last).reaching_back(settings.late_days)


def post_state_values(decisions: DataFrame, month: Month, settings: PostSettings) -> DataFrame:
    """The latest decision on each post that was written in the month, or got its label late in it."""
    days, created, first = Days(month.first, month.last), F.col("decision.postCreatedMs"), F.col("firstMs")
    latest = (
        decisions.where(ms_within(F.col("postCreatedMs"), days_of_listed_posts(month, settings)))
        .groupBy("userId", "postId", "label")
        .agg(F.max_by(_served(), "startedMs").alias("decision"), F.min("startedMs").alias("firstMs"))
    )
    is_late = ms_within(first, days) & (first >= created + settings.observation_days * DAY_MS)
    listings = F.array(F.when(ms_within(created, days), Listing.POSTS.value), F.when(is_late, Listing.LATE_POSTS.value))
    listed = latest.select("userId", F.explode(listings).alias("listing"), "label", "decision")
    return _values(listed.where(F.isnotnull("listing")), F.col("decision.source"))  # a report lists 500 for each source


def digests_by_day(decisions: DataFrame, days: Days) -> DataFrame:
    """For each `day` on which posts were written, a `digest` of the decisions on them."""
    on_posts = decisions.where(ms_within(F.col("postCreatedMs"), days))
    digest = F.bit_xor(hash_of("label", *_SERVED))
    return on_posts.groupBy(day_of(F.col("postCreatedMs")).alias("day")).agg(digest.alias("digest"))
