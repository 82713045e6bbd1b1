"""Decisions and their appeals, counted in groups."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import KIND_SEPARATOR, Ending
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_jobs.columns.schemas import column_or_null
from uth_jobs.columns.times import day_of
from uth_jobs.transforms.decisions import LABEL_ON_SUBJECT


def _keys(names: Sequence[str]) -> list[Column]:
    day = F.date_from_unix_date(day_of(F.col("startedMs")).cast("int")).cast("string")
    known = {
        "source": F.coalesce("source", F.lit(UNKNOWN)),
        "label": F.col("label"),
        "month": F.substring(day, 1, len("YYYY-MM")),
        "subject": F.when(F.isnull("postId"), ACCOUNT).otherwise(POST),
        "day": day,
        "kind": F.when(F.isnull("postId"), ACCOUNT).otherwise(F.coalesce("postKind", F.lit(POST))),
        "detector": F.col("detector"),
    }
    return [known[name].alias(name) for name in names]


def _median_seconds(start: str, end: Column) -> Column:
    return F.median(F.when(end.isNotNull() & F.isnotnull(start), F.greatest(end - F.col(start), F.lit(0)) / 1000))


def _is_removed_by_person() -> Column:
    return (F.col("endedAs") == Ending.REMOVED.value) & (F.col("endedBy") == MANUAL)


def _reversed_ms(decisions: DataFrame) -> Column:
    """When a person removed it, or an appeal against it was granted."""
    return F.least(F.when(_is_removed_by_person(), F.col("endedMs")), column_or_null(decisions, "grantedMs", "long"))


def decision_totals(decisions: DataFrame, by: Sequence[str]) -> DataFrame:
    is_removed, remover = F.col("endedAs") == Ending.REMOVED.value, F.coalesce("endedBy", F.lit(UNKNOWN))
    is_reversed = _is_removed_by_person()
    counted = {
        "removedByPerson": is_reversed,
        "removedOtherwise": is_removed & (remover != MANUAL),
        "removedByRule": is_removed & (remover == AUTOMATED),
        "removedByModel": is_removed & (remover == LLM),
        "expired": F.col("endedAs") == Ending.EXPIRED.value,
        "inForce": F.isnull("endedMs"),
        "noted": F.col("endedAs") == Ending.NOTED.value,
        "overturned": _reversed_ms(decisions).isNotNull(),
        "confirmedByPerson": F.col("isConfirmed"),
    }
    return decisions.groupBy(*_keys(by)).agg(
        F.count("*").alias("decisions"),
        *(F.count_if(condition).alias(name) for name, condition in counted.items()),
        _median_seconds("postCreatedMs", F.col("startedMs")).alias("medianSecondsToDecision"),
        _median_seconds("startedMs", F.when(is_reversed, F.col("endedMs"))).alias("medianSecondsToReversal"),
    )


def daily_totals(decisions: DataFrame) -> DataFrame:
    """For each label, source, detector and day: the `decisions`, and their `ages` in days when they were reversed."""
    age = day_of(_reversed_ms(decisions)) - day_of(F.col("startedMs"))
    groups = decisions.withColumn("age", F.when(age < 0, 0).otherwise(age)).groupBy(
        *_keys(["label", "source", "detector", "day"])
    )
    return groups.agg(F.count("*").alias("decisions"), F.collect_list("age").alias("ages"))


def one_by_one(decisions: DataFrame) -> DataFrame:
    """For the operator, in order of time. Each has its ids as the platform writes them."""
    own_id = F.substr("postIdText", F.coalesce(F.length("postKind") + len(KIND_SEPARATOR), F.lit(0)) + 1)
    return decisions.orderBy("startedMs", *LABEL_ON_SUBJECT).select(
        F.coalesce("userIdText", F.col("userId").cast("string")).alias("userId"),
        F.coalesce(own_id, F.col("postId").cast("string")).alias("postId"),
        *_keys(["kind", "label", "source", "detector"]),
        *("scope", "startedMs", "endedAs", "endedMs", "endedBy", "url"),
        _reversed_ms(decisions).isNotNull().alias("isReversed"),
    )


def as_decided(created: str = "postCreatedMs") -> list[Column]:
    """The fields of a `Decided`, in order."""
    return [
        *map(F.col, ("userId", "postId", "label", "source", "startedMs")),
        F.element_at("steps", 1)["expiresMs"],
        *map(F.col, (created, "scope")),
        F.col("endedAs").eqNullSafe(Ending.NOTED.value),
        *map(F.col, ("postKind", "ledBy")),
    ]


def appeal_totals(appealed: DataFrame, by: Sequence[str]) -> DataFrame:
    return appealed.groupBy(*_keys(by)).agg(
        F.count("*").alias("appeals"),
        F.count_if("isGranted").alias("appealsGranted"),
        F.count_if(F.isnull("closedMs")).alias("appealsOpen"),
        _median_seconds("openedMs", F.col("closedMs")).alias("medianSecondsToAnswer"),
    )
