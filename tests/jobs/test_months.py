from datetime import date

import pytest
from chispa import assert_df_equality

from tests.plans import frame_of
from uth_idl.days import Month
from uth_jobs.running.months import build_month
from uth_jobs.transforms.user_months import Coverage, latest_post_labels
from uth_jobs.warehouse import tables

COVERAGE = Coverage(Month(2026, 7), as_of=date(2026, 8, 3), warehouse_start=date(2026, 7, 2), window=7)


def label(user, as_of, source, carried, removed=0, day=5, **more):
    days = {"authoredYyyymmdd": 20260700 + day, "asOfYyyymmdd": 20260700 + as_of}
    return {"userId": user, "label": "SPAM", "source": source, "carried": carried, "removed": removed} | days | more


def assert_latest(spark, given, expected):
    found = latest_post_labels(frame_of(spark, tables.POST_LABELS.struct, given), COVERAGE)
    wanted = frame_of(spark, tables.POST_LABELS.struct, expected)
    names = ["userId", "source", "carried", "removed"]
    assert_df_equality(found.select(names), wanted.select(names), ignore_row_order=True, ignore_nullable=True)


def test_a_newer_as_of_replaces_older_unset_rows_and_its_automated_and_manual_rows_both_survive(spark):
    newer = [label(1, 7, "automated", 2), label(1, 7, "manual", 1)]
    assert_latest(spark, [label(1, 6, None, 9), *newer, label(1, 104, "llm", 5)], newer)


def test_rows_that_share_a_cleaned_source_keep_the_greatest_pair_and_are_not_added(spark):
    given = [
        label(1, 7, "other", 3, 1),
        label(1, 7, "unknown", 3, 2),
        label(1, 7, None, 2, 2),
        label(1, 7, " LLM\t", 1),
    ]
    assert_latest(spark, given, [label(1, 7, None, 3, 2), label(1, 7, "llm", 1)])


@pytest.fixture(scope="module")
def month(spark):
    def listed(day):
        ids = list(range(day * 1000 + 300, day * 1000, -1))
        return label(3, 20, None, 300, day=day, postIds=ids, postTimesMs=ids)

    daily = {
        tables.ELIGIBLE_POSTS: [{"userId": 1, "authoredYyyymmdd": 20260700 + d, "count": d} for d in (9, 1, 2, 101)],
        tables.POST_LABELS: [
            *(label(1, 20, "manual", 1), label(1, 20, None, 1, day=9), label(1, 20, None, 2, day=2)),
            *(listed(5), listed(6)),
            *(label(4, 5, None, 1, countryCodes=["DE"]), label(4, 7, None, 1, countryCodes=["DE", "FR"])),
        ],
        tables.ACCOUNT_LABELS: [{"userId": 2, "dayYyyymmdd": 20260700 + d, "label": "A"} for d in (4, 3)],
        tables.LATE_LABELS: [{"userId": 5, "dayYyyymmdd": 20260709, "label": "SPAM", "count": 2}],
    }
    frames = {table: frame_of(spark, table.struct, rows) for table, rows in daily.items()}
    return {row.userId: row for row in build_month(frames, COVERAGE, ["post_ids", "late_labels"]).collect()}


def test_everyone_with_any_row_is_there_and_so_is_the_coverage_row(month):
    assert sorted(month) == [-1, 1, 2, 3, 4, 5]
    assert [month[-1][name] for name in ("eligiblePostAgg", "postLabelAgg", "accountLabelAgg")] == [[], [], []]


def test_coverage_follows_the_warehouses_first_day_and_the_as_of(month):
    last_ms = 1_785_801_599_999
    assert tuple(month[-1].daysIncluded) == (last_ms, 20260702, 20260731, last_ms, 7, 20260727)


def test_lists_hold_the_covered_days_in_order_and_unset_comes_first(month):
    assert [tuple(day) for day in month[1].eligiblePostAgg] == [(2, 2), (9, 9)]
    assert [(row.source, [d.dayOfMonth for d in row.days]) for row in month[1].postLabelAgg] == [
        (None, [2, 9]),
        ("manual", [5]),
    ]
    assert month[2].accountLabelAgg[0].activeDays == [3, 4]


def test_ids_stay_bounded_and_newest_first_across_days(month):
    assert month[3].postLabelAgg[0].postIds == [*range(6300, 6000, -1), *range(5300, 5100, -1)]


def test_a_takedown_whose_countries_grew_stays_one_row(month):
    assert [row.countryCodes for row in month[4].postLabelAgg] == [["DE", "FR"]]
