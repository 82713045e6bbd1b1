"""Plans what follows from the daily tables: the decisions, the months, and what goes into the serving store."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import date

from uth_idl.days import BEGINNING, Month, listed, stretches, today
from uth_idl.finality import days_needed
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.planning import caveats, silence
from uth_jobs.planning.daily import OTHER_SETTINGS, in_words
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import UNKNOWN_SHAPE, Build, Manifest, State
from uth_jobs.planning.recipes import Recipes, Shape, sections_on
from uth_jobs.planning.request import Request, Served
from uth_jobs.planning.retention import first_month_kept
from uth_jobs.planning.steps import (
    BuildDays,
    BuildMonth,
    Oversee,
    Plan,
    Publish,
    PublishStanding,
    Replay,
    WithdrawStanding,
)

_USERS = "users"


def publish_shape(manifest: Manifest, month: Month, settings: Settings, store: str | None) -> Shape:
    shape = (store, sections_on(settings, Section.POST_IDS, Section.PEERS))
    doubts = caveats.is_month_behind(manifest, month), caveats.has_outage(manifest, month, settings)
    return Shape({}, (shape, doubts) if any(doubts) else shape)


def lookup_shape(name: str, store: str | None) -> Shape:
    return Shape({name: 0}, store)


def standing_basis(manifest: Manifest, settings: Settings, store: str | None) -> str:
    """While it stays the same, only the people whose decisions change need new values."""
    links = manifest.lookups.get("post_links", Build()).serial
    lacks_recent = manifest.recent is not None and manifest.refreshed_until() is None  # after a run was cut short
    return Shape({}, (store, sections_on(settings, Section.POST_IDS, Section.LATE_LABELS), links, lacks_recent)).name


def standing_shape(manifest: Manifest, settings: Settings, recipes: Recipes, store: str | None) -> Shape:
    silent_since = silence.of_decisions(manifest, settings).silent_since
    doubts = sorted(silent_since.values()), caveats.of_standing(manifest, settings, recipes)
    return Shape({}, (standing_basis(manifest, settings, store), doubts))


def oversight_shape(settings: Settings, store: str | None) -> Shape | None:
    """None if a run neither warns of drift nor serves the operator's page."""
    is_on = settings.warns_of_drift or settings.oversight.serve_days
    return Shape({}, (store, astuple(settings.oversight))) if is_on else None


def has_unpublished_users(manifest: Manifest) -> bool:
    return manifest.standing is not None and manifest.changed_users > manifest.standing.serial


def needs_replay(manifest: Manifest) -> bool:
    known = manifest.actions_known_through() or manifest.actions_expired_through()
    replay = manifest.replay or Build(as_of=str(BEGINNING))
    return replay.state is not State.WHOLE or replay.as_of != str(known)


def _has_other_shape(build: Build, shape: Shape) -> bool:
    return build.shape not in (shape.name, UNKNOWN_SHAPE)


class ServingPlanner:
    """Each method adds to `plan`, and takes the steps that it already has as done."""

    def __init__(self, manifest: Manifest, served: Served, settings: Settings, recipes: Recipes, plan: Plan) -> None:
        self.manifest, self.served, self.settings, self.recipes, self.plan = manifest, served, settings, recipes, plan
        self.freshness = Freshness(manifest)
        built = [step for step in plan.steps if isinstance(step, BuildDays)]
        self._days_built = {day for step in built if step.tables != (recipes.actions.name,) for day in step.days}
        self._builds_actions = any(recipes.actions.name in step.tables for step in built)

    def _why_build(self, month: Month, needed: Sequence[date], horizon: date) -> str | None:
        build = self.manifest.month_builds.get(str(month))
        if build is None:
            return "it has not been built"
        if str(build.as_of) < str(needed[-1]):
            return "it has new days"
        if self._days_built.intersection(needed) or self.freshness.is_month_stale(month):
            return "its days have been built again"
        is_reshaped = _has_other_shape(build, self.recipes.month(self.settings))
        return OTHER_SETTINGS if is_reshaped and needed[-1] >= horizon else None

    def _waits(self, month: Month, as_of: date) -> bool:
        """A warehouse's first build does not, since it tells the store with which month the reports begin."""
        has_a_month = self.manifest.month_builds or any(isinstance(step, BuildMonth) for step in self.plan.steps)
        return bool(self.settings.publish.wait_until_final and as_of < self.manifest.final_on(month) and has_a_month)

    def add_months(self, request: Request) -> None:
        manifest, days_run = self.manifest, {*self.manifest.runs(), *self._days_built}
        first_kept, named = first_month_kept(manifest, self.settings.retention), request.named
        named_months = named.reaching_back(manifest.observation_days).months() if named else []
        asked_for = named_months if named else {Month.of(day) for day in days_run if day <= request.last}
        for month in sorted(month for month in {*asked_for, *manifest.built_months()} if month.last >= min(days_run)):
            # Running an old day again must not take a final month back, and so out of service.
            as_of = min(manifest.built_as_of(month) or request.last, today())
            as_of = max(as_of, request.last) if month in asked_for else as_of
            needed = list(days_needed(month, as_of, min(days_run), manifest.observation_days))
            why = self._why_build(month, needed, request.horizon(self.settings))
            is_dropped = first_kept is not None and month < first_kept and str(month) not in manifest.month_builds
            if why is None or self._waits(month, as_of) or (is_dropped and month not in named_months):
                continue
            left = [day for day in needed if day not in self._days_built]
            if any((run := manifest.day_runs.get(str(day))) and run.has(State.EXPIRED) for day in left):
                if self._days_built.intersection(needed):
                    self.plan.warnings.append(f"{month} stays as it is, since retention has deleted daily rows of it")
            elif month not in named_months and (gaps := stretches(day for day in left if not manifest.has_run(day))):
                self.plan.warnings.append(
                    f"{month} is not built, since it needs days that have not run: {listed(gaps)}"
                )
            else:
                self.plan.steps.append(BuildMonth(month, as_of, reason=why))

    def _changed_lookups(self) -> list[str]:
        def has_changed(name: str) -> bool:
            build, feed = self.manifest.lookups.get(name), self.manifest.feeds.get(name)
            if feed is None or not feed.has_rows:
                return False
            is_loaded = build is not None and build.shape == lookup_shape(name, self.served.identity).name
            return not (build and is_loaded) or bool(self.freshness.changed_datasets(build, BEGINNING))

        return list(filter(has_changed, self.recipes.lookups))

    def warn_of_empty_lookups(self) -> None:
        for name in self.manifest.lookups:
            if name in self.manifest.feeds and not self.manifest.feeds[name].has_rows:
                self.plan.warnings.append(f"the input has no row of {name}, so those that were loaded before stay")

    def _why_publish(self, month: Month, lookups: Sequence[str], horizon: date) -> str | None:
        manifest = self.manifest
        if not manifest.is_published(month):
            return "a build is not published"
        if manifest.is_withdrawn(month) or month in self.served.rolled_back:
            self.plan.warnings.append(
                f"{month} was rolled back, so its present build is not served; correct the input or run its days again"
            )
            return None
        if month not in self.served.months:
            return "the store lacks a month"
        publish = manifest.publishes[str(month)]
        if _has_other_shape(publish, publish_shape(manifest, month, self.settings, self.served.identity)):
            return f"{OTHER_SETTINGS}, or what its page must say of its input"
        if manifest.final_on(month) < horizon:
            return None
        newer = {name for name, build in manifest.lookups.items() if build.serial > publish.serial}
        return in_words(f"{name} has changed" for name in sorted({*lookups, *newer} - {_USERS})) or None

    def add_publish(self, horizon: date | None) -> None:
        """Without `horizon`, no month is published."""
        lookups = self._changed_lookups()
        months = {step.month: "a month is built anew" for step in self.plan.steps if isinstance(step, BuildMonth)}
        for month in self.manifest.built_months() if horizon else ():
            if month not in months and horizon and (why := self._why_publish(month, lookups, horizon)):
                months[month] = why
        reasons = [*months.values(), *(f"{name} has changed" for name in lookups)]
        if _USERS in self.manifest.lookups and not self.served.has_users:
            reasons.append("the store lacks users")
        if reasons:
            self.plan.steps.append(Publish(tuple(sorted(months)), tuple(lookups), reason=in_words(reasons)))

    def add_replay(self) -> None:
        if self._builds_actions or needs_replay(self.manifest):
            self.plan.steps.append(Replay(reason="the actions have changed"))

    def _why_standing(self) -> str | None:
        manifest, standing = self.manifest, self.manifest.standing
        if not self.served.has_standing:
            return "the store lacks it"
        if standing is None:
            return "retention has deleted decisions, or an earlier release published it"
        sources = [manifest.replay or Build(), *manifest.publishes.values(), *manifest.lookups.values()]
        if (
            self.plan.steps
            or has_unpublished_users(manifest)
            or any(source.serial > standing.serial for source in sources)
        ):
            return "what it is made from has changed"
        shape = standing_shape(manifest, self.settings, self.recipes, self.served.identity)
        return f"{OTHER_SETTINGS}, or what it must say of its input" if standing.shape != shape.name else None

    def rolled_back_months(self) -> list[Month]:
        """Those whose rollback took the standing out of service, and that the plan does not publish anew."""
        return [] if self.served.has_standing else sorted(self.served.rolled_back - set(self.plan.published_months))

    def add_standing(self) -> None:
        if not self.recipes.actions.is_on(self.settings):
            if self.served.has_standing:
                self.plan.steps.append(WithdrawStanding(reason="the section decisions is off"))
        elif not (self._builds_actions or self.manifest.actions_known_through()):
            self.plan.warnings.append("there is no standing yet: it needs a day that runs with the section decisions")
        else:
            self.add_replay()
            if months := self.rolled_back_months():
                self.plan.warnings.append(standing_is_withheld(months))
            elif why := self._why_standing():
                self.plan.steps.append(PublishStanding(reason=why))

    def add_oversight(self) -> None:
        """Also once after it is turned off, to take the page out of the store."""
        last, replay = self.manifest.oversight, self.manifest.replay
        shape = oversight_shape(self.settings, self.served.identity)
        will_replay = any(isinstance(step, Replay) for step in self.plan.steps)
        if not self.recipes.actions.is_on(self.settings) or not (will_replay or replay):
            return
        if shape and (will_replay or not last or (replay and replay.serial > last.serial)):
            self.plan.steps.append(Oversee(reason="the decisions have changed"))
        elif last and (not shape or last.shape != shape.name):
            self.plan.steps.append(Oversee(reason=OTHER_SETTINGS))


def standing_is_withheld(months: Sequence[Month]) -> str:
    return (
        f"the standing is out of service until {', '.join(map(str, months))}, which was rolled back, is published "
        "anew; if the standing is right all the same, run `uth publish --standing --accept`"
    )
