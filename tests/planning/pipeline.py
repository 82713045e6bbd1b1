"""The real planner and the real recipes, with dictionaries in place of the input, the tables and the store.

`Pipeline` surveys as `running/survey.py` does, and records each step as the rest of `running/` does. In place of its
rows, an interval holds one number that stands for all the input that it needs, so two pipelines can be compared.
"""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from datetime import date, timedelta

from uth_idl.days import BEGINNING, Days, Month, parse_day
from uth_idl.errors import Refused
from uth_idl.settings import InputSettings, ReportSettings, RetentionSettings, Settings
from uth_jobs.planning import planner, steps
from uth_jobs.planning.feeds import REST, UNDATED, Feed, Fingerprint, Part
from uth_jobs.planning.manifest import FUTURE, HISTORY, Build, DayRun, Manifest, State
from uth_jobs.planning.reach import Reach, Stamps, reaches, to_read
from uth_jobs.planning.recipes import Shape
from uth_jobs.planning.request import Request, Served
from uth_jobs.planning.serving import lookup_shape, needs_replay, publish_shape, standing_shape
from uth_jobs.running.records import new_build
from uth_jobs.tables.daily import RECIPES

ELIGIBLE, POST_LABELS, ACCOUNT_LABELS = COUNTS = ("daily_eligible_posts", "daily_post_labels", "daily_account_labels")
LATE_LABELS, ACTIONS = "daily_late_labels", "daily_actions"
DAILY_FEEDS = ("posts", "label_events", "account_label_events")
MAY, JUNE, JULY, AUGUST = (Month(2025, number) for number in (5, 6, 7, 8))


def day(text):
    """Like "07-31", in 2025."""
    return parse_day(text if len(text) > len("07-31") else f"2025-{text}")


def days(first, last=None):
    return Days(day(first), day(last or first))


def settings_with(*sections, recheck_days=45, **retention):
    return Settings(
        report=ReportSettings(sections=sections),
        inputs=InputSettings(recheck_days=recheck_days),
        retention=RetentionSettings(**retention),
    )


def steps_of(plan, kind):
    return [step for step in plan.steps if isinstance(step, kind)]


def days_built(plan, table):
    return [step.days for step in steps_of(plan, steps.BuildDays) if table in step.tables]


def months_built(plan):
    return [step.month for step in steps_of(plan, steps.BuildMonth)]


class Store:
    def __init__(self, identity="first"):
        self.identity, self.months, self.rolled_back, self.users, self.standing = identity, {}, set(), None, None

    @property
    def served(self):
        has_users, has_standing = self.users is not None, self.standing is not None
        return Served(self.identity, frozenset(self.months), frozenset(self.rolled_back), has_users, has_standing)


class Pipeline:
    def __init__(self, *sections, **settings):
        self.settings, self.manifest, self.store = settings_with(*sections, **settings), Manifest(7), Store()
        self.input = defaultdict(dict)
        """For each dataset, a folder for each day. A dataset that has no days has one for BEGINNING."""
        self.rows, self._edits = {}, 0
        self.gain("users")

    # The input

    def _edit(self, dataset, on, more_rows):
        on, self._edits = day(on) if isinstance(on, str) else on, self._edits + 1
        rows, digest, _ = self.input[dataset].pop(on, Fingerprint())
        if rows + more_rows > 0:
            self.input[dataset][on] = Fingerprint(rows + more_rows, digest + self._edits, digest + self._edits)

    def gain(self, dataset, on=BEGINNING, rows=1):
        self._edit(dataset, on, rows)

    def correct(self, dataset, on=BEGINNING):
        self._edit(dataset, on, 0)

    def lose(self, dataset, on, rows=10**6):
        self._edit(dataset, on, -rows)

    def arrive(self, first, last=None, feeds=DAILY_FEEDS):
        for one in days(first, last):
            for dataset in feeds:
                self.gain(dataset, one, rows=10)

    def _parts(self, dataset, feed, reach):
        folders = self.input[dataset]
        if dataset in RECIPES.lookups:
            return {REST: Part(None, {UNDATED: folders[BEGINNING]})} if folders else {}
        stamps = Stamps("no loose files", {one: str(found) for one, found in folders.items()})
        reading = to_read(feed, stamps, reach) if folders else None
        read = {
            str(one): Part(str(found), {str(one): found})
            for one, found in folders.items()
            if any(one in some for some in reading.ranges)
        }
        return {REST: Part(stamps.rest)} | read | reading.parts if reading else {}

    def survey(self, request=None):
        """Without a request, of the lookups alone."""
        manifest, wanted = self.manifest, dict.fromkeys(RECIPES.lookups, Reach())
        wanted |= reaches(manifest, request, self.settings, RECIPES) if request else {}
        horizon, accepting = (request.horizon(self.settings), request.rerun(manifest)) if request else (BEGINNING, None)
        serial, last_run = manifest.next_serial(), manifest.span.last if manifest.span else BEGINNING
        for dataset, reach in wanted.items():
            feed = manifest.feeds.setdefault(dataset, Feed())
            parts, is_state = self._parts(dataset, feed, reach), dataset in (*RECIPES.snapshots, *RECIPES.lookups)
            feed.take_in(parts, serial, Days(min(horizon, last_run), last_run), is_state=is_state)
            if accepting:
                feed.accept_losses(accepting, serial)

    # The commands. Each gives the plan that it has carried out.

    def plan(self, request, *, publishes=True):
        self.survey(request)
        served = self.store.served if publishes else None
        return planner.plan_run(self.manifest, served, request, self.settings, RECIPES)

    def catch_up(self, through, since=None):
        return self.carry_out(self.plan(Request(since and day(since), day(through))))

    def run(self, first, last=None):
        return self.carry_out(self.plan(Request.by_name(days(first, last))))

    def daily(self, first, last=None):
        return self.carry_out(self.plan(Request.by_name(days(first, last)), publishes=False))

    def forget(self, first, last=None):
        return self.carry_out(planner.plan_forget(self.manifest, days(first, last)))

    def maintain(self):
        return self.carry_out(planner.plan_maintain(self.manifest, self.settings))

    def publish_standing(self, *, accept=False):
        self.survey()
        plan = planner.plan_standing(self.manifest, self.store.served, self.settings, RECIPES, accept=accept)
        return self.carry_out(plan)

    def roll_back(self, month):
        self.store.rolled_back.add(month)
        self.store.months[month], self.store.standing = "the version before", None
        self.manifest.publishes[str(month)] = replace(self.manifest.publishes[str(month)], state=State.WITHDRAWN)

    def cut_short(self, on):
        """Leaves the day as a run or a `forget` does that is killed while it writes."""
        run = self.manifest.day_runs[str(day(on))]
        for table, build in run.tables.items():
            run.tables[table] = replace(build, state=State.UNFINISHED)
            self.rows[table, day(on)] = "anything"

    def clean_run(self):
        """A new pipeline that has run the same days at once, on the present input."""
        clean, span = Pipeline(), self.manifest.span
        clean.settings, clean.input = self.settings, deepcopy(self.input)
        clean.run(str(span.first), str(span.last))
        return clean

    @property
    def serves(self):
        return self.store.months, self.store.users, self.store.standing

    # The runner

    def carry_out(self, plan):
        for step in plan.steps:
            self.take(step)
        return plan

    def take(self, step):
        match step:
            case steps.BuildDays():
                self._build_counts(step)
                self._build_actions(step)
            case steps.Replay():
                self._replay()
            case steps.BuildMonth():
                self._build_month(step.month, step.as_of)
            case steps.Publish():
                self._publish(step)
            case steps.PublishStanding():
                self._replay()
                shape = standing_shape(self.manifest, self.settings, RECIPES, self.store.identity)
                self.store.standing, self.manifest.standing = self.rows["decisions"], new_build(self.manifest, shape)
            case steps.WithdrawStanding():
                self.store.standing = None
            case steps.DropMonths():
                self._drop(step.months)
            case steps.ForgetDays():
                self._forget(step)
            case steps.ExpireDays():
                self._expire(step.through)

    def _input_of(self, shape, last):
        return sum(
            found.digest
            for dataset, days_back in shape.needs.items()
            for one, found in self.input[dataset].items()
            if 0 <= (last - one).days <= days_back
        )

    def _build_counts(self, step):
        on = RECIPES.counts_on(self.settings)
        shapes = {table: on[table] for table in step.tables if table != ACTIONS}
        builds = {table: new_build(self.manifest, shape) for table, shape in shapes.items()}
        for one in step.days if builds else ():
            before = self.manifest.day_runs.get(str(one), DayRun()).tables
            others = {table: build for table, build in before.items() if table in on and build.state is State.WHOLE}
            self.manifest.day_runs[str(one)] = DayRun(others | builds)
            self.rows |= {(table, one): self._input_of(shape, one) for table, shape in shapes.items()}

    def _take_decisions_back(self, first):
        right_through = str(max(first - timedelta(1), BEGINNING))
        if self.manifest.replay and right_through < self.manifest.replay.as_of:
            self.manifest.replay = Build(state=State.UNFINISHED, as_of=right_through)

    def _build_actions(self, step):
        if ACTIONS not in step.tables:
            return
        manifest, shape = self.manifest, RECIPES.actions.shape(self.settings)
        self._take_decisions_back(BEGINNING if step.with_history else step.days.first)
        manifest.actions = {name: build for name, build in manifest.actions.items() if name < str(step.days.first)}
        manifest.actions |= dict.fromkeys(map(str, step.days), new_build(manifest, shape))
        self.rows |= {(ACTIONS, one): self._input_of(shape, one) for one in step.days}
        if step.with_history:
            manifest.actions[HISTORY] = new_build(manifest, RECIPES.history(self.settings))
        manifest.actions[FUTURE] = new_build(manifest, RECIPES.future())
        self.rows[ACTIONS, date.max] = self._input_of(RECIPES.future(), date.max)

    def _replay(self):
        manifest = self.manifest
        if needs_replay(manifest):
            as_of = max(manifest.actions_known_through() or BEGINNING, manifest.actions_expired_through())
            manifest.replay = new_build(manifest, Shape({}), as_of) if as_of > BEGINNING else None
            known = [*(one for one in manifest.action_days() if one <= as_of), date.max]
            self.rows["decisions"] = {one: self.rows.get((ACTIONS, one)) for one in known}

    def _build_month(self, month, as_of):
        manifest = self.manifest
        needed, tables = manifest.days_needed(month, as_of), RECIPES.counts_on(self.settings)
        if manifest.has_expired(month) or manifest.gaps(needed):
            raise Refused(f"{month} needs days that have not run, or have been deleted")
        self.rows[month] = {(table, one): self.rows.get((table, one)) for table in tables for one in needed}
        manifest.month_builds[str(month)] = new_build(manifest, RECIPES.month(self.settings), as_of)

    def _publish(self, step):
        manifest, store = self.manifest, self.store
        for dataset in step.lookups:
            if self.input[dataset]:
                self.rows[dataset] = self.input[dataset][BEGINNING]
                manifest.lookups[dataset] = new_build(manifest, lookup_shape(dataset, store.identity))
        if "users" in step.lookups or store.users is None:
            store.users = self.rows.get("users")
        for month in step.months:
            store.months[month] = self.rows[month], self.rows.get("post_links")
            store.rolled_back.discard(month)
            manifest.publishes[str(month)] = new_build(
                manifest, publish_shape(manifest, month, self.settings, store.identity)
            )

    def _drop(self, months):
        for month in months:
            self.store.months.pop(month, None)
            self.store.rolled_back.discard(month)
            self.manifest.month_builds.pop(str(month), None)
            self.manifest.publishes.pop(str(month), None)

    def _forget(self, step):
        manifest = self.manifest
        if gone := step.actions:
            self._take_decisions_back(gone.first)
            kept = (name for name in manifest.actions if date.fromisoformat(name) not in gone)
            manifest.actions = {name: manifest.actions[name] for name in kept}
        manifest.day_runs = {name: run for name, run in manifest.day_runs.items() if day(name) not in step.days}
        for feed in manifest.feeds.values():
            feed.accept_losses(step.days if manifest.day_runs else Days(BEGINNING, date.max), manifest.next_serial())

    def _expire(self, through):
        manifest = self.manifest
        manifest.expire_actions(through)
        for one, run in manifest.runs().items():
            if one <= through:
                run.tables = {table: replace(build, state=State.EXPIRED) for table, build in run.tables.items()}


def ran(first, last, *sections, **settings):
    """A pipeline that has run these days, on input that was whole."""
    pipeline = Pipeline(*sections, **settings)
    pipeline.arrive(first, last)
    pipeline.catch_up(last, since=first)
    return pipeline
