"""When a month is final: once each of its posts has been watched for the whole observation window."""

from datetime import date, timedelta

from uth_idl.days import Month


def final_on(month: Month, window: int) -> date:
    """The last day whose run can change the month."""
    return month.last + timedelta(window)


def final_through(month: Month, as_of: date, window: int) -> date:
    """The last day, up to the month's end, whose posts have had their whole window by `as_of`."""
    return min(month.last, as_of - timedelta(window))


def is_final(month: Month, through: date) -> bool:
    return through >= month.last
