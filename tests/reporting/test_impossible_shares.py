"""No report has a share above 100%."""

import json
from datetime import UTC, datetime

import pytest

from tests.command import uth
from tests.stored import JULY, label, month_record, report_of
from uth_idl import codec
from uth_idl.cohorts import ALL, PERCENTILES, POST
from uth_idl.sections import Section
from uth_idl.settings import ReportSettings
from uth_idl.structs import from_dict, rows
from uth_reporting.peers import Peers, index_rates
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings, StoredMonth

THREE = [label("SPAM", "manual", {1: 3})]
TWO_AND_TWO = [label("SPAM", "manual", {1: 2}), label("SPAM", "llm", {1: 2})]


def peers(**figures):
    cohort = {"kind": POST, "label": "SPAM", "followers": ALL, "posts": ALL, "accounts": 100, "mean": 0}
    rates = cohort | {f"p{percent}": 0 for percent in PERCENTILES} | figures
    return Peers(index_rates([from_dict(rows.UthPeerRates, rates)]))


def shown(report, folder):
    (folder / "r.json").write_text(json.dumps(report))
    return " ".join(uth("view", folder / "r.json").out.split())


@pytest.mark.parametrize("layout", ["by-source", "by-label"])
def test_with_more_labelled_posts_than_posts_every_label_is_shown_and_no_share(layout, tmp_path):
    record = month_record(1, [*THREE, label("BOUNCE", "llm", {1: 1})])
    report = report_of(record, peers=peers(), layout=layout, sections=frozenset(Section))
    assert [(row["label"], row["posts"]) for row in report["postLabels"]] == [("BOUNCE", "1"), ("SPAM", "3")]
    assert (report["postCount"], report["onlyLabelledPostsKnown"]) == ("1", True)
    assert "More of your posts have a label than were counted" in report["notes"]
    assert "%" not in str(report) and "totalPostsInMonth" not in str(report)
    assert "(SPAM): 3 posts " in shown(report, tmp_path)


@pytest.mark.parametrize(("posts", "share"), [(3, "100.00%"), (0, "0%")])
def test_a_share_of_all_posts_or_of_none_stays(posts, share):
    report = report_of(month_record(posts, THREE))
    assert report["postLabels"][0]["percentageOfPosts"] == share and "onlyLabelledPostsKnown" not in report


def test_sources_that_add_up_to_too_many_give_no_total_share_and_no_rate():
    record, on = month_record(3, TWO_AND_TWO), {"peers": peers(), "sections": frozenset({Section.PEERS})}
    by_source = report_of(record, **on)["postLabels"]
    assert [(row["percentageOfPosts"], "peers" in row) for row in by_source] == [("66.66%", False)] * 2
    assert "%" not in str(report_of(record, layout="by-label", **on))


@pytest.mark.parametrize(("p99", "is_compared"), [(10_000, True), (10_001, False)])
def test_a_cohort_with_a_figure_above_100_is_not_shown(p99, is_compared):
    report = report_of(month_record(40, THREE), peers=peers(p99=p99), sections=frozenset({Section.PEERS}))
    assert ("peers" in report["postLabels"][0]) == is_compared


def test_more_days_than_are_covered_have_no_share(tmp_path):
    record = month_record(accounts=[{"label": "ReadOnly", "activeDays": [29, 30, 31]}])
    record.daysIncluded.firstCoveredDay = 20260730
    report = report_of(record)
    assert report["accountLabels"][0]["days"] == "3" and "%" not in str(report)
    assert "(ReadOnly): 3 days " in shown(report, tmp_path)


def test_a_file_with_a_share_above_100_is_shown_without_it(tmp_path):
    report = report_of(month_record(3, THREE))
    report["postLabels"][0] |= {"totalPostsInMonth": "1", "percentageOfPosts": "300.00%"}
    assert "(SPAM): 3 posts " in shown(report, tmp_path)


@pytest.mark.parametrize(("min_posts", "is_served"), [(1, True), (2, False)])
def test_the_posts_that_were_counted_are_still_checked(min_posts, is_served):
    holdings = Holdings({JULY: StoredMonth(codec.encode(month_record(0)), codec.encode(month_record(1, THREE)))})
    reporter = Reporter(ReportSettings(min_posts=min_posts, min_account_age_days=0))
    answer = reporter.answer(holdings, datetime.now(UTC), JULY)
    assert answer.checks == {f"{min_posts} or more posts in the prior month": is_served}
    assert (answer.report is not None) == is_served
