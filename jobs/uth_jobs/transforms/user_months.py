"""The monthly job's rules: from daily rows to one row for each user."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl import finality
from uth_idl.days import Days, Month, end_ms, to_yyyymmdd
from uth_idl.sections import MAX_POST_IDS
from uth_idl.structs import COVERAGE_USER_ID, Struct, rows
from uth_jobs.columns import sources
from uth_jobs.columns.lists import field_of_each, sorted_list
from uth_jobs.columns.schemas import record, schema_of, select_as
from uth_jobs.columns.times import yyyymmdd_within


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
        return finality.days_needed(self.month, self.as_of, self.warehouse_start, self.window)

    @property
    def final_through(self) -> date:
        return finality.final_through(self.month, self.as_of, self.window)

    @property
    def is_final(self) -> bool:
        return finality.is_final(self.month, self.final_through)

    def as_column(self) -> Column:
        generated = end_ms(self.as_of) - 1
        return record(
            rows.UthDaysIncluded,
            snapshotEpoch=generated,
            firstCoveredDay=to_yyyymmdd(self.days.first),
            completeThroughDay=to_yyyymmdd(self.days.last),
            generatedAtMs=generated,
            postObservationDays=self.window,
            finalThroughDay=to_yyyymmdd(self.final_through),
        )


def covered(daily: DataFrame, day_column: str, coverage: Coverage) -> DataFrame:
    """The rows of the covered days, with `dayOfMonth`."""
    day = F.col(day_column)
    return daily.where(yyyymmdd_within(day, coverage.days)).withColumn("dayOfMonth", day % 100)


_LABEL = ("label", "source", "countryCodes")
_POST_LISTS = ("postIds", "postTimesMs")


def latest_post_labels(daily: DataFrame, coverage: Coverage, lists: Sequence[str] = ()) -> DataFrame:
    """One row for each (user, dayOfMonth, label, source), from the greatest as-of of its (user, day, label)."""
    known = yyyymmdd_within(F.col("asOfYyyymmdd"), Days(coverage.days.first, coverage.as_of))
    found = covered(daily.where(known), "authoredYyyymmdd", coverage)
    key, values = ("userId", "dayOfMonth", *_LABEL), ("carried", "removed", *lists)
    # Most rows only repeat those of the day before. A hash aggregate folds them before anything is sorted.
    folded = found.repartition("userId").groupBy(*key, *values).agg(F.max("asOfYyyymmdd").alias("asOf"))
    same_label = Window.partitionBy("userId", "dayOfMonth", "label", F.isnull("countryCodes"))
    latest = folded.withColumn("newest", F.max("asOf").over(same_label)).where(F.col("asOf") == F.col("newest"))
    cleaned = latest.withColumn("source", sources.cleaned(F.col("source")))
    return cleaned.groupBy(*key).agg(F.max(F.struct(*values)).alias("greatest")).select(*key, "greatest.*")


def _eligible_posts(daily: DataFrame, coverage: Coverage) -> DataFrame:
    # A column for each day keeps Spark on its hash aggregate, which collect_list would rule out.
    numbers, count = [day.day for day in coverage.days], F.col("count")
    days = covered(daily, "authoredYyyymmdd", coverage).select("userId", "dayOfMonth", count).repartition("userId")
    wide = days.groupBy("userId").agg(*(F.max(F.when(F.col("dayOfMonth") == n, count)).alias(f"_{n}") for n in numbers))
    items = [
        F.when(F.isnotnull(f"_{n}"), record(rows.UthDayCount, dayOfMonth=n, count=F.col(f"_{n}"))) for n in numbers
    ]
    return wide.select("userId", F.array_compact(F.array(*items)).alias("eligiblePostAgg"))


def _listed(labels: DataFrame, struct: Struct, name: str) -> DataFrame:
    """Each user's rows as one list, in order of label, source and countries."""
    row = record(struct, **{field: F.col(field) for field in schema_of(struct).names if field in labels.columns})
    order = [field for field in _LABEL if field in labels.columns]
    return labels.groupBy("userId").agg(
        field_of_each(sorted_list(F.struct(*order, row.alias("row"))), "row").alias(name)
    )


def _post_labels(daily: DataFrame, coverage: Coverage, lists: Sequence[str]) -> DataFrame:
    def newest(name: str) -> Column:
        by_day = F.sort_array(F.collect_list(F.when(F.isnotnull(name), F.struct("dayOfMonth", name))), asc=False)
        return F.slice(F.flatten(field_of_each(by_day, name)), 1, MAX_POST_IDS).alias(name)

    day = record(rows.UthDayCarriedRemoved, **{name: F.col(name) for name in ("dayOfMonth", "carried", "removed")})
    labels = latest_post_labels(daily, coverage, lists).groupBy("userId", *_LABEL)
    return _listed(
        labels.agg(sorted_list(day).alias("days"), *map(newest, lists)), rows.UthPostLabelAggregate, "postLabelAgg"
    )


def _account_labels(daily: DataFrame, coverage: Coverage) -> DataFrame:
    days = covered(daily, "dayYyyymmdd", coverage).repartition("userId").groupBy("userId", *_LABEL)
    by_source = days.agg(F.sort_array(F.collect_set("dayOfMonth")).alias("days"))
    known = F.when(F.isnotnull("source"), record(rows.UthSourceDays, source=F.col("source"), days=F.col("days")))
    labels = by_source.groupBy("userId", "label", "countryCodes").agg(
        F.sort_array(F.array_distinct(F.flatten(F.collect_list("days")))).alias("activeDays"),
        sorted_list(known).alias("sourceDays"),
    )
    return _listed(labels, rows.UthAccountLabelAggregate, "accountLabelAgg")


def _late_labels(daily: DataFrame, coverage: Coverage) -> DataFrame:
    day = record(rows.UthDayCount, dayOfMonth=F.col("dayOfMonth"), count=F.col("count"))
    labels = covered(daily, "dayYyyymmdd", coverage).repartition("userId").groupBy("userId", "label", "source")
    return _listed(labels.agg(sorted_list(day).alias("days")), rows.UthLateLabelAggregate, "lateLabelAgg")


def user_months(
    eligible_posts: DataFrame,
    post_labels: DataFrame,
    account_labels: DataFrame,
    late_labels: DataFrame | None,
    coverage: Coverage,
    *,
    with_post_ids: bool = False,
) -> DataFrame:
    """From the rows of the daily tables. Without `late_labels`, that list is null and not empty."""
    parts = [
        _eligible_posts(eligible_posts, coverage),
        _post_labels(post_labels, coverage, _POST_LISTS if with_post_ids else ()),
        _account_labels(account_labels, coverage),
    ]
    if late_labels is not None:
        parts.append(_late_labels(late_labels, coverage))
    # Joined last, the eligible posts are never shuffled again, though a full join forgets how it was partitioned.
    labels = reduce(lambda left, right: left.join(right, "userId", "full"), parts[1:])
    users = parts[0].join(labels.hint("shuffle_hash"), "userId", "full")
    coverage_row = eligible_posts.limit(0).agg(F.coalesce(F.max("userId"), F.lit(COVERAGE_USER_ID)).alias("userId"))
    everyone = users.unionByName(coverage_row, allowMissingColumns=True).withColumn("brandSafetyAgg", F.array())
    lists = {name: F.coalesce(name, F.array()) for name in everyone.columns if name.endswith("Agg")}
    return select_as(
        everyone,
        rows.UthUserMonthAggregateRow,
        monthBucket=coverage.month.bucket,
        daysIncluded=coverage.as_column(),
        idTexts=None,
        **{"lateLabelAgg": None} | lists,
    )
