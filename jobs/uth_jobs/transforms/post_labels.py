"""The daily post job's rules: which actions count, and where they leave each label of each post."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, end_ms, epoch_day, start_ms
from uth_idl.labels import FLAG_LABEL
from uth_idl.settings import PostSettings
from uth_jobs.columns.actions import UNDATED, Outcome, as_actions, has_outcome, outcome_key, source_key, source_rank
from uth_jobs.columns.buckets import AUTHOR_AND_DAY, by_author_and_day
from uth_jobs.columns.fates import Fate, fate, is_counted, of_uncounted_actions
from uth_jobs.columns.faults import FAULT
from uth_jobs.columns.times import day_of
from uth_jobs.transforms.posts import counts_on_its_day, created_in, rows_disagree

POST_COLUMNS = ("userId", "logicalId", "createdMs", "ownMs")


def post_actions(events: DataFrame, snapshot: DataFrame) -> DataFrame:
    return as_actions(events, snapshot, "tweetId", "labelType", F.coalesce("createdAtMsec", F.lit(UNDATED)))


def with_posts(
    actions: DataFrame, post_versions: DataFrame, seen: Days, *, broadcast: bool = False, how: str = "left"
) -> DataFrame:
    """Each action with its post's columns, which are null unless an eligible post of the days `seen` has its id.

    With `broadcast`, posts without an action are dropped where they are read, and so are never shuffled.
    """
    found = created_in(post_versions, seen).where("isEligible")
    if broadcast:
        found = found.join(F.broadcast(actions.select("tweetId")), "tweetId", "left_semi")
    facts = [F.min(name).alias(name) for name in POST_COLUMNS]
    one_per_id = found.groupBy("tweetId").agg(*facts, rows_disagree().alias("isDisputed"))
    return actions.join(one_per_id.hint("shuffle_hash"), "tweetId", how)


def window_end(settings: PostSettings) -> Column:
    return F.col("createdMs") + settings.observation_days * DAY_MS


def is_within_late_days(settings: PostSettings) -> Column:
    """Whether an apply comes soon enough after its post to be a late label."""
    return F.col("timeMs") < F.col("createdMs") + settings.late_days * DAY_MS


def is_before_post(settings: PostSettings) -> Column:
    return (F.col("timeMs") != UNDATED) & (F.col("timeMs") < F.col("createdMs") - settings.early_label_seconds * 1000)


def with_fate(actions_with_posts: DataFrame, days: Days, settings: PostSettings) -> DataFrame:
    """Adds each action's fate, and `firstAsOf` and `lastAsOf`: the days of the run on which it counts."""
    time, expiry, created, window = F.col("timeMs"), F.col("expiresMs"), F.col("createdMs"), settings.observation_days
    first = F.greatest(day_of(F.greatest(time, created, F.col("ownMs"))), F.lit(epoch_day(days.first)))
    # Day D skips a snapshot row that expires at or before start(D) - W.
    last_unskipped = F.when(~F.col("isEvent"), day_of(expiry - 1) + window)
    last = F.least(day_of(created) + window, last_unskipped, F.lit(epoch_day(days.last)))
    earliest = start_ms(days.reaching_back(window).first) - settings.early_label_seconds * 1000
    reasons = of_uncounted_actions(actions_with_posts) | {
        Fate.OUTSIDE_DAYS: (time != UNDATED) & ((time < earliest) | (time >= end_ms(days.last))),
        Fate.POST_NOT_ELIGIBLE_OR_NOT_FOUND: created.isNull(),
        Fate.BEFORE_POST: is_before_post(settings),
        Fate.AFTER_WINDOW: (time >= window_end(settings)) | (first > last),
    }
    return actions_with_posts.select(
        *("tweetId", "label", "timeMs", "expiresMs", "isEvent", "isApply", "source", "unmapped", FAULT),
        *(*POST_COLUMNS, "isDisputed"),
        first.alias("firstAsOf"),
        last.alias("lastAsOf"),
        fate(reasons).alias("fate"),
    )


def by_as_of(placed: DataFrame, days: Days, settings: PostSettings, buckets: int = 1) -> DataFrame:
    """The counted actions, once for each day `asOf` on which they count, with the keys that decide among them."""
    counted = by_author_and_day(placed.where(is_counted()).withColumn("day", day_of(F.col("createdMs"))), buckets)
    as_of = F.explode(F.sequence("firstAsOf", "lastAsOf")) if len(days) > 1 else F.col("firstAsOf")
    deadline = F.least(window_end(settings), (F.col("asOf") + 1) * DAY_MS)
    return counted.withColumn("asOf", as_of).select(
        *(*AUTHOR_AND_DAY, "logicalId", "createdMs", "label", "timeMs", "isApply", "asOf"),
        outcome_key(deadline, F.col("createdMs")).alias("standingKey"),
        source_key().alias("sourceKey"),
    )


def labelled_posts(placed: DataFrame, days: Days, settings: PostSettings, buckets: int = 1) -> DataFrame:
    """One row for each (as-of day, logical post, label) that was carried."""
    decided = (
        by_as_of(placed, days, settings, buckets)
        .groupBy(*AUTHOR_AND_DAY, "logicalId", "label", "asOf")
        .agg(
            F.bool_or("isApply").alias("carried"),
            F.max("standingKey").alias("last"),
            F.max("sourceKey").alias("by"),
            F.min("createdMs").alias("createdMs"),
        )
    )
    return decided.where("carried").select(
        *(*AUTHOR_AND_DAY, "logicalId", "label", "asOf", "createdMs"),
        source_rank(F.col("by")).alias("sourceRank"),
        has_outcome(F.col("last"), Outcome.REMOVED, Outcome.EXPIRED).alias("isRemoved"),
    )


def flagged_posts(post_versions: DataFrame, days: Days) -> DataFrame:
    """The posts with `nsfwAdmin`, in the shape of `labelled_posts`."""
    flagged = by_author_and_day(created_in(post_versions, days).where(F.col("nsfwAdmin") & counts_on_its_day()), 1)
    posts = flagged.groupBy(*AUTHOR_AND_DAY, "logicalId").agg(F.min("createdMs").alias("createdMs"))
    values = {"label": FLAG_LABEL, "asOf": F.col("day"), "sourceRank": 0, "isRemoved": False}
    return posts.withColumns({name: F.lit(value) for name, value in values.items()})
