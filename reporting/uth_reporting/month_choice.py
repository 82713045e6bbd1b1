"""Which month a person is shown."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from uth_idl.days import Month, to_yyyymmdd
from uth_idl.structs import Record

DAYS_UNTIL_DUE = 10


def is_final(month: Record) -> bool:
    """Whether every post of a stored month has been watched for its whole window."""
    final_through = month.daysIncluded and month.daysIncluded.finalThroughDay
    return bool(final_through and final_through >= to_yyyymmdd(Month.from_bucket(month.monthBucket).last))


def due_on(month: Month) -> date:
    return month.last + timedelta(DAYS_UNTIL_DUE)


def expected_month(now: datetime) -> Month:
    """The newest month whose report is due."""
    today = now.astimezone(UTC).date()
    month = Month.of(today).previous()
    return month if today >= due_on(month) else month.previous()


def choose_month(now: datetime, final: Callable[[Month], bool]) -> Month | None:
    """The expected month, or the one before it while that is not final."""
    expected = expected_month(now)
    return next(filter(final, (expected, expected.previous())), None)
