"""Plans the daily tables: which days of which are built, and which of those keep what the input has lost."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

from uth_idl.batches import in_batches
from uth_idl.days import BEGINNING, Days, from_ms, now_ms, stretches, today
from uth_idl.settings import Settings
from uth_jobs.planning import left_out, schedule
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import FUTURE, HISTORY, UNKNOWN_SHAPE, Build, Manifest, State
from uth_jobs.planning.recipes import Recipes, Shape
from uth_jobs.planning.request import Request
from uth_jobs.planning.steps import BuildDays

OTHER_SETTINGS = "the settings have changed"
ACTION_IS_DUE = "the time of an action has come"
_CUT_SHORT = "its run was cut short"
_WAS_EARLY = "it ran before it had ended"
_DAY = timedelta(1)


def in_words(reasons: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(reason for several in reasons for reason in several.split("; ")))


class DailyPlanner:
    def __init__(self, manifest: Manifest, request: Request, settings: Settings, recipes: Recipes) -> None:
        self.manifest, self.request, self.settings, self.recipes = manifest, request, settings, recipes
        self.freshness, self.horizon = Freshness(manifest), request.horizon(settings)
        self.shapes, self.rerun = recipes.counts_on(settings), request.rerun(manifest)
        self.days_to_run = request.days_to_run(manifest)

    def why_out_of_date(self, build: Build | None, shape: Shape | None, day: date) -> str | None:
        """`shape` is None for a table that is not on."""
        if build and build.state is State.EXPIRED:
            return None
        if build and build.state is State.UNFINISHED:
            return _CUT_SHORT
        if build is None or shape is None or build.shape not in (shape.name, UNKNOWN_SHAPE):
            return OTHER_SETTINGS
        if build.shape == UNKNOWN_SHAPE:
            return "an earlier release did not record its input"
        return "; ".join(f"{name} has changed" for name in self.freshness.changed_datasets(build, day)) or None

    def _why_it_runs(self, day: date) -> str:
        run = self.manifest.day_runs.get(str(day))
        if run is None:
            return "it has not run"
        if self.request.is_by_name:
            return "it was named"
        return _CUT_SHORT if run.has(State.UNFINISHED) else _WAS_EARLY

    @cached_property
    def out_of_date(self) -> dict[date, dict[str, str]]:
        """For each day that has run, the tables of counts that are out of date, each with the reason."""
        found: dict[date, dict[str, str]] = defaultdict(dict)
        for day, run in self.manifest.runs().items():
            if not (run.is_imported or run.has(State.EXPIRED)):
                for name in self.shapes | run.tables:
                    if why := self.why_out_of_date(run.tables.get(name), self.shapes.get(name), day):
                        found[day][name] = why
        return dict(found)

    def _is_rechecked(self, day: date) -> bool:
        return day >= self.horizon or day in self.days_to_run

    def days_with_other_settings(self) -> list[date]:
        days = {day for day, tables in self.out_of_date.items() if OTHER_SETTINGS in tables.values()}
        if self.recipes.actions.is_on(self.settings):
            shape, held = self.recipes.actions.shape(self.settings), self.manifest.action_days().items()
            days |= {day for day, build in held if self.why_out_of_date(build, shape, day) == OTHER_SETTINGS}
        return sorted(days)

    def _keeps(self, name: str, day: date) -> bool:
        run = self.manifest.day_runs.get(str(day))
        build = run.tables.get(name) if run and not (self.rerun and day in self.rerun) else None
        return build is not None and self.freshness.may_have_lost_rows(build, self.shapes[name].needs, day)

    def _count_step(self, days: Days, due: dict[date, dict[str, str]]) -> BuildDays:
        wanted = {name for day in days for name in due[day]}
        are_bound = any(recipe.needs_other_counts for recipe in self.recipes.counts if recipe.name in self.shapes)
        tables = tuple(name for name in self.shapes if name in wanted or are_bound or wanted - self.shapes.keys())
        keeping = {name: tuple(stretches(day for day in days if self._keeps(name, day))) for name in tables}
        reason = in_words(why for day in days for why in due[day].values())
        return BuildDays(days, tables, {name: kept for name, kept in keeping.items() if kept}, reason=reason)

    def _count_steps(self) -> list[BuildDays]:
        due = {day: tables for day, tables in self.out_of_date.items() if day >= self.horizon}
        due |= {day: dict.fromkeys(self.shapes, self._why_it_runs(day)) for day in self.days_to_run}

        def reads_posts(day: date) -> bool:
            """A step costs much the same for any tables, but for those that need no posts."""
            return any(name not in self.shapes or "posts" in self.shapes[name].needs for name in due[day])

        alike = (list(days) for stretch in stretches(due) for _, days in itertools.groupby(stretch, reads_posts))
        batches = (some for days in alike for some in in_batches(days, self.settings.spark.days_a_step or len(days)))
        return [self._count_step(Days(some[0], some[-1]), due) for some in batches]

    def _actions_due(self, days: Days) -> dict[date, str]:
        """Each day of `days` whose actions must be built, with the reason. The day before them is the history."""
        shape, held, before = self.recipes.actions.shape(self.settings), self.manifest.actions, days.first - _DAY
        intervals = {before: (held.get(HISTORY), self.recipes.history(self.settings))}
        intervals |= {day: (held.get(str(day)), shape) for day in days}
        named = {max(day, before) for day in (self.rerun.first, self.rerun.last)} if self.rerun else set()
        due = {}
        for day, (build, wanted) in intervals.items():
            if build is None or build.state is State.UNFINISHED:
                due[day] = "it has not run" if build is None else _CUT_SHORT
            elif day in named:
                due[day] = "it was named"
            elif self._is_rechecked(max(day, days.first)) and (why := self.why_out_of_date(build, wanted, day)):
                due[day] = why
        if (early := self.manifest.early) and (day := from_ms(early.until_ms).date()) in days:
            if day < today() or day in self.days_to_run:
                due.setdefault(day, _WAS_EARLY)
            elif early.has_action_due(now_ms()):
                due.setdefault(day, ACTION_IS_DUE)
        if not due and FUTURE not in held:
            due[days.last] = "later snapshots have not been read"
        elif not due and (why := self.why_out_of_date(held[FUTURE], self.recipes.future(), date.max)):
            due[days.last] = why
        if due and (waiting := left_out.first_day_that_waits_for_a_post(self.manifest, min(due))):
            due[max(waiting, before)] = "the post of an unplaced action may have come"
        return due

    def action_step(self) -> BuildDays | None:
        """A decision has no window, so once a day's actions are built, those of all later days are too."""
        held, days_run = self.manifest.action_days(), {*self.manifest.runs(), *self.days_to_run}
        if not (days_run and self.recipes.actions.is_on(self.settings)):
            return None
        last = max(schedule.day_to_judge(days_run), self.manifest.actions_known_through() or BEGINNING)
        days = Days(min(min(held, default=max(min(days_run), self.horizon)), last), last)
        due, expired = self._actions_due(days), self.manifest.actions_expired_through()
        if not due or (first := max(min(due), days.first, expired + _DAY)) > last:
            return None
        name, with_history = self.recipes.actions.name, min(due) < days.first and expired == BEGINNING
        has_snapshots = any(feed.changed for one, feed in self.manifest.feeds.items() if one in self.recipes.snapshots)
        may_hold_rows = bool(held) and (with_history or max(held) >= first or has_snapshots or self.manifest.recent)
        keeping = {name: self._outside_rerun()} if may_hold_rows else {}
        return BuildDays(Days(first, last), (name,), keeping, with_history, reason=in_words(due.values()))

    def _outside_rerun(self) -> tuple[Days, ...]:
        if self.rerun is None:
            return (Days(BEGINNING, date.max),)
        before = [Days(BEGINNING, self.rerun.first - _DAY)] if self.rerun.first > BEGINNING else []
        return (*before, Days(self.rerun.last + _DAY, date.max))

    def steps(self) -> list[BuildDays]:
        """Where the actions are due for the same days as the counts, one step reads the input for both."""
        steps, actions = self._count_steps(), self.action_step()
        if actions is None:
            return steps
        if not steps or steps[-1].days != actions.days:
            return [*steps, actions]
        counts = steps.pop()
        tables, keeping = counts.tables + actions.tables, {**counts.keeping, **actions.keeping}
        return [
            *steps,
            replace(actions, tables=tables, keeping=keeping, reason=in_words([counts.reason, actions.reason])),
        ]
