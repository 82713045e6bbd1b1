"""What can become of an input row. Each has exactly one fate."""

from collections.abc import Mapping
from enum import IntEnum

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_jobs.columns.faults import FAULT


class Fate(IntEnum):
    COUNTED = 0
    BEFORE_POST = 1
    AFTER_WINDOW = 2
    POST_NOT_ELIGIBLE_OR_NOT_FOUND = 3
    NOT_ELIGIBLE = 4
    OTHER_ACTION = 5
    OUTSIDE_DAYS = 6
    REJECTED = 7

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
    found = F.when(F.isnotnull(FAULT), Fate.REJECTED.value)
    for outcome, condition in reasons.items():
        found = found.when(condition, outcome.value)
    return found.otherwise(Fate.COUNTED.value)


def is_counted() -> Column:
    return F.col("fate") == Fate.COUNTED.value
