"""The warehouse's Delta tables."""

from dataclasses import dataclass

from uth_idl.structs import Struct, inputs, rows


@dataclass(frozen=True)
class Table:
    name: str
    struct: Struct
    partition: str | None = None
    """The column by which rows are replaced."""


ELIGIBLE_POSTS = Table("daily_eligible_posts", rows.UthDailyEligiblePost, "authoredYyyymmdd")
POST_LABELS = Table("daily_post_labels", rows.UthDailyPostLabel, "asOfYyyymmdd")
ACCOUNT_LABELS = Table("daily_account_labels", rows.UthDailyAccountLabel, "dayYyyymmdd")
USER_MONTHS = Table("user_months", rows.UthUserMonthAggregateRow, "monthBucket")
USERS = Table("users", inputs.User)
RUNS = Table("runs", rows.UthRunCount)
REJECTS = Table("rejects", rows.UthReject)

DAILY = (ELIGIBLE_POSTS, POST_LABELS, ACCOUNT_LABELS)
MONTHLY = (USER_MONTHS,)
PERSONAL = (*DAILY, *MONTHLY, USERS)
"""The tables that have a `userId`."""
LOGS = (RUNS, REJECTS)
