"""Which users a comparison finds changed, and which it never renders."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.stored import JULY, month_record, month_values, publish, publish_users, user_values
from tests.world import at
from uth_idl.settings import ReportSettings
from uth_reporting.changes import Comparison, Staged
from uth_reporting.serving import Reporter
from uth_reporting.store import USERS, Slot
from uth_reporting.store.sqlite import SqliteStore


class CountingReporter(Reporter):
    answers = 0

    def answer(self, *arguments):
        self.answers += 1
        return super().answer(*arguments)


def compare(folder, posts=40, user=None, first_day=20260701, keys=None):
    """A later build of a month with one user. Gives the reports added, lost, changed and rendered."""
    reports, users = keys or (Slot.reports(JULY), Slot.users())
    rebuilt, reporter = {-1: month_record(0), 1: month_record(posts)}, CountingReporter(ReportSettings())
    for record in rebuilt.values():
        record.daysIncluded.generatedAtMs += 60_000
        record.daysIncluded.firstCoveredDay = first_day
    with SqliteStore(folder / "s.sqlite", create=True) as store:
        publish(store, {1: month_record(40)})
        publish_users(store, {1: {"followers": 5}})
        with store.staging([reports, users]) as versions:
            store.load(versions[reports], month_values(rebuilt))
            store.load(versions[users], user_values({1: {"followers": 5} | (user or {})}))
            comparison = Comparison(store, versions, reporter, datetime(2026, 8, 15, tzinfo=UTC))
            change = comparison.month(JULY, Staged(True, 1, Counter()))
    return change.added, change.lost, change.changed, reporter.answers


@pytest.mark.parametrize(
    ("difference", "found"),
    [
        ({}, (0, 0, 0, 0)),
        ({"user": {"followers": 2**40, "suspended": False}}, (0, 0, 0, 0)),
        ({"posts": 41}, (0, 0, 1, 2)),
        ({"posts": 41, "keys": (JULY.bucket, USERS)}, (0, 0, 1, 2)),
        ({"user": {"suspended": True}}, (0, 1, 0, 2)),
        ({"user": {"createdAtMsec": at(0)}}, (0, 1, 0, 2)),
        ({"first_day": 20260702}, (0, 0, 0, 2)),
    ],
)
def test_only_reports_that_may_differ_are_rendered(tmp_path, difference, found):
    assert compare(tmp_path, **difference) == found
