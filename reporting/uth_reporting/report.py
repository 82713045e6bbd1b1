"""reportJson: one user's month, as text."""

import json
from typing import Any

from uth_idl.days import Days, Month, from_yyyymmdd, iso_seconds
from uth_idl.structs import Record
from uth_reporting import merging
from uth_reporting.catalog import Catalog, Entry


def percentage(part: int, whole: int) -> str:
    """Cut, not rounded, to two decimals."""
    if not whole:
        return "0%"
    hundredths = part * 10_000 // whole
    return f"{hundredths // 100}.{hundredths % 100:02}%"


def _notes(window: int) -> str:
    return (
        "This report lists labels that can limit who sees your posts. "
        f"A post counts if it got a label within {window} day{'s' * (window != 1)} of being written, "
        "even if the label was lifted later. An account label counts for each day that began with it in force. "
        "The source says who applied a label: a rule (automated), a person (manual) or an AI model (llm). "
        "It is unknown where that was not recorded."
    )


def _heading(name: str, entry: Entry) -> dict[str, Any]:
    return {"label": name, "about": entry.about, "effect": entry.effect}


def build_report(month: Record, catalog: Catalog) -> dict[str, Any]:
    """The report for a `UthUserMonthAggregate`, with its keys in order."""
    coverage, period = month.daysIncluded, Month.from_bucket(month.monthBucket)
    covered = len(Days(from_yyyymmdd(coverage.firstCoveredDay), from_yyyymmdd(coverage.completeThroughDay)))
    total = merging.post_count(month)
    post_rows = [
        _heading(name, catalog.posts.entries[name])
        | {
            "source": source,
            "posts": str(tally.posts),
            "totalPostsInMonth": str(total),
            "percentageOfPosts": percentage(tally.posts, total),
        }
        for (name, source), tally in merging.by_label_and_source(month.postLabelAgg or (), catalog.posts).items()
    ]
    account_rows = [
        _heading(name, catalog.accounts.entries[name])
        | {"days": str(len(days)), "daysInPeriod": covered, "percentageOfDays": percentage(len(days), covered)}
        for name, days in merging.active_days(month.accountLabelAgg or (), catalog.accounts).items()
    ]
    report: dict[str, Any] = {
        "notes": _notes(coverage.postObservationDays),
        "period": {"startDate": str(period.first), "endDate": str(period.last), "timezone": "UTC"},
        "generatedAt": iso_seconds(coverage.generatedAtMs),
        "postCount": str(total),
        "postLabels": post_rows,
        "accountLabels": account_rows,
    }
    if not post_rows:
        report["totalPostLabels"] = 0
    if not account_rows:
        report["totalAccountLabels"] = 0
    return report


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def report_json(month: Record, catalog: Catalog) -> str:
    return compact_json(build_report(month, catalog))
