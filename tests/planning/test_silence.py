from dataclasses import replace

import pytest

from tests.planning.pipeline import AUGUST, DAILY_FEEDS, JULY, JUNE, Pipeline, day, ran, steps_of
from uth_idl.caveats import Caveat
from uth_idl.days import start_ms
from uth_idl.settings import DatasetSettings
from uth_idl.settings.days_by_feed import DaysByFeed, QuietDays
from uth_jobs.commands.status import status, status_lines
from uth_jobs.planning import caveats, silence
from uth_jobs.planning.manifest import Build, Recent
from uth_jobs.planning.request import Request
from uth_jobs.planning.steps import PublishStanding
from uth_jobs.tables.daily import RECIPES


def silent(pipeline):
    return silence.of_decisions(pipeline.manifest, pipeline.settings).silent_since


def doubts_the_standing(pipeline):
    return Caveat.OUTAGE in caveats.of_standing(pipeline.manifest, pipeline.settings, RECIPES)


def doubted_months(pipeline):
    manifest = pipeline.manifest
    return [
        one for one in manifest.built_months() if Caveat.OUTAGE in caveats.of_month(manifest, one, pipeline.settings)
    ]


def set_inputs(pipeline, **inputs):
    pipeline.settings = replace(pipeline.settings, inputs=replace(pipeline.settings.inputs, **inputs))


def with_an_outage(feed, first="07-02", last="07-03"):
    """From June into August."""
    pipeline = Pipeline("decisions")
    pipeline.arrive("06-20", "08-10")
    for one in (first, last):
        pipeline.lose(feed, one)
    return pipeline, pipeline.catch_up("08-10", since="06-20")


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
    assert silence.of_days_run(pipeline.manifest, pipeline.settings).silent_since == {"label_events": day("07-04")}


@pytest.mark.parametrize(
    ("feed", "months"),
    [("posts", [JULY]), ("label_events", [JUNE, JULY]), ("account_label_events", [JULY, AUGUST])],
)
def test_an_outage_is_a_doubt_on_the_standing_and_on_the_months_that_it_bears_on_until_it_is_filled_in(feed, months):
    pipeline, plan = with_an_outage(feed)
    (warning,) = plan.warnings
    assert warning.startswith(f"{feed} usually has rows, and has few or none for 2025-07-02 to 2025-07-03")
    assert (silent(pipeline), doubts_the_standing(pipeline), doubted_months(pipeline)) == ({}, True, months)
    assert f"outage      {feed} on 2025-07-02 to 2025-07-03" in status_lines(status(pipeline.manifest, []))
    pipeline.arrive("07-02", "07-03", feeds=[feed])
    assert pipeline.catch_up("08-10").warnings == []
    assert (doubts_the_standing(pipeline), doubted_months(pipeline)) == (False, [])


def test_running_the_days_of_an_outage_by_name_does_not_clear_it():
    pipeline, _ = with_an_outage("label_events")
    pipeline.run("07-01", "07-04")
    assert doubts_the_standing(pipeline)


def test_days_that_are_listed_as_quiet_are_published_anew_with_no_doubt():
    pipeline, _ = with_an_outage("label_events")
    set_inputs(pipeline, quiet_days=QuietDays(posts=("2025-07-02 to 2025-07-03",), label_events=("2025-07-02",)))
    assert (
        "label_events usually has rows, and has few or none for 2025-07-03," in pipeline.catch_up("08-10").warnings[0]
    )
    set_inputs(pipeline, quiet_days=QuietDays(label_events=("2025-07-02 to 2025-07-03",)))
    plan = pipeline.catch_up("08-10")
    assert (plan.warnings, list(plan.published_months), len(steps_of(plan, PublishStanding))) == ([], [JUNE, JULY], 1)
    assert (doubts_the_standing(pipeline), pipeline.catch_up("08-10").steps) == (False, [])


def test_days_that_are_listed_as_missing_are_a_doubt_whatever_their_rows_and_need_no_warning():
    pipeline, _ = with_an_outage("posts")
    set_inputs(pipeline, missing_days=DaysByFeed(posts=("2025-07-02 to 2025-07-03", "2025-08-05")))
    plan = pipeline.catch_up("08-10")
    assert (plan.warnings, list(plan.published_months)) == ([], [AUGUST])
    assert (doubts_the_standing(pipeline), doubted_months(pipeline)) == (True, [JULY, AUGUST])


def test_a_month_that_becomes_final_while_a_feed_is_silent_is_in_doubt():
    pipeline = ran("07-01", "07-25")
    pipeline.arrive("07-26", "08-07", feeds=["posts", "account_label_events"])
    pipeline.catch_up("08-07")
    assert pipeline.manifest.is_final(JULY) and JULY in doubted_months(pipeline)


def test_takedowns_are_watched_for_as_long_as_their_section_is_on():
    pipeline = Pipeline("decisions", "takedowns")
    pipeline.arrive("07-01", "07-10", feeds=["takedown_events"])
    pipeline.arrive("07-01", "07-12")
    pipeline.catch_up("07-11", since="07-01")
    assert silent(pipeline) == {"takedown_events": day("07-11")}
    pipeline.settings = Pipeline("decisions").settings
    pipeline.catch_up("07-12")
    assert silent(pipeline) == {}


def test_posts_at_which_a_refresh_does_not_look_are_not_silent_before_the_nightly_run():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.arrive("07-11", feeds=["label_events", "account_label_events"])
    pipeline.plan(Request(None, day("07-12")))
    pipeline.manifest.recent = Recent(Build(), "2025-07-11", until_ms=start_ms(day("07-12")) + 60_000)
    assert silent(pipeline) == {"posts": day("07-11")}
    set_inputs(pipeline, posts=DatasetSettings(table="posts"), url="postgresql://127.0.0.1/forum")
    assert silent(pipeline) == {}


def test_an_outage_is_seen_in_the_folders_just_before_the_first_day_and_in_those_that_a_backfill_adds():
    pipeline = Pipeline("decisions")
    pipeline.arrive("05-01", "08-01")
    for one in ("05-20", "07-25"):
        pipeline.lose("account_label_events", one)
    assert "few or none for 2025-07-25," in pipeline.catch_up("08-01", since="08-01").warnings[0]
    assert "few or none for 2025-05-20, 2025-07-25," in pipeline.catch_up("08-01", since="05-10").warnings[0]
    assert pipeline.catch_up("08-01").steps == []


def test_old_folders_that_are_deleted_unread_give_a_rare_feed_no_habit():
    pipeline = Pipeline("decisions")
    pipeline.arrive("06-01", "07-03", feeds=["account_label_events"])  # their files may all be empty
    pipeline.arrive("08-01", "08-02", feeds=["posts", "label_events"])
    pipeline.catch_up("08-01", since="08-01")
    pipeline.input["account_label_events"].clear()
    pipeline.catch_up("08-02")
    assert silent(pipeline) == {}
