"""With the default of 45 days, a run through 08-14 rechecks the days from 07-01."""

from dataclasses import replace

import pytest

from tests.planning.pipeline import (
    ACCOUNT_LABELS,
    ACTIONS,
    AUGUST,
    COUNTS,
    ELIGIBLE,
    JULY,
    JUNE,
    LATE_LABELS,
    POST_LABELS,
    Pipeline,
    day,
    days,
    days_built,
    months_built,
    ran,
    settings_with,
    steps_of,
)
from uth_idl.errors import Refused
from uth_idl.settings import InputSettings, PostSettings, SparkSettings
from uth_jobs.planning.steps import BuildDays, BuildMonth, Plan

NOTHING = Plan()


def test_a_first_catch_up_must_be_given_its_first_day():
    with pytest.raises(Refused, match="give --from"):
        Pipeline().catch_up("07-31")


def test_a_first_run_builds_its_days_in_one_step_and_then_serves_them():
    pipeline = Pipeline("decisions")
    pipeline.arrive("07-01", "08-07")
    plan = pipeline.catch_up("08-07", since="07-01")
    assert [step.describe() for step in plan.steps] == [
        f"build 2025-07-01 to 2025-08-07 of {', '.join(COUNTS)}, daily_actions, with all earlier actions",
        "build 2025-07 as of 2025-08-07",
        "build 2025-08 as of 2025-08-07",
        "publish 2025-07, 2025-08, users",
        "replay the actions that changed into decisions",
        "publish the standing",
    ]
    assert (plan.warnings, plan.failure) == ([], None)


def test_with_the_same_input_and_no_day_due_there_is_nothing_to_do():
    assert ran("06-20", "08-14", "decisions", "late_labels").catch_up("08-14") == NOTHING


@pytest.mark.parametrize(
    ("before", "night", "months"), [("08-06", "08-07", [JULY, AUGUST]), ("08-07", "08-08", [AUGUST])]
)
def test_a_night_builds_its_day_and_the_months_that_were_not_final(before, night, months):
    pipeline = ran("06-20", before, "decisions")
    pipeline.arrive(night)
    plan = pipeline.catch_up(night)
    assert [(step.days, step.tables) for step in steps_of(plan, BuildDays)] == [(days(night), (*COUNTS, ACTIONS))]
    assert months_built(plan) == plan.published_months == months


def test_a_catch_up_runs_the_missing_the_unfinished_and_the_early_days_however_old():
    pipeline = ran("05-01", "05-10")
    pipeline.arrive("05-11", "08-14")
    pipeline.daily("05-13", "08-14")
    pipeline.cut_short("05-03")
    pipeline.manifest.day_runs["2025-05-10"].is_early = True
    plan = pipeline.catch_up("08-14")
    assert days_built(plan, ELIGIBLE) == [days("05-03"), days("05-10", "05-12")]
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_long_range_is_cut_into_steps_of_the_size_that_is_set():
    pipeline = Pipeline()
    pipeline.settings = replace(pipeline.settings, spark=SparkSettings(days_a_step=4))
    plan = pipeline.run("07-01", "07-10")
    assert days_built(plan, ELIGIBLE) == [days("07-01", "07-04"), days("07-05", "07-08"), days("07-09", "07-10")]


def test_a_mistyped_day_is_warned_of_and_does_not_become_the_first():
    pipeline = ran("07-01", "07-20")
    pipeline.daily("2024-07-21")
    pipeline.arrive("07-21")
    plan = pipeline.catch_up("07-21")
    assert days_built(plan, ELIGIBLE) == [days("07-21")]
    assert "2024-07-21 is far from the other days" in plan.warnings[0]


def test_a_month_with_a_gap_is_not_built_and_the_gap_is_named():
    pipeline = ran("07-01", "07-10")
    pipeline.arrive("07-11", "07-20")
    plan = pipeline.catch_up("07-20", since="07-13")
    assert months_built(plan) == []
    assert plan.warnings == ["2025-07 is not built, since it needs days that have not run: 2025-07-11 to 2025-07-12"]


def test_a_named_day_runs_again_and_its_month_stays_final():
    plan = ran("07-01", "08-14").run("07-20")
    assert [(step.days, step.tables) for step in steps_of(plan, BuildDays)] == [(days("07-20"), COUNTS)]
    assert [(step.month, step.as_of) for step in steps_of(plan, BuildMonth)] == [(JULY, day("08-14"))]


def test_a_named_day_takes_the_later_days_that_its_correction_bears_on_with_it():
    pipeline = ran("05-01", "08-14", "decisions")
    pipeline.correct("posts", "05-20")
    assert pipeline.run("05-20").warnings == []
    assert pipeline.serves == pipeline.clean_run().serves


def test_what_daily_has_built_is_served_by_the_next_catch_up():
    pipeline = ran("07-01", "08-14", "decisions")
    pipeline.correct("label_events", "07-10")
    plan = pipeline.daily("07-10")
    assert plan.steps == steps_of(plan, BuildDays)
    assert steps_of(pipeline.catch_up("08-14"), BuildDays) == []
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_backfill_builds_the_earlier_days_and_their_months_alone():
    pipeline = Pipeline()
    pipeline.arrive("06-20", "08-14")
    pipeline.run("07-15", "08-14")
    plan = pipeline.catch_up("08-14", since="06-20")
    assert (days_built(plan, ELIGIBLE), months_built(plan)) == ([days("06-20", "07-14")], [JUNE, JULY])
    assert pipeline.serves == pipeline.clean_run().serves


@pytest.mark.parametrize(
    ("dataset", "table", "last"),
    [
        ("posts", ELIGIBLE, "08-09"),  # a post can be edited for 30 days
        ("label_events", POST_LABELS, "07-18"),  # the window, and a day for a label that precedes its post
        ("account_label_events", ACCOUNT_LABELS, "08-14"),
    ],
)
@pytest.mark.parametrize("edit", [Pipeline.gain, Pipeline.correct])
def test_late_or_corrected_rows_are_taken_in_by_every_day_that_they_bear_on(edit, dataset, table, last):
    pipeline = ran("06-20", "08-14", "decisions")
    edit(pipeline, dataset, "07-10")
    plan = pipeline.catch_up("08-14")
    built = {one for some in days_built(plan, table) for one in some}
    assert built >= set(days("07-10", last))
    assert (min(built), days_built(plan, ACTIONS), plan.warnings) == (day("07-10"), [days("07-10", "08-14")], [])
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_late_label_leaves_the_other_tables_and_months_alone():
    pipeline = ran("06-20", "08-14")
    pipeline.gain("label_events", "07-10")
    plan = pipeline.catch_up("08-14")
    assert [(step.days, step.tables, step.reason) for step in steps_of(plan, BuildDays)] == [
        (days("07-10", "07-18"), (POST_LABELS,), "label_events has changed")
    ]
    assert plan.published_months == [JULY]


def test_with_text_ids_all_counts_of_a_day_are_built_together():
    pipeline = Pipeline()
    pipeline.settings = replace(pipeline.settings, inputs=InputSettings(text_ids=True))
    pipeline.run("07-01", "07-10")
    pipeline.gain("account_label_events", "07-10")
    assert pipeline.catch_up("07-10").steps[0].tables == (*COUNTS, "daily_id_texts")


def test_the_45th_day_back_is_rechecked():
    pipeline = ran("06-20", "08-14")
    pipeline.gain("posts", "07-01")
    assert pipeline.catch_up("08-14").warnings == []
    assert pipeline.serves == pipeline.clean_run().serves


@pytest.mark.parametrize("dataset", ["posts", "label_events", "account_label_events", "appeal_events"])
def test_rows_for_an_earlier_day_are_warned_of_until_the_given_command_takes_them_in(dataset):
    pipeline = ran("06-20", "08-14", "decisions")
    pipeline.gain(dataset, "06-30")
    for _ in range(2):
        (warning,) = pipeline.catch_up("08-14").warnings
        assert "`uth run --catch-up --from 2025-06-30`" in warning
    assert pipeline.catch_up("08-14", since="06-30").warnings == []
    assert pipeline.serves == pipeline.clean_run().serves


def test_rows_from_before_the_first_day_rebuild_the_history_of_actions():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.gain("label_events", "01-05")
    (step,) = steps_of(pipeline.catch_up("07-10"), BuildDays)
    assert (step.days, step.tables, step.with_history) == (days("07-01", "07-10"), (ACTIONS,), True)


def test_imported_days_are_not_built_from_the_input():
    pipeline = ran("07-01", "07-10")
    for run in pipeline.manifest.day_runs.values():
        run.is_imported = True
    pipeline.gain("posts", "07-05")
    assert pipeline.catch_up("07-10").steps == []


def test_a_day_that_has_vanished_calls_for_no_step():
    pipeline = ran("07-01", "07-20", "decisions")
    pipeline.lose("posts", "07-05")
    assert pipeline.catch_up("07-20").steps == []


def test_days_that_are_built_again_keep_the_rows_that_the_input_has_lost():
    pipeline = ran("07-01", "07-20", "decisions")
    pipeline.lose("label_events", "07-05")
    pipeline.gain("label_events", "07-10")
    counts, actions = steps_of(pipeline.catch_up("07-20"), BuildDays)
    assert counts.keeping == {POST_LABELS: (days("07-10", "07-13"),)}
    assert all(any(one in kept for kept in actions.keeping[ACTIONS]) for one in actions.days)


def test_only_the_named_days_follow_an_input_that_has_lost_rows():
    pipeline = ran("07-01", "07-20", "decisions")
    pipeline.lose("label_events", "07-05")
    pipeline.catch_up("07-20")
    counts, actions = steps_of(pipeline.run("07-05"), BuildDays)
    assert (counts.days, counts.keeping) == (days("07-05", "07-13"), {})
    assert [one for one in actions.days if not any(one in kept for kept in actions.keeping[ACTIONS])] == [day("07-05")]


def test_an_unfinished_day_that_is_built_for_late_rows_gets_all_of_its_tables():
    pipeline = ran("07-01", "08-14")
    pipeline.cut_short("07-10")
    pipeline.gain("label_events", "07-09")
    pipeline.run("08-14")
    assert pipeline.serves == pipeline.clean_run().serves


@pytest.mark.parametrize("section", ["late_labels", "post_ids", "takedowns", "decisions"])
def test_a_section_that_is_turned_on_and_off_holds_for_the_days_that_have_run(section):
    pipeline = ran("07-01", "08-14")
    pipeline.gain("takedown_events", "07-05")
    for sections in ([section], []):
        pipeline.settings = settings_with(*sections)
        plan = pipeline.catch_up("08-14")
        assert (bool(plan.steps), plan.warnings) == (True, [])
        assert pipeline.serves == pipeline.clean_run().serves


def test_a_section_of_the_report_alone_builds_nothing():
    pipeline = ran("07-01", "08-14")
    pipeline.settings = settings_with("removals")
    assert pipeline.catch_up("08-14") == NOTHING


def test_a_new_section_holds_from_the_first_rechecked_day_and_says_how_to_give_it_to_all():
    pipeline = ran("05-01", "08-14")
    pipeline.settings = settings_with("late_labels")
    plan = pipeline.catch_up("08-14")
    assert days_built(plan, LATE_LABELS) == [days("07-01", "08-14")]
    assert plan.warnings == [
        "the new settings hold from 2025-07-01; `uth run --catch-up --from 2025-05-01` gives them to all days"
    ]
    assert pipeline.catch_up("08-14") == NOTHING
    pipeline.catch_up("08-14", since="05-01")
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_new_section_after_a_long_pause_says_that_the_days_before_lack_it():
    pipeline = ran("05-01", "06-10")
    pipeline.settings = settings_with("late_labels")
    pipeline.arrive("06-11", "08-14")
    assert pipeline.catch_up("08-14").warnings == [
        "the new settings hold from 2025-06-11; `uth run --catch-up --from 2025-05-01` gives them to all days"
    ]
    assert pipeline.catch_up("08-14") == NOTHING


def test_a_setting_that_shapes_the_actions_alone_says_that_older_days_lack_it():
    pipeline = ran("05-01", "08-14", "decisions")
    pipeline.settings = replace(pipeline.settings, posts=PostSettings(search_days=120))
    (warning,) = pipeline.catch_up("08-14").warnings
    assert "`uth run --catch-up --from 2025-05-01`" in warning
    assert pipeline.catch_up("08-14") == NOTHING
