"""Labels that were first applied to a post after its window had closed."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, end_ms, start_ms
from uth_idl.settings import PostSettings
from uth_idl.structs import rows
from uth_jobs.columns import sources
from uth_jobs.columns.actions import source_key, source_rank
from uth_jobs.columns.fates import Fate
from uth_jobs.columns.faults import FAULT, GIVEN_FIRST_ID
from uth_jobs.columns.schemas import select_as
from uth_jobs.columns.times import day_of, yyyymmdd
from uth_jobs.transforms.post_labels import is_before_post, is_within_late_days, window_end
from uth_jobs.transforms.posts import created_before


def may_be_late(days: Days) -> Column:
    is_uncounted = F.col("fate").isin(Fate.AFTER_WINDOW.value, Fate.POST_NOT_ELIGIBLE_OR_NOT_FOUND.value)
    return F.col("isApply") & is_uncounted & (F.col("timeMs") >= start_ms(days.first))


def candidates(placed: DataFrame, days: Days) -> DataFrame:
    """The `tweetId` of each apply in `days` that may be late. They are few, and only their history is looked up."""
    return placed.where(may_be_late(days)).select("tweetId")


def whole_chains(post_versions: DataFrame, ids: DataFrame) -> DataFrame:
    """Every version of the posts that have a version among `ids`."""
    chains = post_versions.join(ids, "tweetId", "left_semi").select("logicalId")
    return post_versions.join(chains, "logicalId", "left_semi")


def old_enough(
    post_versions: DataFrame, ids: DataFrame, lowest_id: int, days: Days, settings: PostSettings
) -> DataFrame:
    """The versions among `ids` whose window closed before the end of `days`."""
    old = created_before(post_versions, end_ms(days.last) - settings.observation_days * DAY_MS)
    return old.where(F.col("tweetId") >= lowest_id).join(F.broadcast(ids), "tweetId", "left_semi")


def past_their_window(post_versions: DataFrame, days: Days, settings: PostSettings) -> DataFrame:
    """Those that can get a late label on one of `days`."""
    oldest, closed = start_ms(days.reaching_back(settings.late_days).first), settings.observation_days * DAY_MS
    return post_versions.where(F.col("createdMs").between(oldest, end_ms(days.last) - closed - 1))


def versions_of(post_versions: DataFrame, posts: DataFrame, lowest_id: int, highest_id: int) -> DataFrame:
    """Every version of `posts`. The bounds of their `logicalId` let Parquet skip the row groups of other posts."""
    may_be = F.col("tweetId").between(lowest_id, highest_id) | F.col(GIVEN_FIRST_ID).between(lowest_id, highest_id)
    return post_versions.where(may_be).join(F.broadcast(posts.select("logicalId")), "logicalId", "left_semi")


def daily_late_labels(actions_with_posts: DataFrame, days: Days, settings: PostSettings) -> DataFrame:
    """The source is that of the latest apply event on the day of the first apply."""
    time = F.col("timeMs")
    is_in_reach = is_within_late_days(settings) & ~is_before_post(settings)
    applies = actions_with_posts.where(F.isnull(FAULT) & F.col("isApply") & is_in_reach)
    day = day_of(F.greatest(time, F.col("ownMs")))  # no day sees an edit before it was made
    by_day = applies.groupBy("userId", "logicalId", "label", day.alias("day")).agg(
        F.bool_and(time >= window_end(settings)).alias("isLate"), F.max(source_key()).alias("by")
    )
    first = by_day.groupBy("userId", "logicalId", "label").agg(F.min(F.struct("day", "isLate", "by")).alias("first"))
    late = first.select("userId", "label", "first.*").where("isLate")
    counts = late.groupBy("userId", "day", "label", source_rank(F.col("by")).alias("rank")).count()
    found = select_as(
        counts, rows.UthDailyLateLabel, dayYyyymmdd=yyyymmdd(F.col("day"), days), source=sources.of_rank(F.col("rank"))
    )
    return found.where(F.isnotnull("dayYyyymmdd"))
