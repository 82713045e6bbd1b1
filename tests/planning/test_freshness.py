from dataclasses import replace

import pytest

from tests.planning.pipeline import AUGUST, JULY, JUNE, day, ran
from uth_jobs.planning.feeds import UNDATED, Feed
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Build, Manifest, State
from uth_jobs.planning.request import Request

NEEDS = {"posts": 3}
BUILD = Build(serial=5, shape="three days")


def freshness_of(**feeds):
    return Freshness(Manifest(7, feeds=feeds, needs={BUILD.shape: NEEDS}))


@pytest.mark.parametrize(
    ("on", "bears"),
    [("2025-07-06", False), ("2025-07-07", True), ("2025-07-10", True), ("2025-07-11", False), (UNDATED, True)],
)
def test_a_change_or_a_loss_bears_on_the_days_that_look_back_to_it(on, bears):
    assert freshness_of(posts=Feed(changed={on: 6})).changed_datasets(BUILD, day("07-10")) == ["posts"] * bears
    assert freshness_of(posts=Feed(lost={on: 6})).may_have_lost_rows(BUILD, NEEDS, day("07-10")) == bears


def test_a_change_from_before_the_build_or_in_another_dataset_is_none():
    freshness = freshness_of(posts=Feed(changed={"2025-07-10": 4}), users=Feed(changed={UNDATED: 6}))
    assert freshness.changed_datasets(BUILD, day("07-10")) == []


def test_changes_can_be_asked_for_since_a_later_serial():
    freshness = freshness_of(posts=Feed(changed={"2025-07-10": 7}))
    assert [freshness.changed_datasets(BUILD, day("07-10"), since=since) for since in (6, 7)] == [["posts"], []]


def test_an_interval_of_unknown_input_may_hold_lost_rows():
    assert freshness_of().may_have_lost_rows(Build(), NEEDS, day("07-10"))


@pytest.mark.parametrize(
    ("dataset", "on", "shown"), [("appeal_events", "03-01", "07-01"), ("account_label_snapshot", "08-01", "07-10")]
)
def test_stale_actions_from_before_or_after_all_days_are_shown_on_the_nearest(dataset, on, shown):
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.gain(dataset, on)
    pipeline.survey(Request(None, day("07-10")))
    freshness = Freshness(pipeline.manifest)
    assert freshness.stale_among(freshness.action_intervals(), State.WHOLE) == [day(shown)]


@pytest.mark.parametrize(("on", "stale"), [("06-30", [JUNE]), ("07-07", [JUNE, JULY]), ("07-08", [JULY])])
def test_a_month_is_stale_once_one_of_its_days_or_of_its_window_is_built_again(on, stale):
    pipeline = ran("06-20", "08-02")
    pipeline.daily(on)
    assert list(filter(Freshness(pipeline.manifest).is_month_stale, [JUNE, JULY, AUGUST])) == stale


def test_a_month_is_stale_once_it_covers_earlier_days():
    pipeline = ran("07-20", "07-31")
    pipeline.daily("07-19")
    assert Freshness(pipeline.manifest).is_month_stale(JULY)


def test_a_month_whose_build_was_cut_short_is_stale():
    manifest = ran("07-20", "07-31").manifest
    manifest.month_builds["2025-07"] = replace(manifest.month_builds["2025-07"], state=State.UNFINISHED)
    assert Freshness(manifest).is_month_stale(JULY)


def test_lost_days_are_shown_until_they_run_by_name():
    pipeline = ran("07-01", "07-20")
    pipeline.lose("posts", "07-05")
    pipeline.lose("label_events", "07-09", rows=3)
    pipeline.catch_up("07-20")
    assert Freshness(pipeline.manifest).lost_days() == [day("07-05"), day("07-09")]
    pipeline.run("07-05")
    assert Freshness(pipeline.manifest).lost_days() == [day("07-09")]


def test_a_day_that_retention_has_deleted_is_not_shown_as_lost():
    pipeline = ran("06-20", "08-10", daily_days=30)
    pipeline.maintain()
    pipeline.lose("posts", "06-25")
    pipeline.catch_up("08-10")
    assert Freshness(pipeline.manifest).lost_days() == []
