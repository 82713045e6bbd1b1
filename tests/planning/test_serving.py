from dataclasses import replace

import pytest

from tests.planning.pipeline import (
    ACTIONS,
    AUGUST,
    JULY,
    JUNE,
    MAY,
    Pipeline,
    Store,
    days,
    days_built,
    ran,
    settings_with,
    steps_of,
)
from uth_idl.errors import Refused
from uth_idl.settings import PublishSettings
from uth_jobs.planning.planner import plan_publish
from uth_jobs.planning.steps import BuildDays, Plan, Publish, PublishStanding, Replay, WithdrawStanding
from uth_jobs.tables.daily import RECIPES


def kinds(plan):
    return [type(step) for step in plan.steps]


def test_a_lost_store_is_filled_again_with_nothing_built():
    pipeline = ran("05-20", "08-14", "decisions")
    before, pipeline.store = pipeline.serves, Store("new")
    assert kinds(pipeline.catch_up("08-14")) == [Publish, PublishStanding]
    assert pipeline.serves == before


def test_a_store_that_is_used_again_gets_the_old_months_that_it_missed():
    pipeline = ran("05-20", "08-14", "decisions")
    first, pipeline.store = pipeline.store, Store("second")
    pipeline.correct("label_events", "05-21")
    pipeline.catch_up("08-14", since="05-21")
    pipeline.store = first
    pipeline.catch_up("08-14")
    assert pipeline.serves == pipeline.clean_run().serves


def test_peers_are_published_for_every_month_once():
    pipeline = ran("05-20", "08-14")
    pipeline.settings = settings_with("peers")
    plan = pipeline.catch_up("08-14")
    assert (kinds(plan), plan.published_months) == ([Publish], [MAY, JUNE, JULY, AUGUST])
    assert pipeline.catch_up("08-14") == Plan()


@pytest.mark.parametrize("lookup", ["post_links", "completeness"])
def test_a_changed_lookup_is_published_with_the_months_even_if_the_standing_loaded_it_first(lookup):
    pipeline = ran("07-01", "08-14", "decisions")
    pipeline.gain(lookup)
    assert pipeline.catch_up("08-14").published_months == [JULY, AUGUST]
    pipeline.correct(lookup)
    assert pipeline.publish_standing().published_months == []
    assert pipeline.catch_up("08-14").published_months == [JULY, AUGUST]


def test_changed_users_are_published_once_and_with_no_month():
    pipeline = ran("07-01", "08-14")
    pipeline.gain("post_links")
    pipeline.catch_up("08-14")
    pipeline.correct("users")
    assert pipeline.catch_up("08-14").steps == [Publish((), ("users",), reason="users has changed")]
    assert pipeline.catch_up("08-14") == Plan()


def test_the_standing_alone_is_published_after_the_users_who_may_be_suspended():
    pipeline = ran("07-01", "07-10", "decisions")
    assert kinds(pipeline.publish_standing()) == [PublishStanding]
    pipeline.correct("users")
    assert kinds(pipeline.publish_standing()) == [Publish, PublishStanding]


@pytest.mark.parametrize(("is_dry_run", "expected"), [(False, [Publish, Replay, PublishStanding]), (True, [Publish])])
def test_publishing_a_month_by_name_brings_the_standing_up_to_date(is_dry_run, expected):
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.daily("07-11")
    served = None if is_dry_run else pipeline.store.served
    assert kinds(plan_publish(pipeline.manifest, served, [JULY], pipeline.settings, RECIPES)) == expected


def test_the_standing_is_withdrawn_while_its_section_is_off_and_then_misses_nothing():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.settings = settings_with()
    assert kinds(pipeline.catch_up("07-10")) == [WithdrawStanding]
    pipeline.arrive("07-11", "07-20")
    pipeline.gain("appeal_events", "07-05")
    pipeline.catch_up("07-20")
    pipeline.settings = settings_with("decisions")
    assert days_built(pipeline.catch_up("07-20"), ACTIONS) == [days("07-05", "07-20")]
    assert pipeline.serves == pipeline.clean_run().serves


def test_a_lone_day_after_a_gap_does_not_move_the_standing_and_two_days_do():
    pipeline = ran("07-01", "07-10", "decisions")
    assert days_built(pipeline.daily("07-20"), ACTIONS) == []
    assert days_built(pipeline.daily("07-21"), ACTIONS) == [days("07-11", "07-21")]


def test_a_snapshot_from_after_the_last_day_reaches_the_standing():
    pipeline = ran("07-01", "07-10", "decisions")
    for edit in (pipeline.gain, pipeline.correct):
        edit("account_label_snapshot", "07-11")
        assert pipeline.catch_up("07-10").published_months == []
        assert pipeline.serves == pipeline.clean_run().serves


def test_after_a_rollback_neither_the_month_nor_the_standing_is_published_and_each_run_says_so():
    pipeline = ran("07-01", "08-14", "decisions")
    pipeline.roll_back(JULY)
    pipeline.arrive("08-15")
    plan = pipeline.catch_up("08-15")
    assert (plan.published_months, steps_of(plan, PublishStanding)) == ([AUGUST], [])
    of_month, of_standing = plan.warnings
    assert "2025-07 was rolled back" in of_month
    assert "the standing is out of service until 2025-07" in of_standing


def test_corrected_input_ends_a_rollback():
    pipeline = ran("07-01", "08-14", "decisions")
    pipeline.roll_back(JULY)
    pipeline.correct("label_events", "07-10")
    assert pipeline.catch_up("08-14").warnings == []
    assert pipeline.serves == pipeline.clean_run().serves


def test_after_a_rollback_the_standing_comes_back_when_it_is_accepted():
    pipeline = ran("07-01", "08-14", "decisions")
    pipeline.roll_back(JULY)
    with pytest.raises(Refused, match="--accept"):
        pipeline.publish_standing()
    pipeline.publish_standing(accept=True)
    pipeline.arrive("08-15")
    assert PublishStanding in kinds(pipeline.catch_up("08-15"))


def test_a_build_that_was_rolled_back_does_not_go_into_a_new_store():
    pipeline = ran("07-01", "08-14")
    pipeline.roll_back(JULY)
    pipeline.store = Store("new")
    assert pipeline.catch_up("08-14").published_months == [AUGUST]


def test_with_wait_until_final_a_month_waits_for_the_night_that_makes_it_final_but_for_the_first_build():
    pipeline = Pipeline("decisions")
    pipeline.settings = replace(pipeline.settings, publish=PublishSettings(wait_until_final=True))
    pipeline.arrive("07-01", "08-08")
    assert pipeline.catch_up("08-05", since="07-01").published_months == [JULY]
    assert kinds(pipeline.catch_up("08-06")) == [BuildDays, Replay, PublishStanding]
    assert pipeline.catch_up("08-07").published_months == [JULY]
    assert pipeline.catch_up("08-08").published_months == []
    pipeline.gain("label_events", "07-20")
    assert pipeline.catch_up("08-08").published_months == [JULY]
