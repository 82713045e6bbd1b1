"""The rows of `daily_actions`, from the actions that the monthly count has placed."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, start_ms
from uth_idl.decisions import Action
from uth_idl.settings import PostSettings
from uth_idl.structs import rows
from uth_jobs.columns.actions import UNDATED
from uth_jobs.columns.fates import Fate, is_counted
from uth_jobs.columns.faults import FAULT
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.schemas import schema_of, select_as, select_with_nulls
from uth_jobs.columns.times import day_of, ms_within, yyyymmdd_of_any
from uth_jobs.transforms.daily_actions import appeals_with_fate
from uth_jobs.transforms.post_labels import POST_COLUMNS, is_within_late_days

_ACTION_COLUMNS = ("action", "timeMs", "label", "source", "expiresMs")


def _as_rows(frame: DataFrame, known_ms: Column | None = None, **values: Column) -> DataFrame:
    """The table's columns, and the `tweetId` that an action names. Its day is that of `known_ms`, or of its time."""
    day = day_of(F.col("timeMs") if known_ms is None else known_ms)
    found = frame.withColumns(values | {"dayYyyymmdd": yyyymmdd_of_any(day)})
    return select_with_nulls(found, schema_of(rows.UthDailyAction).add("tweetId", "long"))


def _apply_or_remove() -> dict[str, Column]:
    return {
        "action": F.when(F.col("isApply"), Action.APPLY.value).otherwise(Action.REMOVE.value),
        "expiresMs": F.when(F.col("isApply"), F.col("expiresMs")),
    }


def appeal_actions(appeals: DataFrame, days: Days) -> DataFrame:
    """With a `tweetId` or else a `userId`."""
    counted = appeals_with_fate(appeals, days).where(is_counted())
    nothing = {"source": F.lit(None).cast("string"), "expiresMs": F.lit(None).cast("long")}
    return counted.withColumns({"timeMs": F.col("timestampMs")} | nothing).select("tweetId", "userId", *_ACTION_COLUMNS)


def label_actions(placed: DataFrame) -> DataFrame:
    """The applies and removes on posts, whatever the window says of them."""
    fates = (Fate.COUNTED, Fate.AFTER_WINDOW, Fate.POST_NOT_ELIGIBLE_OR_NOT_FOUND)
    time = F.when(F.col("timeMs") == UNDATED, F.col("createdMs")).otherwise(F.col("timeMs"))
    usable = placed.where(F.col("fate").isin(*(one.value for one in fates)) & ~F.col("isDisputed").eqNullSafe(True))
    dated = usable.withColumns({"timeMs": time} | _apply_or_remove()).where(F.isnotnull("timeMs"))
    return dated.select("tweetId", *_ACTION_COLUMNS, *POST_COLUMNS)


def lacks_its_post() -> Column:
    return F.isnull("userId") & F.isnotnull("tweetId")


def without_posts(actions: DataFrame) -> DataFrame:
    return actions.where(F.isnotnull("tweetId")).select("tweetId", *_ACTION_COLUMNS)


def with_posts_of(actions: DataFrame, others: DataFrame) -> DataFrame:
    """Gives actions the posts that other actions were found to be on."""
    found = others.where(F.isnotnull("createdMs")).join(F.broadcast(actions.select("tweetId")), "tweetId", "left_semi")
    return actions.join(found.select("tweetId", *POST_COLUMNS).distinct(), "tweetId", "left")


def may_start(settings: PostSettings) -> Column:
    return (F.col("action") == Action.APPLY.value) & is_within_late_days(settings).eqNullSafe(True)


def on_posts(actions: DataFrame, settings: PostSettings) -> DataFrame:
    """One whose post was not found can start nothing, but may still end a decision on an old post."""
    time, created, post = F.col("timeMs"), F.col("createdMs"), F.col("tweetId")
    return _as_rows(
        actions,
        F.greatest(time, created, F.col("ownMs")),
        mayStart=may_start(settings),
        postId=F.col("logicalId"),
        postCreatedMs=created,
        versionKey=F.when(~post.eqNullSafe(F.col("logicalId")), version_key(post)),
    )


def of_edits(edits: DataFrame) -> DataFrame:
    made = edits.select("userId", F.col("ownMs").alias("timeMs"), "logicalId", "tweetId").distinct()
    values = {"postId": F.col("logicalId"), "versionKey": version_key(F.col("tweetId"))}
    return _as_rows(made, action=F.lit(Action.EDIT.value), mayStart=F.lit(False), **values)


def of_account_appeals(appeals: DataFrame) -> DataFrame:
    return _as_rows(appeals.where(F.isnull("tweetId")), mayStart=F.lit(False))


def on_accounts(actions: DataFrame, days: Days) -> DataFrame:
    """The events of the days, and every snapshot from their start on: a nightly dump is gone when its own day runs.

    A snapshot row is an apply when it was made, and another when the snapshot was taken. Both are known from then on.
    """
    valid = actions.where(F.isnull(FAULT) & F.isnotnull("isApply")).withColumns(_apply_or_remove())
    events = valid.where(F.col("isEvent") & ms_within(F.col("timeMs"), days))
    taken = valid.where(F.col("snapshotAtMsec") >= start_ms(days.first)).withColumnRenamed(
        "snapshotAtMsec", "snapshotMs"
    )
    when = F.col("snapshotMs")
    made = taken.groupBy("userId", *_ACTION_COLUMNS).agg(F.min(when).alias("snapshotMs"))  # each snapshot repeats rows
    repeated = taken.select("userId", *_ACTION_COLUMNS, "snapshotMs").withColumn("timeMs", when)
    marks = taken.select(when, when.alias("timeMs")).distinct()
    return (
        _as_rows(events, mayStart=F.col("isApply"))
        .union(_as_rows(made.unionByName(repeated).distinct(), when, mayStart=F.lit(True)))
        .union(_as_rows(marks, action=F.lit(Action.SNAPSHOT.value), mayStart=F.lit(False)))
    )


def with_post_texts(actions: DataFrame, texts: DataFrame) -> DataFrame:
    needed = texts.join(F.broadcast(actions.where("mayStart").select("postId")), "postId", "left_semi").distinct()
    named = actions.join(needed, "postId", "left")
    return select_as(named, rows.UthDailyAction, postIdText=F.when(F.col("mayStart"), F.col("text")))
