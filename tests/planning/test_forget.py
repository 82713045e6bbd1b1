from datetime import date

import pytest

from tests.planning.pipeline import AUGUST, JULY, JUNE, day, days, ran, steps_of
from uth_idl.days import BEGINNING, Days
from uth_jobs.planning.steps import DropMonths, ForgetDays, Replay, WithdrawStanding

FIRST_DAYS, MIDDLE_DAY, LAST_DAYS = ("06-20", "06-22"), ("07-07", "07-07"), ("08-08", "08-14")


@pytest.mark.parametrize(
    ("forgotten", "months", "actions"),
    [
        (FIRST_DAYS, (JUNE,), Days(BEGINNING, day("06-22"))),
        (MIDDLE_DAY, (JUNE, JULY), days("07-07")),
        (LAST_DAYS, (AUGUST,), Days(day("08-08"), date.max)),
        (("06-20", "08-14"), (JUNE, JULY, AUGUST), Days(BEGINNING, date.max)),
    ],
)
def test_what_was_built_from_the_days_goes_out_of_service_before_they_are_deleted(forgotten, months, actions):
    plan = ran("06-20", "08-14", "decisions").forget(*forgotten)
    assert plan.steps == [DropMonths(months), WithdrawStanding(), ForgetDays(days(*forgotten), actions), Replay()]
    assert "the standing is out of service" in plan.warnings[0]


def test_without_decisions_there_is_no_standing_to_withdraw():
    plan = ran("06-20", "08-14").forget("08-14")
    assert (plan.steps, plan.warnings) == ([DropMonths((AUGUST,)), ForgetDays(days("08-14"), None)], [])


@pytest.mark.parametrize("mistyped", ["2024-07-11", "2025-09-11"])
def test_forgetting_a_mistyped_day_leaves_all_that_is_served(mistyped):
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.daily(mistyped)
    assert pipeline.forget(mistyped).steps == [ForgetDays(days(mistyped), None)]
    assert pipeline.catch_up("07-10").steps == []


def test_the_actions_of_a_gap_go_with_the_days_after_it():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.daily("07-20", "07-21")
    (step,) = steps_of(pipeline.forget("07-20", "07-21"), ForgetDays)
    assert step.actions == Days(day("07-11"), date.max)


@pytest.mark.parametrize(("forgotten", "first"), [(FIRST_DAYS, "06-23"), (MIDDLE_DAY, "06-20"), (LAST_DAYS, "06-20")])
def test_a_catch_up_brings_back_all_but_the_first_days(forgotten, first):
    pipeline = ran("06-20", "08-14", "decisions")
    pipeline.forget(*forgotten)
    assert pipeline.catch_up("08-14").warnings == []
    assert pipeline.manifest.span == days(first, "08-14")
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_later_snapshot_still_reaches_the_standing_once_the_last_days_are_forgotten():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.forget("07-10")
    pipeline.gain("account_label_snapshot", "07-10")
    pipeline.catch_up("07-09")
    assert pipeline.serves == pipeline.clean_run().serves


def test_actions_that_retention_has_deleted_are_not_forgotten():
    pipeline = ran("06-20", "08-14", "decisions", daily_days=30)
    pipeline.maintain()
    (step,) = steps_of(pipeline.forget("06-20", "07-02"), ForgetDays)
    assert step.actions == days("07-01", "07-02")
