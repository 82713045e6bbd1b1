"""The monthly job's rules: from daily rows to one row for each user."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.days import Days, Month, end_ms, to_yyyymmdd
from uth_idl.structs import COVERAGE_USER_ID, rows
from uth_jobs import sources
from uth_jobs.schemas import record, schema_of, select_as
from uth_jobs.times import yyyymmdd_within


@dataclass(frozen=True)
class Coverage:
    """What a month covers when it is built as of a day."""

    month: Month
    as_of: date
    warehouse_start: date
    window: int

    @property
    def days(self) -> Days:
        return Days(max(self.month.first, self.warehouse_start), min(self.month.last, self.as_of))

    @property
    def days_needed(self) -> Days:
        """The days that must have run."""
        return Days(self.days.first, min(self.as_of, self.month.last + timedelta(self.window)))

    def as_column(self) -> Column:
        generated = end_ms(self.as_of) - 1
        return record(
            rows.UthDaysIncluded,
            snapshotEpoch=generated,
            firstCoveredDay=to_yyyymmdd(self.days.first),
            completeThroughDay=to_yyyymmdd(self.days.last),
            generatedAtMs=generated,
            postObservationDays=self.window,
            finalThroughDay=to_yyyymmdd(min(self.days.last, self.as_of - timedelta(self.window))),
        )


def covered(daily: DataFrame, day_column: str, coverage: Coverage) -> DataFrame:
    """The rows of the covered days, with `dayOfMonth`."""
    day = F.col(day_column)
    return daily.where(yyyymmdd_within(day, coverage.days)).withColumn("dayOfMonth", day % 100)


def sorted_list(item: Column | str) -> Column:
    return F.sort_array(F.collect_list(item))


def latest_post_labels(daily: DataFrame, coverage: Coverage) -> DataFrame:
    """One row for each (user, dayOfMonth, label, source), from the greatest as-of of its (user, day, label)."""
    known = yyyymmdd_within(F.col("asOfYyyymmdd"), Days(coverage.days.first, coverage.as_of))
    found = covered(daily.where(known), "authoredYyyymmdd", coverage)
    # Most rows only repeat those of the day before. A hash aggregate folds them before anything is sorted.
    values = found.groupBy("userId", "dayOfMonth", "label", "source", "carried", "removed")
    folded = values.agg(F.max("asOfYyyymmdd").alias("asOf")).repartition("userId")
    same_label = Window.partitionBy("userId", "dayOfMonth", "label")
    latest = folded.withColumn("newest", F.max("asOf").over(same_label)).where(F.col("asOf") == F.col("newest"))
    merged = latest.groupBy("userId", "dayOfMonth", "label", sources.cleaned(F.col("source")).alias("source"))
    greatest = merged.agg(F.max(F.struct("carried", "removed")).alias("counts"))
    return greatest.select("userId", "dayOfMonth", "label", "source", "counts.*")


def _eligible_posts(daily: DataFrame, coverage: Coverage) -> DataFrame:
    # A column for each day keeps Spark on its hash aggregate, which collect_list would rule out.
    numbers, count = [day.day for day in coverage.days], F.col("count")
    days = covered(daily, "authoredYyyymmdd", coverage).select("userId", "dayOfMonth", count).repartition("userId")
    wide = days.groupBy("userId").agg(*(F.max(F.when(F.col("dayOfMonth") == n, count)).alias(f"_{n}") for n in numbers))
    items = [
        F.when(F.isnotnull(f"_{n}"), record(rows.UthDayCount, dayOfMonth=n, count=F.col(f"_{n}"))) for n in numbers
    ]
    return wide.select("userId", F.array_compact(F.array(*items)).alias("eligiblePostAgg"))


def _post_labels(daily: DataFrame, coverage: Coverage) -> DataFrame:
    day = record(rows.UthDayCarriedRemoved, **{name: F.col(name) for name in ("dayOfMonth", "carried", "removed")})
    labels = (
        latest_post_labels(daily, coverage).groupBy("userId", "label", "source").agg(sorted_list(day).alias("days"))
    )
    row = record(rows.UthPostLabelAggregate, **{name: F.col(name) for name in ("label", "days", "source")})
    in_order = sorted_list(F.struct("label", "source", row.alias("row")))["row"]
    return labels.groupBy("userId").agg(in_order.alias("postLabelAgg"))


def _account_labels(daily: DataFrame, coverage: Coverage) -> DataFrame:
    days = F.sort_array(F.collect_set("dayOfMonth"))
    labels = covered(daily, "dayYyyymmdd", coverage).groupBy("userId", "label").agg(days.alias("activeDays"))
    row = record(rows.UthAccountLabelAggregate, label=F.col("label"), activeDays=F.col("activeDays"))
    return labels.groupBy("userId").agg(sorted_list(row).alias("accountLabelAgg"))


def user_months(
    eligible: DataFrame, post_labels: DataFrame, account_labels: DataFrame, coverage: Coverage
) -> DataFrame:
    parts = [
        _eligible_posts(eligible, coverage),
        _post_labels(post_labels, coverage),
        _account_labels(account_labels, coverage),
    ]
    users = reduce(lambda left, right: left.join(right, "userId", "full"), parts)
    coverage_row = users.sparkSession.range(1, numPartitions=1).select(F.lit(COVERAGE_USER_ID).alias("userId"))
    everyone = users.unionByName(coverage_row, allowMissingColumns=True).withColumn("brandSafetyAgg", F.array())
    schema = schema_of(rows.UthUserMonthAggregateRow)
    lists = {name: F.coalesce(name, F.array()) for name in schema.names if name.endswith("Agg")}
    return select_as(
        everyone,
        rows.UthUserMonthAggregateRow,
        monthBucket=coverage.month.bucket,
        daysIncluded=coverage.as_column(),
        **lists,
    )
