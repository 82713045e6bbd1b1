"""reportJson: one user's month, as text."""

import json
from typing import Any

from uth_idl.days import Month, iso_seconds
from uth_idl.settings import ReportSettings
from uth_idl.structs import Record
from uth_idl.text import counted
from uth_reporting.catalog import Catalog
from uth_reporting.language import N_
from uth_reporting.peers import Peers
from uth_reporting.percentages import is_above_100
from uth_reporting.report_rows import ReportRows

_COMPACT = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
NOTES = N_(
    "This report lists labels that can limit who sees your posts. "
    "A post counts if it got a label within {window} of being written, "
    "even if the label was lifted later. An account label counts for each day that began with it in force. "
    "The source says who applied a label: a rule (automated), a person (manual) or an AI model (llm). "
    "It is unknown where that was not recorded."
)
ONLY_LABELLED_NOTE = N_("Only your labelled posts are known, so this report cannot say how many posts you wrote.")
UNCOUNTED_NOTE = N_("More of your posts have a label than were counted, so this report cannot say how many you wrote.")


def build_report(
    month: Record, catalog: Catalog, settings: ReportSettings | None = None, peers: Peers | None = None
) -> dict[str, Any]:
    """The report for a `UthUserMonthAggregate`, with its keys in order."""
    coverage, period = month.daysIncluded, Month.from_bucket(month.monthBucket)
    rows = ReportRows(month, catalog, settings or ReportSettings(), peers or Peers())
    post_rows = rows.posts()
    if rows.knows_all_posts and any(is_above_100(int(row["posts"]), rows.total) for row in post_rows):
        rows.knows_all_posts = False
        post_rows = rows.posts()
    report: dict[str, Any] = {
        "notes": NOTES.format(window=counted(coverage.postObservationDays, "day")),
        "period": {"startDate": str(period.first), "endDate": str(period.last), "timezone": "UTC"},
        "generatedAt": iso_seconds(coverage.generatedAtMs),
        "postCount": str(rows.total),
        "postLabels": post_rows,
        "accountLabels": rows.accounts(),
    }
    if not rows.knows_all_posts:
        report["notes"] += " " + (ONLY_LABELLED_NOTE if month.onlyLabelledPosts else UNCOUNTED_NOTE)
        report["onlyLabelledPostsKnown"] = True
    if not report["postLabels"]:
        report["totalPostLabels"] = 0
    if not report["accountLabels"]:
        report["totalAccountLabels"] = 0
    if (late := rows.late()) is not None:
        report["lateLabels"] = late
    return report


def compact_json(value: Any) -> str:
    return _COMPACT.encode(value)


def report_json(month: Record, catalog: Catalog, settings: ReportSettings | None = None) -> str:
    return compact_json(build_report(month, catalog, settings))
