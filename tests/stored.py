"""Stored months and serving stores, made without Spark."""

import json
from importlib import resources

import jsonschema

from tests.world import at
from uth_idl import codec
from uth_idl.days import Month, end_ms, to_yyyymmdd
from uth_idl.settings import ReportSettings
from uth_idl.structs import from_dict, inputs, rows
from uth_reporting.catalog import load_catalog
from uth_reporting.report import build_report
from uth_reporting.store import Slot

JUNE, JULY = Month(2026, 6), Month(2026, 7)
SCHEMA = jsonschema.Draft202012Validator(
    json.loads((resources.files("uth_reporting") / "report.schema.json").read_text())
)
CATALOG = load_catalog()


def label(name, source, days, **more):
    """`days` maps a day of the month to carried, or to (carried, removed)."""
    pairs = {day: counts if isinstance(counts, tuple) else (counts, 0) for day, counts in days.items()}
    listed = [{"dayOfMonth": day, "carried": carried, "removed": removed} for day, (carried, removed) in pairs.items()]
    return {"label": name, "source": source, "days": listed} | more


def month_record(posts=40, labels=(), accounts=(), month=JULY, final=True, **more):
    last = to_yyyymmdd(month.last)
    coverage = {
        "firstCoveredDay": to_yyyymmdd(month.first),
        "completeThroughDay": last,
        "finalThroughDay": last - (not final),
        "generatedAtMs": end_ms(month.last) + 9 * 86_400_000 - 1,
        "postObservationDays": 7,
    }
    lists = {
        "eligiblePostAgg": [{"dayOfMonth": 1, "count": posts}] * bool(posts),
        "postLabelAgg": labels,
        "accountLabelAgg": accounts,
    }
    return from_dict(rows.UthUserMonthAggregate, {"monthBucket": month.bucket, "daysIncluded": coverage} | lists | more)


def report_of(record, catalog=CATALOG, peers=None, **settings):
    """Every report that a test makes is held against the schema."""
    report = build_report(record, catalog, ReportSettings(**settings), peers)
    SCHEMA.validate(report)
    return report


def month_values(records, month=JULY, **coverage):
    return [
        (user, codec.encode(record))
        for user, record in {-1: month_record(0, month=month, **coverage), **records}.items()
    ]


def publish_values(store, slot, values):
    with store.publishing([slot]) as versions:
        store.load(versions[slot], values)


def publish(store, records, month=JULY, **coverage):
    publish_values(store, Slot.reports(month), month_values(records, month, **coverage))


def user_values(users):
    old = {"createdAtMsec": at(-1000)}
    return [(user, codec.encode(from_dict(inputs.User, old | {"userId": user} | more))) for user, more in users.items()]


def publish_users(store, users):
    publish_values(store, Slot.users(), user_values(users))
