"""The daily post job's rules: from actions on posts to `daily_post_labels`."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, end_ms, epoch_day, start_ms
from uth_idl.labels import FLAG_LABEL
from uth_idl.structs import rows
from uth_jobs import sources
from uth_jobs.actions import UNDATED, Standing, as_actions, source_key, source_rank, standing_key, stands_as
from uth_jobs.fates import Fate, fate, is_counted
from uth_jobs.posts import written_on
from uth_jobs.schemas import select_as
from uth_jobs.times import day_of, yyyymmdd

_POST_COLUMNS = ("userId", "logicalId", "createdMs", "ownMs")


def post_actions(events: DataFrame, snapshot: DataFrame) -> DataFrame:
    return as_actions(events, snapshot, "tweetId", "labelType", F.coalesce("createdAtMsec", F.lit(UNDATED)))


def with_posts(actions: DataFrame, post_versions: DataFrame, *, broadcast: bool = False) -> DataFrame:
    """Each action with its post's columns, which are null if no eligible post has its id.

    With `broadcast`, posts without an action are dropped where they are read, and so are never shuffled.
    """
    found = post_versions.where(is_counted())
    if broadcast:
        found = found.join(F.broadcast(actions.select("tweetId")), "tweetId", "left_semi")
    one_per_id = found.groupBy("tweetId").agg(*(F.min(name).alias(name) for name in _POST_COLUMNS))
    return actions.join(one_per_id.hint("shuffle_hash"), "tweetId", "left")


def _window_end(window: int) -> Column:
    return F.col("createdMs") + window * DAY_MS


def place(actions_with_posts: DataFrame, days: Days, window: int) -> DataFrame:
    """Adds each action's fate, and `firstAsOf` and `lastAsOf`: the days of the run on which it counts."""
    time, expiry, created = F.col("timeMs"), F.col("expiresMs"), F.col("createdMs")
    is_dated = time != UNDATED
    first = F.greatest(day_of(F.greatest(time, created, F.col("ownMs"))), F.lit(epoch_day(days.first)))
    # Day D skips a snapshot row that expires at or before start(D) - W.
    last_unskipped = F.when(~F.col("isEvent"), day_of(expiry - 1) + window)
    last = F.least(day_of(created) + window, last_unskipped, F.lit(epoch_day(days.last)))
    is_outside = (time < start_ms(days.reaching_back(window).first)) | (time >= end_ms(days.last))
    reasons = {
        Fate.OTHER_ACTION: F.isnull("isApply"),
        Fate.OUTSIDE_DAYS: is_dated & is_outside,
        Fate.POST_NOT_ELIGIBLE_OR_NOT_FOUND: created.isNull(),
        Fate.BEFORE_POST: is_dated & (time < created),
        Fate.AFTER_WINDOW: (time >= _window_end(window)) | (first > last),
    }
    return actions_with_posts.withColumns({"firstAsOf": first, "lastAsOf": last, "fate": fate(reasons)})


def by_as_of(placed: DataFrame, days: Days, window: int) -> DataFrame:
    """The counted actions, once for each day `asOf` on which they count, with the keys that decide among them."""
    as_of = F.explode(F.sequence("firstAsOf", "lastAsOf")) if len(days) > 1 else F.col("firstAsOf")
    deadline, expiry = F.least(_window_end(window), (F.col("asOf") + 1) * DAY_MS), F.col("expiresMs")
    counted = placed.where(is_counted()).withColumn("asOf", as_of)
    return counted.withColumns(
        {"standingKey": standing_key(expiry < deadline, expiry < F.col("createdMs")), "sourceKey": source_key()}
    )


def labelled_posts(placed: DataFrame, days: Days, window: int) -> DataFrame:
    """One row for each (as-of day, logical post, label) that was carried."""
    decided = (
        by_as_of(placed, days, window)
        .groupBy("userId", "logicalId", "label", "asOf", day_of(F.col("createdMs")).alias("day"))
        .agg(F.max("isApply").alias("carried"), F.max("standingKey").alias("last"), F.max("sourceKey").alias("by"))
    )
    return decided.where("carried").select(
        *("userId", "logicalId", "label", "asOf", "day"),
        source_rank(F.col("by")).alias("sourceRank"),
        stands_as(F.col("last"), Standing.REMOVED, Standing.EXPIRED).alias("isRemoved"),
        F.lit(False).alias("isFlag"),
    )


def _flagged_posts(post_versions: DataFrame, days: Days) -> DataFrame:
    flagged = written_on(post_versions.where("nsfwAdmin"), days).select("userId", "logicalId", "day").distinct()
    values = {"label": FLAG_LABEL, "asOf": F.col("day"), "sourceRank": 0, "isRemoved": False, "isFlag": True}
    return flagged.withColumns({name: F.lit(value) for name, value in values.items()})


def daily_post_labels(placed: DataFrame, post_versions: DataFrame, days: Days, window: int) -> DataFrame:
    posts = labelled_posts(placed, days, window).unionByName(_flagged_posts(post_versions, days))
    sums = posts.groupBy("userId", "day", "label", "sourceRank", "asOf", "isFlag").agg(
        F.count("*").alias("carried"), F.count_if("isRemoved").alias("removed")
    )
    age = F.col("asOf") - F.col("day")
    return select_as(
        sums,
        rows.UthDailyPostLabel,
        authoredYyyymmdd=yyyymmdd(F.col("day"), days.reaching_back(window)),
        asOfYyyymmdd=yyyymmdd(F.col("asOf"), days),
        observationAgeDays=age,
        isFinal=F.col("isFlag") | (age >= window),
        postObservationDays=window,
        source=sources.of_rank(F.col("sourceRank")),
    )
