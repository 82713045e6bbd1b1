"""Counts of input rows: by their fate, and by their label."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl import sources
from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import Days
from uth_jobs.columns.fates import Fate, is_counted
from uth_jobs.columns.times import day_of, yyyymmdd
from uth_jobs.transforms.late_labels import may_be_late


def _by_fate(frame: DataFrame, dataset: Column, source: Column, unmapped: Column) -> DataFrame:
    keyed = frame.select(dataset.alias("dataset"), "fate", source.alias("source"), unmapped.alias("isUnmapped"))
    counts = keyed.groupBy("dataset", "fate", "source")
    return counts.agg(F.count("*").alias("rows"), F.count_if("isUnmapped").alias("unmapped"))


def fates_of_rows(frame: DataFrame, dataset: str) -> DataFrame:
    """Columns: `dataset`, `fate`, `source`, `rows` and `unmapped`."""
    return _by_fate(frame, F.lit(dataset), F.lit(None).cast("string"), F.lit(False))


def fates_of_actions(actions: DataFrame, events: str, snapshot: str) -> DataFrame:
    dataset = F.when(F.col("isEvent"), events).otherwise(snapshot)
    source = F.when(is_counted() & F.col("isEvent") & F.col("isApply"), F.coalesce("source", F.lit(sources.UNKNOWN)))
    return _by_fate(actions, dataset, source, F.col("unmapped"))


def fates_of_posts(new: DataFrame, bad: DataFrame, dataset: str, size: int) -> DataFrame:
    """The rows that are neither `new` nor `bad` are all the rest, so they need no scan."""
    known = new.select("isEligible").union(bad.select(F.lit(None).cast("boolean").alias("isEligible")))
    sums = known.select(
        F.count_if("isEligible").alias("eligible"), F.count("isEligible").alias("new"), F.count("*").alias("known")
    )
    by_fate = {
        Fate.COUNTED: F.col("eligible"),
        Fate.NOT_ELIGIBLE: F.col("new") - F.col("eligible"),
        Fate.REJECTED: F.col("known") - F.col("new"),
        Fate.OUTSIDE_DAYS: size - F.col("known"),
    }
    pairs = F.array(*(F.struct(F.lit(fate.value).alias("fate"), rows.alias("rows")) for fate, rows in by_fate.items()))
    return (
        sums.select(F.inline(pairs))
        .where(F.col("rows") > 0)
        .select(
            F.lit(dataset).alias("dataset"),
            "fate",
            F.lit(None).cast("string").alias("source"),
            "rows",
            F.lit(0).cast("long").alias("unmapped"),
        )
    )


def label_counts(frame: DataFrame, kind: str, day: Column, amount: Column | None = None) -> DataFrame:
    """Columns: `kind`, `yyyymmdd`, `label` and `amount`, which by default counts rows."""
    amount = F.lit(1) if amount is None else amount
    dated = frame.select(day.alias("yyyymmdd"), "label", amount.alias("amount")).where(F.isnotnull("yyyymmdd"))
    sums = dated.groupBy("yyyymmdd", "label").agg(F.sum("amount").alias("amount"))
    return sums.select(F.lit(kind).alias("kind"), "yyyymmdd", "label", "amount")


def applies_by_label(placed: DataFrame, days: Days, *, with_late: bool) -> DataFrame:
    """Each on the day of its own time, so that the days of a window add up."""
    is_shown = F.col("isApply") & is_counted()
    applies = placed.where(is_shown | may_be_late(days) if with_late else is_shown)
    return label_counts(applies, POST, yyyymmdd(day_of(F.greatest("timeMs", "createdMs")), days))


def flags_by_day(flagged_posts: DataFrame, days: Days) -> DataFrame:
    return label_counts(flagged_posts, POST, yyyymmdd(F.col("day"), days))


def accounts_by_label(daily_account_labels: DataFrame) -> DataFrame:
    return label_counts(daily_account_labels, ACCOUNT, F.col("dayYyyymmdd"))
