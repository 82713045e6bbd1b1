import json
import random
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.planning.pipeline import DAILY_FEEDS, JULY, Store, day, days, ran, settings_with
from uth_idl.errors import Refused
from uth_jobs.planning import planner
from uth_jobs.planning.request import Request
from uth_jobs.tables.daily import RECIPES

SECTIONS = ("decisions", "late_labels", "post_ids", "takedowns", "peers")
DATASETS = (*DAILY_FEEDS, "appeal_events", "takedown_events", "account_label_snapshot")


def test_planning_leaves_the_manifest_unchanged():
    pipeline = ran("06-20", "08-14", "decisions", daily_days=30, months=1)
    pipeline.gain("posts", "07-10")
    pipeline.lose("label_events", "07-12")
    pipeline.correct("users")
    pipeline.survey(Request(None, day("08-15")))
    manifest, served, settings = pipeline.manifest, pipeline.store.served, pipeline.settings

    def plans():
        return [
            planner.plan_run(manifest, served, Request(None, day("08-15")), settings, RECIPES),
            planner.plan_run(manifest, None, Request.by_name(days("06-18", "06-25")), settings, RECIPES),
            planner.plan_publish(manifest, served, [JULY], settings, RECIPES),
            planner.plan_standing(manifest, served, settings, RECIPES, accept=False),
            planner.plan_forget(manifest, days("07-10")),
            planner.plan_maintain(manifest, settings),
        ]

    before = manifest.to_json()
    assert plans() == plans()
    assert manifest.to_json() == before


def test_a_night_behind_1000_days_has_the_plan_of_one_behind_30():
    def night_behind(count):
        pipeline = ran(str(day("08-15") - timedelta(count)), "08-14", *SECTIONS)
        pipeline.arrive("08-15")
        pipeline.gain("label_events", "08-12")
        return pipeline.catch_up("08-15")

    assert night_behind(1_000) == night_behind(30)


def test_each_step_is_printed_as_json_with_its_reason():
    pipeline = ran("07-01", "07-10", "decisions")
    pipeline.lose("posts", "07-05", rows=1)
    for step in pipeline.catch_up("07-11").steps:
        printed = json.loads(json.dumps(step.as_json()))
        assert (printed["does"], printed["reason"]) == (step.describe(), step.reason)
        assert step.reason


class Life:
    """Things that happen to a pipeline, in a seeded order. They all lie in the days that a run rechecks."""

    def __init__(self, seed, **settings):
        self.random, self.last, self.settings = random.Random(seed), day("07-05"), settings
        self.pipeline, self.stores = ran("06-25", "07-05", "decisions", **settings), [Store("second")]

    def _day(self):
        return str(self.random.choice(list(self.pipeline.manifest.runs())))

    def nights_pass(self):
        first, self.last = self.last + timedelta(1), self.last + timedelta(self.random.randint(1, 3))
        self.pipeline.arrive(str(first), str(self.last))

    def rows_come_late(self):
        self.pipeline.gain(self.random.choice(DATASETS), self._day())

    def rows_are_corrected(self):
        self.pipeline.correct(self.random.choice(DATASETS), self._day())

    def a_lookup_changes(self):
        self.pipeline.gain(self.random.choice(RECIPES.lookups))

    def sections_change(self):
        self.pipeline.settings = settings_with(*self.random.sample(SECTIONS, 3), **self.settings)

    def the_store_changes(self):
        self.stores.append(self.pipeline.store)
        self.pipeline.store = self.stores.pop(0)

    def days_run_by_name(self):
        with suppress(Refused):
            self.random.choice([self.pipeline.run, self.pipeline.daily])(*sorted([self._day(), self._day()]))

    def a_day_is_forgotten(self):
        if len(self.pipeline.manifest.day_runs) > 1:
            self.pipeline.forget(self._day())

    def a_run_is_killed_between_steps(self):
        steps = self.pipeline.plan(Request(None, self.last)).steps
        for step in steps[: self.random.randint(0, len(steps))]:
            self.pipeline.take(step)

    def a_run_is_killed_while_it_writes(self):
        self.pipeline.cut_short(self._day())

    def rows_are_lost(self):
        self.pipeline.lose(self.random.choice(DATASETS), self._day(), rows=self.random.choice([1, 100]))

    def a_month_is_rolled_back(self):
        if months := [month for month in self.pipeline.store.months if str(month) in self.pipeline.manifest.publishes]:
            self.pipeline.roll_back(self.random.choice(months))

    def retention_deletes(self):
        self.pipeline.maintain()

    def catch_up_after_some_of(self, events):
        for event in self.random.choices(events, k=3):
            event(self)
        return self.catch_up()

    def catch_up(self):
        return self.pipeline.catch_up(str(self.last))


HARMLESS = [
    Life.nights_pass,
    Life.rows_come_late,
    Life.rows_are_corrected,
    Life.a_lookup_changes,
    Life.sections_change,
    Life.the_store_changes,
    Life.days_run_by_name,
    Life.a_day_is_forgotten,
    Life.a_run_is_killed_between_steps,
    Life.a_run_is_killed_while_it_writes,
]
LOSSES = [Life.rows_are_lost, Life.a_month_is_rolled_back, Life.retention_deletes]


@pytest.mark.parametrize("seed", range(20))
def test_once_the_steps_of_a_catch_up_are_recorded_the_next_has_none(seed):
    life = Life(seed, recheck_days=[3, 45][seed % 2], daily_days=5, months=seed % 3)
    for _ in range(6):
        life.catch_up_after_some_of(HARMLESS + LOSSES)
        assert life.catch_up().steps == []


@pytest.mark.parametrize("seed", range(20))
def test_whatever_has_happened_a_catch_up_serves_what_a_clean_run_would(seed):
    life = Life(seed, recheck_days=365)
    for _ in range(4):
        assert life.catch_up_after_some_of(HARMLESS).failure is None
        pipeline, clean = life.pipeline, life.pipeline.clean_run()
        assert (pipeline.store.months, pipeline.store.users) == (clean.store.months, clean.store.users)
        if standing := pipeline.store.standing:  # the history stands for the days before its first
            assert standing.items() <= clean.store.standing.items()
            assert life.last in standing
        else:
            assert clean.store.standing is None
