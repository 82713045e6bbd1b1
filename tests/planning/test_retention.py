import pytest

from tests.planning.pipeline import JULY, JUNE, MAY, day, days, months_built, ran, steps_of
from uth_idl.errors import Refused
from uth_jobs.planning.steps import Compact, DropMonths, ExpireDays, KeepOldFiles, Plan, PublishStanding, Replay


def deleted_through(pipeline):
    return [step.through for step in steps_of(pipeline.maintain(), ExpireDays)]


def without_june(*sections, **settings):
    pipeline = ran("06-01", "08-10", *sections, daily_days=30, **settings)
    assert deleted_through(pipeline) == [day("06-30")]
    return pipeline


def test_by_default_maintain_deletes_no_rows():
    assert ran("05-20", "08-14").maintain() == Plan([KeepOldFiles(), Compact()])


@pytest.mark.parametrize(("daily_days", "through"), [(1, ["07-31"]), (45, ["06-30"]), (46, ["05-31"]), (76, [])])
def test_daily_rows_go_a_whole_month_at_a_time(daily_days, through):
    assert deleted_through(ran("05-20", "08-14", daily_days=daily_days)) == list(map(day, through))


def test_the_rows_of_a_month_that_is_not_final_stay():
    assert deleted_through(ran("06-20", "08-06", daily_days=1)) == [day("06-30")]


def test_the_rows_of_a_month_that_must_be_built_again_stay_with_all_later_ones():
    pipeline = ran("05-20", "08-14", daily_days=1)
    pipeline.daily("06-15")
    assert deleted_through(pipeline) == [day("05-31")]


def test_a_mistyped_day_ages_nothing():
    pipeline = ran("06-20", "07-10", daily_days=30)
    pipeline.daily("12-01")
    assert deleted_through(pipeline) == []


def test_actions_are_replayed_before_they_are_deleted():
    pipeline = ran("06-20", "08-10", "decisions", daily_days=30)
    pipeline.daily("08-11")
    assert pipeline.maintain().steps == [KeepOldFiles(), Replay(), ExpireDays(day("06-30")), Compact()]


@pytest.mark.parametrize("dataset", ["label_events", "appeal_events"])
def test_maintain_warns_of_late_rows_that_it_puts_out_of_reach(dataset):
    pipeline = ran("05-01", "08-14", "decisions", daily_days=60)
    pipeline.gain(dataset, "05-31")
    assert pipeline.catch_up("08-14").warnings
    (warning,) = pipeline.maintain().warnings
    assert "the input of 2025-05-31 has changed" in warning
    assert pipeline.maintain().warnings == []


def test_the_newest_final_months_are_kept_and_the_others_do_not_come_back():
    pipeline = ran("05-20", "08-14", months=1)
    assert steps_of(pipeline.maintain(), DropMonths) == [DropMonths((MAY, JUNE))]
    assert pipeline.catch_up("08-14") == Plan()
    pipeline.gain("label_events", "07-02")
    assert months_built(pipeline.catch_up("08-14")) == [JULY]


def test_a_month_that_waits_to_be_deleted_takes_in_late_rows_while_it_is_served():
    pipeline = ran("06-20", "08-10", months=1)
    pipeline.gain("label_events", "06-28")
    assert pipeline.catch_up("08-10").published_months == [JUNE, JULY]


def test_deleted_days_do_not_run_again():
    pipeline = without_june("decisions")
    (step,) = pipeline.catch_up("08-10").steps
    assert isinstance(step, PublishStanding) and "retention has deleted decisions" in step.reason
    assert pipeline.catch_up("08-10") == Plan()


def test_late_rows_that_bear_on_no_deleted_day_are_taken_in():
    pipeline = without_june("decisions")
    pipeline.gain("label_events", "07-08")
    assert pipeline.catch_up("08-10").failure is None
    assert pipeline.serves == pipeline.clean_run().serves


@pytest.mark.parametrize(
    ("dataset", "on"),
    [("label_events", "06-29"), ("appeal_events", "06-29"), ("label_events", "07-07")],  # the last is in June's window
)
def test_a_catch_up_that_retention_keeps_from_the_right_result_does_what_it_can_and_fails(dataset, on):
    pipeline = without_june("decisions")
    pipeline.gain(dataset, on)
    for night in ("08-11", "08-12"):
        pipeline.arrive(night)
        assert "retention has deleted" in pipeline.catch_up(night).failure
        assert pipeline.manifest.has_run(day(night))


def test_the_advice_of_that_failure_ends_it():
    pipeline = without_june(recheck_days=29)
    pipeline.gain("label_events", "06-29")
    plan = pipeline.catch_up("08-10")
    assert plan.failure is None
    assert any("retention has deleted" in warning for warning in plan.warnings)


def test_running_a_corrected_day_by_name_is_refused_where_retention_prevents_a_clean_result():
    pipeline = without_june()
    pipeline.correct("posts", "06-15")
    with pytest.raises(Refused, match=r"retention has deleted.*Nothing was written"):
        pipeline.run("06-15")


def test_a_deleted_month_can_be_run_again_whole_but_its_decisions_cannot():
    counts, decisions = without_june(), without_june("decisions")
    for pipeline in (counts, decisions):
        pipeline.correct("posts", "06-15")
    assert counts.run("06-01", "06-30").failure is None
    assert counts.manifest.span == days("06-01", "08-10")
    assert counts.serves == counts.clean_run().serves
    with pytest.raises(Refused, match="retention has deleted"):
        decisions.run("06-01", "06-30")


def test_running_a_day_that_a_deleted_month_needs_says_that_the_month_stays():
    plan = without_june().run("07-03")
    assert months_built(plan) == [JULY]
    assert plan.warnings == ["2025-06 stays as it is, since retention has deleted daily rows of it"]
