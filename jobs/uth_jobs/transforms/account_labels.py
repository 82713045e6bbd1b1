"""The daily account job's rules: which labels are in force at 00:00 of each day."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, epoch_day, start_ms
from uth_idl.structs import rows
from uth_jobs.columns import sources
from uth_jobs.columns.actions import Outcome, as_actions, has_outcome, outcome_key, source_key, source_rank
from uth_jobs.columns.fates import Fate, fate, is_counted, of_uncounted_actions
from uth_jobs.columns.faults import FAULT, partition_of_row
from uth_jobs.columns.schemas import column_or_null, select_as
from uth_jobs.columns.times import yyyymmdd


def with_snapshot_times(snapshot: DataFrame) -> DataFrame:
    """A snapshot without `snapshotAtMsec` was taken when its newest row was made."""
    dumps = snapshot.withColumn("dump", partition_of_row())  # each `date=` folder is a snapshot of its own
    undated = dumps.where(F.isnull(FAULT) & F.isnull("snapshotAtMsec"))
    fallback = undated.groupBy("dump").agg(F.max("createdAtMsec").alias("newestMs"))
    dated = dumps.join(F.broadcast(fallback), "dump", "left")
    return dated.withColumn("snapshotAtMsec", F.coalesce("snapshotAtMsec", "newestMs")).drop("dump", "newestMs")


def account_actions(events: DataFrame, snapshot: DataFrame) -> DataFrame:
    """Events and snapshot rows. A snapshot row has its snapshot's time in `snapshotAtMsec`."""
    made = F.least("createdAtMsec", "snapshotAtMsec")
    return as_actions(events, with_snapshot_times(snapshot), "userId", "label", made)


def with_fate(actions: DataFrame, days: Days) -> DataFrame:
    too_new = F.coalesce("snapshotAtMsec", "timeMs") > start_ms(days.last)
    return actions.withColumn("fate", fate(of_uncounted_actions(actions) | {Fate.OUTSIDE_DAYS: too_new}))


def _midnights(actions: DataFrame, days: Days) -> DataFrame:
    """Each `day` with its `midnightMs`, and `baseMs`: the time of the latest snapshot not after that."""
    taken = actions.where(~F.col("isEvent")).select(F.collect_set("snapshotAtMsec").alias("takenMs"))
    each_day = F.explode(F.sequence(F.lit(epoch_day(days.first)), F.lit(epoch_day(days.last))))
    midnight = F.col("day").cast("long") * DAY_MS
    midnights = taken.select("takenMs", each_day.alias("day")).withColumn("midnightMs", midnight)
    base = F.array_max(F.filter("takenMs", lambda ms: ms <= F.col("midnightMs")))
    return midnights.select("day", "midnightMs", base.alias("baseMs"))


def daily_account_labels(actions: DataFrame, days: Days) -> DataFrame:
    """A label is active if it is in any scope. A snapshot speaks only of the labels that have none."""
    counted = actions.where(is_counted()).withColumn("scope", column_or_null(actions, "scope"))
    time, midnight, base = F.col("timeMs"), F.col("midnightMs"), F.col("baseMs")
    is_known = F.when(F.col("isEvent"), time <= midnight).otherwise(F.col("snapshotAtMsec") == base)
    is_superseded = F.col("isEvent") & F.isnull("scope") & base.isNotNull() & (time <= base)
    known = counted.join(F.broadcast(_midnights(counted, days)), is_known, "inner")
    last = F.max(F.when(~is_superseded, outcome_key(midnight + 1)))
    decided = known.groupBy("userId", "label", "scope", "day").agg(last.alias("last"), F.max(source_key()).alias("by"))
    in_force = decided.where(has_outcome(F.col("last"), Outcome.IN_FORCE))
    active = in_force.groupBy("userId", "label", "day").agg(F.max("by").alias("by"))
    source = sources.of_rank(source_rank(F.col("by")))  # a snapshot supersedes an event's outcome, but not its source
    day = yyyymmdd(F.col("day"), days)
    return select_as(active, rows.UthDailyAccountLabel, dayYyyymmdd=day, source=source, countryCodes=None)
