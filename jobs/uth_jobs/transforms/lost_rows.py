"""What a table keeps of its stored rows when it is built again from an input that has lost some.

Platforms purge what they removed, and exports reach only so far back. Neither undoes what was done to a person.
"""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS
from uth_idl.decisions import Action
from uth_idl.structs import rows
from uth_jobs.columns.fates import Fate, is_counted
from uth_jobs.columns.hashes import exact_hash_of, hash_of
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.schemas import select_or_null, select_with_nulls
from uth_jobs.columns.times import day_of, yyyymmdd_of_any


def with_greater_counts(new: DataFrame, stored: DataFrame, key: Sequence[Column | str], amount: str) -> DataFrame:
    """For each key, the stored rows if they add up to more than the new ones, and else the new."""
    new, stored = (frame.withColumn("key", hash_of(*key)) for frame in (new, stored))
    signed = new.select("key", F.col(amount).alias("gain")).union(stored.select("key", -F.col(amount)))
    fallen = signed.groupBy("key").agg(F.sum("gain").alias("gain")).where(F.col("gain") < 0).select("key")
    return new.join(fallen, "key", "left_anti").unionByName(stored.join(fallen, "key", "left_semi")).drop("key")


def with_unexplained_account_labels(new: DataFrame, stored: DataFrame, actions: DataFrame) -> DataFrame:
    """Also the stored rows of which the input says nothing: by that day it has no action on the label, no snapshot."""

    def first_day_after(time: str) -> Column:
        return yyyymmdd_of_any(day_of(F.min(time) - 1) + 1)

    day, counted = F.col("dayYyyymmdd"), actions.where(is_counted())
    labels = counted.groupBy("userId", "label").agg(first_day_after("timeMs").alias("labelKnown"))
    snapshots = counted.select(first_day_after("snapshotAtMsec").alias("allKnown"))
    known = F.least("labelKnown", F.when(F.isnull("countryCodes"), F.col("allKnown")))
    unexplained = (
        stored.join(labels, ["userId", "label"], "left").crossJoin(snapshots).where(known.isNull() | (day < known))
    )
    return new.unionByName(unexplained.select(*stored.columns))


def subject_key() -> Column:
    """What an action is on, whether or not its post was found."""
    return F.coalesce("versionKey", version_key(F.col("postId")), "userId")


def is_on_account() -> Column:
    return F.isnull("postId") & F.isnull("versionKey")


def _without_alike(actions: DataFrame, others: DataFrame, *alike: Column | str) -> DataFrame:
    key = hash_of(*alike).alias("key")
    return actions.select("*", key).join(others.select(key), "key", "left_anti").drop("key")


def on_other_subjects(actions: DataFrame, others: DataFrame) -> DataFrame:
    return _without_alike(actions, others, subject_key())


def without_corrected_times(gone: DataFrame, added: DataFrame, corrected_days: int) -> DataFrame:
    key = hash_of(subject_key(), "label", "scope", "action")
    moved = added.select(key.alias("movedKey"), F.col("timeMs").alias("movedMs"))
    is_near = F.abs(F.col("timeMs") - F.col("movedMs")) <= corrected_days * DAY_MS
    return (
        gone.withColumn("key", key).join(moved, (F.col("key") == F.col("movedKey")) & is_near, "left_anti").drop("key")
    )


def not_offered(stored: DataFrame, offered: DataFrame) -> DataFrame:
    """The stored actions, apart from snapshots, that the input no longer has. Some may have been corrected."""
    is_event = F.isnull("snapshotMs")
    return _without_alike(stored.where(is_event), offered.where(is_event), subject_key(), "label", "scope", "timeMs")


def lost_actions(stored: DataFrame, offered: DataFrame, corrected_days: int) -> DataFrame:
    """Those that are `not_offered`, and have not been corrected.

    No action has an id. So one that is gone counts as corrected if a new one differs only in its label or scope, or by
    `corrected_days` in its time. `mayHaveMoved` says that a new one differs only in its subject, and that the two are
    not just members of a batch that a rule labelled at one time.
    """
    batch = "label", "timeMs", "action", "source", "expiresMs"
    gone, added = not_offered(stored, offered), not_offered(offered, stored)
    gone = without_corrected_times(
        _without_alike(gone, added, subject_key(), "timeMs", "action"), added, corrected_days
    )
    alone = _without_alike(added, not_offered(offered, added), *batch)
    twins = alone.select(hash_of(*batch).alias("key"), F.lit(True).alias("mayHaveMoved")).distinct()
    return gone.withColumn("key", hash_of(*batch)).join(twins, "key", "left").drop("key")


def lost_account_actions(stored: DataFrame, actions: DataFrame, corrected_days: int) -> DataFrame:
    """The stored applies and removes on accounts that `actions` has lost, in its shape and as counted."""
    word = F.when(F.col("isApply"), Action.APPLY.value).otherwise(Action.REMOVE.value)
    offered = select_or_null(actions.where(F.col("isEvent")).withColumn("action", word), rows.UthDailyAction)
    is_on_label = F.col("action").isin(Action.APPLY.value, Action.REMOVE.value)
    on_accounts = stored.where(is_on_label & is_on_account() & F.isnull("isTakedown"))
    lost = lost_actions(on_accounts, offered, corrected_days).where(F.isnull("mayHaveMoved"))
    kind = {"isApply": F.col("action") == Action.APPLY.value, "isEvent": F.lit(True), "fate": F.lit(Fate.COUNTED.value)}
    return select_with_nulls(lost.withColumns(kind), actions.schema)


def lost_snapshots(stored: DataFrame, new: DataFrame) -> DataFrame:
    """A snapshot is a whole state, so one that the input still has is taken as it is now.

    A dump is replaced only by a later one. So if an earlier one has come in its place, its time was corrected.
    """
    present, held = (one.where(F.col("action") == Action.SNAPSHOT.value).select("snapshotMs") for one in (new, stored))
    added = present.join(held, "snapshotMs", "left_anti").select(F.min("snapshotMs").alias("addedMs"))
    gone = stored.where(F.isnotnull("snapshotMs")).join(present, "snapshotMs", "left_anti").crossJoin(added)
    return gone.where(F.isnull("addedMs") | (F.col("addedMs") > F.col("snapshotMs"))).drop("addedMs")


def differences(new: DataFrame, stored: DataFrame, earlier: DataFrame) -> DataFrame:
    """The actions that only one of the two has, and `earlier` days lack: their subject, `timeMs` and `action`."""
    values, named = sorted(set(stored.columns) - {"dayYyyymmdd", "snapshotMs"}), ("userId", "postCreatedMs", "timeMs")
    sides = [
        frame.select(exact_hash_of(values).alias("hash"), *named, "action", F.lit(side).alias("side"))
        for side, frame in enumerate((earlier, stored, new))
    ]
    seen = sides[0].union(sides[1]).union(sides[2]).groupBy("hash", *named, "action")
    ends = seen.agg(F.min("side").alias("least"), F.max("side").alias("greatest"))
    return ends.where((F.col("least") == F.col("greatest")) & (F.col("least") > 0)).select(*named, "action")
