import pytest

from tests.planning.pipeline import DAILY_FEEDS, Pipeline, day, days, ran, steps_of
from uth_jobs.planning.silence import silent_feeds, silent_since
from uth_jobs.planning.steps import PublishStanding


@pytest.mark.parametrize(
    ("rows", "since"),
    [
        ("xxxxx", None),
        ("xxxx.", "07-05"),
        ("xxx....", "07-04"),
        ("xxx...x", None),
        (".....", None),
        ("xx...", None),  # too new to have a habit
        ("x.x......", None),
        ("x..x..x.......", None),  # usually has no rows
        ("xxx.xxx.xx.", None),  # one empty day is usual for it
        ("xxx.xxx.xx..", "07-11"),
    ],
)
def test_a_feed_is_silent_if_it_usually_has_rows_and_lately_has_none(rows, since):
    span = days("07-01", f"07-{len(rows):02}")
    by_day = {one: int(mark == "x") for one, mark in zip(span, rows, strict=True)}
    assert silent_since(by_day, span.last) == (since and day(since))


def test_a_row_dated_in_the_future_does_not_end_a_silence():
    by_day = dict.fromkeys([*days("07-01", "07-10"), day("12-01")], 5)
    assert silent_since(by_day, day("07-11")) == day("07-11")


@pytest.mark.parametrize("stalled", DAILY_FEEDS)
def test_a_stalled_feed_is_warned_of_until_it_is_filled_in(stalled):
    pipeline = ran("07-01", "07-10", "decisions")
    for night in ("07-11", "07-12"):
        pipeline.arrive(night, feeds=set(DAILY_FEEDS) - {stalled})
        (warning,) = pipeline.catch_up(night).warnings
        assert warning.startswith(f"{stalled} usually has rows, and has had none since 2025-07-11")
    pipeline.arrive("07-11", "07-12", feeds=[stalled])
    plan = pipeline.catch_up("07-12")
    assert (plan.warnings, len(steps_of(plan, PublishStanding))) == ([], 1)
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_feed_that_is_deleted_whole_is_silent():
    pipeline = ran("07-01", "07-10", "decisions")
    del pipeline.input["account_label_events"]
    pipeline.arrive("07-11", feeds=["posts", "label_events"])
    (warning,) = pipeline.catch_up("07-11").warnings
    assert warning.startswith("account_label_events usually has rows, and has had none since 2025-07-11")


def test_a_feed_that_holds_only_its_newest_day_can_stall_too():
    pipeline = Pipeline()
    for night in ("07-01", "07-02", "07-03"):
        pipeline.input["label_events"].clear()
        pipeline.arrive(night)
        assert pipeline.catch_up(night, since="07-01").warnings == []
    pipeline.arrive("07-04", feeds=["posts", "account_label_events"])
    pipeline.catch_up("07-04")
    assert silent_feeds(pipeline.manifest, day("07-04")) == {"label_events": day("07-04")}
