"""From the manifest, with the input as last surveyed, and a request to a plan. There is a function for each command."""

from collections.abc import Sequence
from datetime import date, timedelta

from uth_idl.days import BEGINNING, Days, Month, from_ms, listed, start_ms, stretches
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_jobs.planning import retention, schedule, silence
from uth_jobs.planning.daily import ACTION_IS_DUE, OTHER_SETTINGS, DailyPlanner, in_words
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Manifest, State
from uth_jobs.planning.recipes import Recipes, Shape
from uth_jobs.planning.request import Request, Served
from uth_jobs.planning.serving import ServingPlanner, needs_replay, standing_is_withheld
from uth_jobs.planning.steps import (
    Compact,
    DropMonths,
    ExpireDays,
    ForgetDays,
    KeepOldFiles,
    Plan,
    Publish,
    PublishStanding,
    Replay,
    TakeInRecent,
    WithdrawStanding,
)


def _catch_up_from(day: date) -> str:
    return f"`uth run --catch-up --from {day}`"


def _silences(found: silence.Silences) -> list[str]:
    silent = [
        f"{name} usually has rows, and has had none since {since}; a later catch-up takes in any that come"
        for name, since in found.silent_since.items()
    ]
    outages = [
        f"{name} usually has rows, and has few or none for {listed(days)}, so pages say that some seem to be "
        "missing; add them, or list the days or weekdays under [inputs.quiet_days] if nothing happened, or the days "
        "under [inputs.missing_days] if their rows are lost"
        for name, days in found.unlisted_outages().items()
    ]
    return silent + outages


def _warnings(daily: DailyPlanner) -> list[str]:
    """Of what the steps leave as it is."""
    manifest, freshness, found = daily.manifest, daily.freshness, []
    if not daily.request.is_by_name:
        slip = "is far from the other days; if that was a slip, `uth forget` undoes it"
        found += [f"{far} {slip}" for far in schedule.strays(manifest)]
    intervals = freshness.count_intervals()
    if daily.recipes.actions.is_on(daily.settings):
        intervals += freshness.action_intervals()
    if old := [day for day in freshness.stale_among(intervals, State.WHOLE) if day < daily.horizon]:
        found.append(
            f"the input of {listed(stretches(old))} has changed, and that is before the days that a run rechecks; "
            f"{_catch_up_from(old[0])} takes it in"
        )
    reshaped, first = daily.days_with_other_settings(), min([daily.horizon, *daily.days_to_run])
    are_new = reshaped and reshaped[-1] >= min(first, max(manifest.runs()))  # so that it is said once
    if are_new and reshaped[0] < first:
        found.append(f"the new settings hold from {first}; {_catch_up_from(reshaped[0])} gives them to all days")
    return found + _silences(silence.through(manifest, daily.settings, daily.request.last))


def _beyond_retention(daily: DailyPlanner, *, since: int = 0) -> list[date]:
    """The days whose input has changed, and which bear on something that retention keeps from being built again."""
    manifest, freshness, named = daily.manifest, daily.freshness, daily.request.named or ()
    intervals = [(day, build) for day, build in freshness.count_intervals() if day not in named]
    if daily.recipes.actions.is_on(daily.settings):
        intervals += freshness.action_intervals()
    days = set(freshness.stale_among(intervals, State.EXPIRED, since=since))
    expired = [day for day, run in manifest.runs().items() if run.has(State.EXPIRED) and day not in named]
    for month in manifest.built_months():
        if any(month.first <= day <= manifest.final_on(month) for day in expired):
            build, end = manifest.month_builds[str(month)], manifest.final_on(month)
            days |= {end} if freshness.changed_datasets(build, end, since=since) else set()
    return sorted(days)


def plan_run(manifest: Manifest, served: Served | None, request: Request, settings: Settings, recipes: Recipes) -> Plan:
    """Without `served`, only the daily tables are built."""
    daily = DailyPlanner(manifest, request, settings, recipes)
    plan = Plan([*daily.steps()], _warnings(daily))
    cause = "has changed, but retention has deleted what it takes to bring the reports or the decisions in line"
    if blocked := [day for day in _beyond_retention(daily) if day >= daily.horizon]:
        plan.failure = (
            f"the input of {listed(stretches(blocked))} {cause}; fill a new warehouse. To go on with this one, "
            "run later days only, and set [inputs] recheck_days below [retention] daily_days"
        )
        if request.is_by_name:
            raise Refused(f"{plan.failure}. Nothing was written")
    elif old := _beyond_retention(daily, since=manifest.serial - 1):  # the last survey has found this
        plan.warnings.append(f"the input of {listed(stretches(old))} {cause}")
    if served is not None and (manifest.day_runs or plan.steps):
        serving = ServingPlanner(manifest, served, settings, recipes, plan)
        serving.add_months(request)
        serving.add_publish(daily.horizon)
        serving.warn_of_empty_lookups()
        serving.add_standing()
        serving.add_oversight()
    return plan


def plan_publish(
    manifest: Manifest, served: Served | None, months: Sequence[Month], settings: Settings, recipes: Recipes
) -> Plan:
    """Without `served`, the standing stays as it is."""
    plan = Plan([Publish(tuple(months), recipes.lookups)])
    if served is not None:
        ServingPlanner(manifest, served, settings, recipes, plan).add_standing()
    return plan


def plan_standing(manifest: Manifest, served: Served, settings: Settings, recipes: Recipes, *, accept: bool) -> Plan:
    """`users` goes first, since it says who is suspended."""
    serving = ServingPlanner(manifest, served, settings, recipes, Plan())
    if not accept and (months := serving.rolled_back_months()):
        raise Refused(standing_is_withheld(months))
    serving.add_publish(None)
    serving.add_replay()
    serving.plan.steps.append(PublishStanding())
    return serving.plan


def _why_recent(manifest: Manifest, now_ms: int, shape: Shape) -> str | None:
    recent, today = manifest.recent, from_ms(now_ms).date()
    if recent is None or manifest.refreshed_until() is None or recent.build.as_of != str(today):
        return "this day has had no refresh"
    if recent.build.shape != shape.name:
        return OTHER_SETTINGS
    if recent.has_action_due(now_ms):
        return ACTION_IS_DUE
    return in_words(f"{name} has changed" for name in Freshness(manifest).changed_datasets(recent.build, today)) or None


def plan_refresh(manifest: Manifest, served: Served, now_ms: int, settings: Settings, recipes: Recipes) -> Plan:
    """The counts and the months are left to a catch-up. With no step, the standing holds as it is until now."""
    last = schedule.day_to_judge(manifest.runs())
    daily, plan = DailyPlanner(manifest, Request(None, last), settings, recipes), Plan()
    if actions := daily.action_step():
        plan.steps.append(actions)
    first = (actions.days.last if actions else manifest.actions_known_through() or last) + timedelta(1)
    if start_ms(first) <= now_ms and (why := _why_recent(manifest, now_ms, recipes.actions.shape(settings))):
        plan.steps.append(TakeInRecent(first, now_ms, reason=why))
    serving = ServingPlanner(manifest, served, settings, recipes, plan)
    serving.add_publish(None)
    serving.add_standing()
    plan.warnings += _silences(silence.of_decisions(manifest, settings))
    return plan


def _forgotten_actions(manifest: Manifest, days: Days) -> Days | None:
    """The first days take the history with them, and the last days all that follows the days that are left."""
    held, left = manifest.action_days(), [day for day in manifest.runs() if day not in days]
    if not left:
        return Days(BEGINNING, date.max)
    if not any(day in days for day in held):
        return None
    judged = schedule.day_to_judge(left)
    first = BEGINNING if min(held) in days else min(days.first, judged + timedelta(1))
    expired, last = manifest.actions_expired_through(), date.max if days.last > judged else days.last
    first = first if expired == BEGINNING else max(first, expired + timedelta(1))
    return Days(first, last) if first <= last else None


def plan_forget(manifest: Manifest, days: Days) -> Plan:
    """`days` begins and ends with one that has run."""
    plan, actions = Plan(), _forgotten_actions(manifest, days)
    if months := manifest.months_built_from(days):
        plan.steps.append(DropMonths(tuple(months)))
    if actions and manifest.replay:
        plan.warnings.append("the standing is out of service until the next run, or `uth run --catch-up`")
        plan.steps += [WithdrawStanding(), ForgetDays(days, actions), Replay()]
    else:
        plan.steps.append(ForgetDays(days, actions))
    return plan


def plan_maintain(manifest: Manifest, settings: Settings) -> Plan:
    plan = Plan([KeepOldFiles()])
    if through := retention.last_month_of_daily_rows_to_delete(manifest, settings.retention):
        plan.steps += [*[Replay()] * needs_replay(manifest), ExpireDays(through.last)]
        freshness = Freshness(manifest)
        stale = freshness.stale_among([*freshness.count_intervals(), *freshness.action_intervals()], State.WHOLE)
        if missed := [day for day in stale if day <= through.last]:
            plan.warnings.append(
                f"the input of {listed(stretches(missed))} has changed, and its rows are deleted with that not taken in"
            )
    first_kept = retention.first_month_kept(manifest, settings.retention)
    if first_kept and (months := [month for month in manifest.built_months() if month < first_kept]):
        plan.steps.append(DropMonths(tuple(months)))
    plan.steps.append(Compact())
    return plan
