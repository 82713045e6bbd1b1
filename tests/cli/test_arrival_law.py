"""Whatever has happened to the input and the warehouse, a catch-up gives what a clean run gives, or fails loudly.

Set HISTORIES to try more than a few.
"""

import copy
import itertools
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from tests.command import attempt, uth
from tests.world import HOUR, MODEL, PERSON, RULE, World, at, july
from uth_jobs.warehouse import Warehouse

pytestmark = pytest.mark.faults

FIRST, LAST = 29, 35
USERS = (1, 2, 3)
SERVED = {"month": "2026-07", "now": "2026-09-15"}
SECTIONS = ("decisions", "late_labels", "post_ids", "takedowns")
SETTINGS = """
[posts]
observation_days = 1
[retention]
daily_days = 3
[report]
min_posts = 1
sections = {}
"""


def whole_world():
    world = World()
    for user in USERS:
        world.user(user)
        old, *posts = (world.post(user, at(day, user)) for day in (20, 29, 30, 31, 32))
        edit = world.post(user, at(30, 9), initialTweetId=posts[1])
        world.apply(old, at(21, user), MODEL)
        world.apply(posts[0], at(29, 10), RULE, expires=at(33 + user))
        world.apply(posts[0], at(31, 11), PERSON, "NSFW_TEXT")
        world.apply(edit, at(30, 12), MODEL)
        world.apply(posts[2], at(32, user), PERSON)
        world.remove((old, posts[1], posts[2])[user - 1], at(31 + user, 13))
        world.appeal(at(31, 14), tweetId=posts[1])
        world.takedown(at(30, 15), "DE", tweetId=posts[1])
        world.account(user, at(27 + user, 16), RULE, expires=at(60))
    world.account(1, at(33, 17), PERSON, action="Removed")
    world.account_snapshot(2, at(28), at(30, 23), "Compromised", expires=at(50))
    world.account_snapshot(2, at(29, 16), at(30, 23), expires=at(60))
    return world


def corrected(dataset, row):
    """The row with one field changed."""
    if dataset == "posts":
        return row | ({"initialTweetId": None} if row.get("initialTweetId") else {"userId": row["userId"] % 3 + 1})
    if dataset == "users":
        return row | {"suspended": True}
    if dataset == "account_label_snapshot":
        return row | {"expiresAtMsec": at(31)}
    if dataset == "label_events" and row["actionType"] == "Applied":
        return row | {"label": row["label"] | {"safetyLabelSource": PERSON if row["tweetId"] % 2 else RULE}}
    return row | {"timestampMs": row["timestampMs"] + 12 * HOUR}


ROWS = [(dataset, row) for dataset, rows in whole_world().rows.items() for row in rows]
A_ROW = st.integers(0, len(ROWS) - 1)
A_DAY = st.integers(FIRST, LAST)


class Killed(BaseException):
    pass


def day(number):
    return july(number).first


def what_people_get(house, sections):
    """But for `generatedAt`: a final month is not built again just because a night has passed."""
    standings = [attempt("standing", user=user, **house) for user in USERS]
    figures = attempt("decisions", from_=day(32), to=day(LAST), by="subject,source", format="json", **house)
    everything = attempt("export", **SERVED, **house), *standings, *[figures] * ("decisions" in sections)
    return [(found.status, re.sub(r'generatedAt\\":\\"[^"]*', "", found.out)) for found in everything]


class Operator(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.house = {"warehouse": self.folder / "warehouse", "config": self.folder / "uth.toml"}
        self.rows, self.erased, self.through = dict(enumerate(copy.deepcopy(ROWS))), set(), FIRST
        self.has_kept_a_month = False
        """Whether a run has said that retention keeps a new section from a month."""

    def write_input(self):
        world = World()
        for dataset, row in self.rows.values():
            world.add(dataset, **row)
        world.write(self.folder / "input")

    def command(self, *words, **options):
        """It may be refused, but it must not crash."""
        found = attempt(*words, **options, **self.house)
        note(f"{words} {options}: {found.status} {found.err}")
        assert "uth: unexpected" not in found.err and "Spark failed" not in found.err
        self.has_kept_a_month |= "stays as it is, since retention" in found.err
        return found

    def run(self, **options):
        return self.command("run", input=self.folder / "input", **options)

    def catches_up(self, through):
        self.through = max(through, self.through)
        return self.run(catch_up=True, from_=day(FIRST), to=day(self.through))

    @initialize(late=st.sets(A_ROW, min_size=3, max_size=12), off=st.sets(st.sampled_from(SECTIONS[1:])), through=A_DAY)
    def begins(self, late, off, through):
        self.late, self.sections = sorted(late), set(SECTIONS) - off
        for place in late:
            del self.rows[place]
        self.house["config"].write_text(SETTINGS.format(sorted(self.sections)))
        self.write_input()
        self.catches_up(through)

    @precondition(lambda self: self.late)
    @rule(count=st.integers(1, 4))
    def rows_arrive(self, count):
        self.rows |= {place: ROWS[place] for place in self.late[:count]}
        del self.late[:count]
        self.write_input()

    @rule(places=st.sets(A_ROW, min_size=1, max_size=4))
    def rows_are_corrected(self, places):
        self.rows |= {place: (ROWS[place][0], corrected(*ROWS[place])) for place in places & self.rows.keys()}
        self.write_input()

    @rule(place=A_ROW)
    def a_row_is_lost(self, place):
        self.rows.pop(place, None)
        self.write_input()

    @rule(section=st.sampled_from(SECTIONS))
    def a_section_is_switched(self, section):
        self.sections ^= {section}
        self.house["config"].write_text(SETTINGS.format(sorted(self.sections)))

    @rule(through=A_DAY)
    def a_night_passes(self, through):
        self.catches_up(through)

    @rule(saves=st.integers(0, 9), is_saved=st.booleans())
    def a_catch_up_is_killed(self, saves, is_saved):
        """Just before or after it saves the manifest, as it does around each write. test_faults.py kills processes."""
        save, count = Warehouse.save_manifest, itertools.count()

        def save_or_die(warehouse):
            is_the_moment = next(count) >= saves
            if is_saved or not is_the_moment:
                save(warehouse)
            if is_the_moment:
                raise Killed

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(Warehouse, "save_manifest", save_or_die)
            self.catches_up(min(self.through + 1, LAST))

    @rule(number=A_DAY, command=st.sampled_from(["run", "daily"]))
    def a_day_runs_by_name(self, number, command):
        self.command(command, input=self.folder / "input", date=day(number))

    @rule(number=A_DAY)
    def a_day_is_forgotten(self, number):
        self.command("forget", date=day(number))

    @rule()
    def a_user_is_erased(self):
        self.command("erase", user=3).require_success()
        self.erased.add(3)

    @rule()
    def maintains(self):
        self.command("maintain")

    @rule()
    def rolls_back(self):
        self.command("publish", rollback=True, month="2026-07", accept=True)

    def clean_run(self):
        house = self.house | {"warehouse": self.folder / "clean"}
        uth("run", input=self.folder / "input", from_=day(FIRST), to=day(LAST), **house)
        for user in self.erased:
            uth("erase", user=user, **house)
        return what_people_get(house, self.sections)

    def does_what_it_was_told(self, warnings):
        """Lost rows and a rollback hold until the operator ends them. Gives whether that worked."""
        lost = uth("status", json=True, **self.house).json["lost"]
        done = [self.run(from_=days["from"], to=days["to"]) for days in lost]
        if "was rolled back" in warnings:
            done.append(self.command("publish", month="2026-07"))
        return all(found.status == 0 for found in [*done, self.catches_up(LAST)])

    def teardown(self):
        try:
            last = self.catches_up(LAST)
            if last.status == 0 and self.does_what_it_was_told(last.err):
                first = int(self.has_kept_a_month)  # the reports come first
                assert what_people_get(self.house, self.sections)[first:] == self.clean_run()[first:]
                plan = uth("plan", catch_up=True, to=day(LAST), json=True, input=self.folder / "input", **self.house)
                assert plan.json == []
            else:
                assert "retention" in last.err + self.run(from_=day(FIRST), to=day(FIRST)).err
        finally:
            shutil.rmtree(self.folder)


def test_a_catch_up_after_any_history_equals_a_clean_run_or_fails_loudly(spark):
    quick = settings(
        max_examples=int(os.environ.get("HISTORIES", "3")),
        stateful_step_count=10,
        phases=[Phase.generate],  # shrinking would take hours
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Operator, settings=quick)
