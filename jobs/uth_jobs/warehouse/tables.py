"""The warehouse's Delta tables."""

from dataclasses import dataclass

from uth_idl.structs import Struct, fields, inputs, rows


@dataclass(frozen=True)
class Table:
    name: str
    struct: Struct
    partition: str | None = None
    """The column by which rows are replaced."""


ELIGIBLE_POSTS = Table("daily_eligible_posts", rows.UthDailyEligiblePost, "authoredYyyymmdd")
POST_LABELS = Table("daily_post_labels", rows.UthDailyPostLabel, "asOfYyyymmdd")
ACCOUNT_LABELS = Table("daily_account_labels", rows.UthDailyAccountLabel, "dayYyyymmdd")
LATE_LABELS = Table("daily_late_labels", rows.UthDailyLateLabel, "dayYyyymmdd")
ID_TEXTS = Table("daily_id_texts", rows.UthDailyIdText, "dayYyyymmdd")
ACTIONS = Table("daily_actions", rows.UthDailyAction, "dayYyyymmdd")
RECENT_ACTIONS = Table("recent_actions", rows.UthDailyAction)
DECISIONS = Table("decisions", rows.UthDecision, "endedYyyymmdd")
CHANGED_USERS = Table("changed_users", rows.UthChangedUser)
ERASED_POSTS = Table("erased_posts", rows.UthErasedPost)
USER_MONTHS = Table("user_months", rows.UthUserMonthAggregateRow, "monthBucket")
PEER_RATES = Table("peer_rates", rows.UthPeerRates, "monthBucket")
REPORTS = Table("reports", rows.UthReportRow, "monthBucket")
USERS = Table("users", inputs.User)
POST_LINKS = Table("post_links", inputs.PostLink)
COMPLETENESS = Table("completeness", inputs.Completeness)
AUDITS = Table("audits", rows.UthAuditStratum)
AUDIT_ITEMS = Table("audit_items", rows.UthAuditItem, "lastYyyymmdd")
RUNS = Table("runs", rows.UthRunCount)
REJECTS = Table("rejects", rows.UthReject)

DAILY = (ELIGIBLE_POSTS, POST_LABELS, ACCOUNT_LABELS, LATE_LABELS, ID_TEXTS, ACTIONS)
MONTHLY = (USER_MONTHS, PEER_RATES, REPORTS)
REPLACED_WHOLE = (RECENT_ACTIONS, CHANGED_USERS, USERS, POST_LINKS, COMPLETENESS)
_OF_DECISIONS = (RECENT_ACTIONS, DECISIONS, CHANGED_USERS, ERASED_POSTS)
ALL = (*DAILY, *_OF_DECISIONS, *MONTHLY, USERS, POST_LINKS, COMPLETENESS, AUDITS, AUDIT_ITEMS, RUNS, REJECTS)
PERSONAL = tuple(table for table in ALL if any(field.name == "userId" for field in fields(table.struct)))
