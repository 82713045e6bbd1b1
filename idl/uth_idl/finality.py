"""When a month is final: once each of its posts has been watched for the whole observation window."""

from datetime import date, timedelta

from uth_idl.days import Days, Month


def final_on(month: Month, window: int) -> date:
    """The last day whose run can change the month."""
    return month.last + timedelta(window)


def days_needed(month: Month, as_of: date, first_day_run: date, window: int) -> Days:
    """The days from which the month is built."""
    return Days(max(month.first, first_day_run), min(as_of, final_on(month, window)))


def final_through(month: Month, as_of: date, window: int) -> date:
    """The last day, up to the month's end, whose posts have had their whole window by `as_of`."""
    return min(month.last, as_of - timedelta(window))


def is_final(month: Month, through: date) -> bool:
    return through >= month.last
