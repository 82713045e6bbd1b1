"""Every action that can bear on a decision, from the rows of each dataset to one shape, with nothing private.

That shape is a row of `daily_actions` with three more columns: its `dataset`, the `tweetId` that it names, and why it
is `leftOut`, if it is. An action on a post has a `userId` only if its event names the author.
`placing.py` does the rest.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, EARLIEST_MS, LATEST_MS, Days, start_ms, to_yyyymmdd
from uth_idl.decisions import MAX_REASON_LENGTH, NOTICE, ORDER, Action, LeftOut
from uth_idl.labels import FLAG_LABEL
from uth_idl.structs import rows
from uth_jobs.columns.fates import Fate, fate
from uth_jobs.columns.faults import FAULT, partition_of_row
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.schemas import column_or_null, schema_of, select_with_nulls
from uth_jobs.columns.times import day_of, ms_within, yyyymmdd_of_any
from uth_jobs.transforms.account_labels import with_snapshot_times
from uth_jobs.transforms.posts import edits_made_in, written_in

SHAPE = schema_of(rows.UthDailyAction).add("dataset", "string").add("tweetId", "long").add("leftOut", "string")


def day_of_ms(ms: Column) -> Column:
    """As yyyymmdd."""
    return yyyymmdd_of_any(day_of(ms))


def _in_shape(frame: DataFrame, **values: Column) -> DataFrame:
    return select_with_nulls(frame, SHAPE, **values)


def _of_input(frame: DataFrame, dataset: str, time: Column, action: Column, **values: Column) -> DataFrame:
    """A bad row with no usable time belongs to the day of its folder, or else to no day."""
    time = F.when(time.between(EARLIEST_MS, LATEST_MS), time)
    folder = F.when(F.isnotnull(FAULT), F.translate(partition_of_row(), "-", "").try_cast("int"))
    return _in_shape(
        frame,
        timeMs=time,
        action=action,
        dayYyyymmdd=F.coalesce(day_of_ms(time), folder, F.lit(to_yyyymmdd(BEGINNING))),
        dataset=F.lit(dataset),
        leftOut=F.when(F.isnotnull(FAULT), LeftOut.BAD_ROW.value).when(action.isNull(), LeftOut.OTHER_ACTION.value),
        postIdText=column_or_null(frame, text_of("tweetId")),
        **values,
    )


def _of_events(events: DataFrame, dataset: str, **values: Column) -> DataFrame:
    return _of_input(events, dataset, F.col("timestampMs"), F.col("action"), **values)


def _if_it_may_start(value: Column) -> Column:
    return F.when(F.col("action").isin(Action.APPLY.value, Action.NOTE.value), value)


def _led_by() -> Column:
    order, notice = (F.concat(F.lit(kind), name) for kind, name in ((ORDER, "orderId"), (NOTICE, "noticeId")))
    return _if_it_may_start(F.coalesce(order, notice))


def _terms() -> dict[str, Column]:
    return {
        "ledBy": _led_by(),
        "expiresMs": F.when(F.col("isApply"), F.col("expiresAtMsec")),
        "reason": _if_it_may_start(F.substring("publicReason", 1, MAX_REASON_LENGTH)),
        "detector": _if_it_may_start(F.col("detector")),
    }


def _account_unless_on_a_post(events: DataFrame) -> dict[str, Column]:
    return {name: F.when(F.isnull("tweetId"), column_or_null(events, name)) for name in ("userId", text_of("userId"))}


def of_label_events(events: DataFrame) -> DataFrame:
    author = {"userId": F.col("postAuthorId"), "userIdText": column_or_null(events, text_of("postAuthorId"))}
    of_its_post = author | {"url": _if_it_may_start(F.col("postUrl"))}
    return _of_events(events, "label_events", label=F.col("labelType"), **_terms(), **of_its_post)


def of_label_snapshot(snapshot: DataFrame) -> DataFrame:
    terms = {"label": F.col("labelType"), "expiresMs": F.col("expiresAtMsec")}
    return _of_input(snapshot, "label_snapshot", F.col("createdAtMsec"), F.lit(Action.APPLY.value), **terms)


def of_account_events(events: DataFrame) -> DataFrame:
    return _of_events(events, "account_label_events", scope=F.col("labelScope"), **_terms())


def of_takedowns(events: DataFrame) -> DataFrame:
    terms = {"scope": F.col("country"), "isTakedown": F.lit(True), "ledBy": _led_by()} | _account_unless_on_a_post(
        events
    )
    return _of_events(events.withColumnRenamed("reason", "label"), "takedown_events", **terms)


def of_appeals(events: DataFrame) -> DataFrame:
    named = {"scope": F.col("labelScope"), "decidedMs": F.when(F.isnotnull("label"), F.col("decidedAtMsec"))}
    return _of_events(events, "appeal_events", **_account_unless_on_a_post(events), **named)


def appeals_with_fate(appeals: DataFrame, days: Days) -> DataFrame:
    reasons = {Fate.OTHER_ACTION: F.isnull("action"), Fate.OUTSIDE_DAYS: ~ms_within(F.col("timestampMs"), days)}
    return appeals.withColumn("fate", fate(reasons))


def of_account_snapshots(snapshot: DataFrame, days: Days) -> DataFrame:
    """Every snapshot from the days' start on, since a nightly dump is gone when its own day runs.

    A row is an apply when it was made, and another when its snapshot was taken. Both are known from the latter on.
    """
    when, apply = F.col("snapshotMs"), F.lit(Action.APPLY.value)
    dated = with_snapshot_times(snapshot).withColumnsRenamed({"snapshotAtMsec": "snapshotMs"})
    taken = dated.where(F.isnull(FAULT) & (when >= start_ms(days.first))).select(
        "userId",
        column_or_null(snapshot, text_of("userId")).alias("userIdText"),
        "label",
        F.col("expiresAtMsec").alias("expiresMs"),
        F.least("createdAtMsec", when).alias("timeMs"),
        when,
    )
    made = taken.groupBy("userId", "userIdText", "label", "expiresMs", "timeMs").agg(
        F.min(when).alias("snapshotMs")
    )  # rows repeat
    applies = made.union(taken.withColumn("timeMs", when)).distinct()
    marks = taken.select(when, when.alias("timeMs")).distinct()
    return (
        _in_shape(applies, action=apply, dayYyyymmdd=day_of_ms(when))
        .union(_in_shape(marks, action=F.lit(Action.SNAPSHOT.value), dayYyyymmdd=day_of_ms(when)))
        .union(_of_input(snapshot.where(F.isnotnull(FAULT)), "account_label_snapshot", F.col("snapshotAtMsec"), apply))
    )


def _of_versions(versions: DataFrame, **values: Column) -> DataFrame:
    of_its_post = {"postId": F.col("logicalId"), "postCreatedMs": F.col("createdMs"), "userIdText": F.col("authorText")}
    return _in_shape(versions, dayYyyymmdd=day_of_ms(F.col("ownMs")), **of_its_post, **values).distinct()


def of_new_edits(versions: DataFrame, days: Days) -> DataFrame:
    """By these, an action on an edit finds its decision after the input has lost the post."""
    return _of_versions(edits_made_in(versions, days), action=F.lit(Action.EDIT.value), timeMs=F.col("ownMs"))


def of_flags(versions: DataFrame, days: Days) -> DataFrame:
    """`nsfwAdmin` on any version is an apply at the post's creation."""
    flagged = written_in(versions, days).where("nsfwAdmin")
    return _of_versions(flagged, action=F.lit(Action.APPLY.value), label=F.lit(FLAG_LABEL), timeMs=F.col("createdMs"))


def is_of_days(days: Days) -> Column:
    """A bad row that belongs to no day is of all days."""
    day = F.col("dayYyyymmdd")
    is_of_no_day = (day == to_yyyymmdd(BEGINNING)) & F.col("leftOut").eqNullSafe(LeftOut.BAD_ROW.value)
    return day.between(to_yyyymmdd(days.first), to_yyyymmdd(days.last)) | is_of_no_day


def left_out_counts(actions: DataFrame) -> DataFrame:
    """`count` by `leftOut`, `dataset` and `dayYyyymmdd`."""
    return actions.where(F.isnotnull("leftOut")).groupBy("leftOut", "dataset", "dayYyyymmdd").count()
