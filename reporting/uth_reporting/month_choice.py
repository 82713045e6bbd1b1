"""Which month a person is shown."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from uth_idl import finality
from uth_idl.days import Month, from_yyyymmdd
from uth_idl.structs import Record

DAYS_UNTIL_DUE = 10
_USUAL_WINDOW = 7


def is_final(month: Record) -> bool:
    """Whether every post of a stored month has been watched for its whole window."""
    final_through = month.daysIncluded and month.daysIncluded.finalThroughDay
    return bool(final_through and finality.is_final(Month.from_bucket(month.monthBucket), from_yyyymmdd(final_through)))


def due_on(month: Month, window: int = _USUAL_WINDOW) -> date:
    """A longer window puts the day off by as much as it is longer."""
    return month.last + timedelta(DAYS_UNTIL_DUE + max(0, window - _USUAL_WINDOW))


def expected_month(now: datetime, window: int = _USUAL_WINDOW) -> Month:
    """The newest month whose report is due."""
    today = now.astimezone(UTC).date()
    month = Month.of(today).previous()
    while today < due_on(month, window):
        month = month.previous()
    return month


def choose_month(now: datetime, final: Callable[[Month], bool], window: int = _USUAL_WINDOW) -> Month | None:
    """The newest final month that ended ten days ago, and none older than the one before the expected month."""
    month, oldest = expected_month(now), expected_month(now, window).previous()
    while month >= oldest:
        if final(month):
            return month
        month = month.previous()
    return None
