"""Decisions and their appeals, counted in groups."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import Ending
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_jobs.columns.schemas import column_or_null
from uth_jobs.columns.times import day_of


def _keys(names: Sequence[str]) -> list[Column]:
    day = F.date_from_unix_date(day_of(F.col("startedMs")).cast("int")).cast("string")
    known = {
        "source": F.coalesce("source", F.lit(UNKNOWN)),
        "label": F.col("label"),
        "month": F.substring(day, 1, len("YYYY-MM")),
        "subject": F.when(F.isnull("postId"), ACCOUNT).otherwise(POST),
        "day": day,
    }
    return [known[name].alias(name) for name in names]


def _median_seconds(start: str, end: Column) -> Column:
    return F.median(F.when(end.isNotNull() & F.isnotnull(start), F.greatest(end - F.col(start), F.lit(0)) / 1000))


def decision_totals(decisions: DataFrame, by: Sequence[str]) -> DataFrame:
    is_removed, remover = F.col("endedAs") == Ending.REMOVED.value, F.coalesce("endedBy", F.lit(UNKNOWN))
    is_reversed = is_removed & (remover == MANUAL)
    counted = {
        "removedByPerson": is_reversed,
        "removedOtherwise": is_removed & (remover != MANUAL),
        "removedByRule": is_removed & (remover == AUTOMATED),
        "removedByModel": is_removed & (remover == LLM),
        "expired": F.col("endedAs") == Ending.EXPIRED.value,
        "inForce": F.isnull("endedMs"),
        "noted": F.col("endedAs") == Ending.NOTED.value,
        "overturned": is_reversed | column_or_null(decisions, "wasGranted", "boolean"),
        "confirmedByPerson": F.col("isConfirmed"),
    }
    return decisions.groupBy(*_keys(by)).agg(
        F.count("*").alias("decisions"),
        *(F.count_if(condition).alias(name) for name, condition in counted.items()),
        _median_seconds("postCreatedMs", F.col("startedMs")).alias("medianSecondsToDecision"),
        _median_seconds("startedMs", F.when(is_reversed, F.col("endedMs"))).alias("medianSecondsToReversal"),
    )


def appeal_totals(appealed: DataFrame, by: Sequence[str]) -> DataFrame:
    return appealed.groupBy(*_keys(by)).agg(
        F.count("*").alias("appeals"),
        F.count_if("isGranted").alias("appealsGranted"),
        F.count_if(F.isnull("closedMs")).alias("appealsOpen"),
        _median_seconds("openedMs", F.col("closedMs")).alias("medianSecondsToAnswer"),
    )
