"""What can become of an input row. Each has exactly one fate."""

from collections.abc import Mapping
from enum import IntEnum

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.faults import FAULT
from uth_jobs.columns.schemas import column_or_null


class Fate(IntEnum):
    COUNTED = 0
    BEFORE_POST = 1
    AFTER_WINDOW = 2
    POST_NOT_ELIGIBLE_OR_NOT_FOUND = 3
    NOT_ELIGIBLE = 4
    OTHER_ACTION = 5
    OUTSIDE_DAYS = 6
    REJECTED = 7
    FOR_DECISIONS_ONLY = 8

    @property
    def description(self) -> str:
        longer = {
            Fate.BEFORE_POST: "before its post",
            Fate.AFTER_WINDOW: "after the window",
            Fate.OUTSIDE_DAYS: "outside the days of this run",
        }
        return longer.get(self, self.name.lower().replace("_", " "))


def fate(reasons: Mapping[Fate, Column]) -> Column:
    """A bad row is rejected. Any other meets the first fate whose condition holds, or is counted."""
    cases = ((condition, outcome.value) for outcome, condition in reasons.items())
    return first_that_holds([(F.isnotnull(FAULT), Fate.REJECTED.value), *cases]).otherwise(Fate.COUNTED.value)


def of_uncounted_actions(actions: DataFrame) -> dict[Fate, Column]:
    """For `fate`: the actions that are neither an apply nor a remove."""
    is_other = F.isnull("isApply")
    return {
        Fate.FOR_DECISIONS_ONLY: is_other & column_or_null(actions, "isUnderstood", "boolean"),
        Fate.OTHER_ACTION: is_other,
    }


def is_counted() -> Column:
    return F.col("fate") == Fate.COUNTED.value
