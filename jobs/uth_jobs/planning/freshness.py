"""The one answer to what is out of date. It needs the manifest alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import date, timedelta

from uth_idl.days import BEGINNING, Month, parse_day
from uth_jobs.planning.feeds import UNDATED
from uth_jobs.planning.manifest import FUTURE, HISTORY, UNKNOWN_SHAPE, Build, Manifest, State
from uth_jobs.planning.recipes import Needs


class _ByDay:
    """Numbers by the day, for asking many times about a range of days."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self._undated = numbers.get(UNDATED, 0)
        self._days = [parse_day(day).toordinal() for day in sorted(numbers)]
        self._numbers = [numbers[day] for day in sorted(numbers)]

    def greatest(self, last: date, days_back: int) -> int:
        first, end = bisect_left(self._days, last.toordinal() - days_back), bisect_right(self._days, last.toordinal())
        return max(self._undated, max(self._numbers[first:end], default=0))


class Freshness:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._changed = {name: _ByDay(feed.changed) for name, feed in manifest.feeds.items()}
        self._lost = {name: _ByDay(feed.lost) for name, feed in manifest.feeds.items()}

    def changed_datasets(self, build: Build, day: date, *, since: int = 0) -> list[str]:
        """Those that have gained or changed rows since the interval that ends on `day` was built from them."""
        feeds = self.manifest.feeds

        def has_changed(name: str, days_back: int) -> bool:
            built = feeds[name].first_serial if build.shape == UNKNOWN_SHAPE else build.serial
            return self._changed[name].greatest(day, days_back) > max(built, since)

        needs = self.manifest.needs.get(build.shape, {})
        return [name for name, days_back in needs.items() if name in feeds and has_changed(name, days_back)]

    def may_have_lost_rows(self, build: Build, needs: Needs, day: date) -> bool:
        """Whether the interval may hold what the present input would no longer give."""
        return build.shape == UNKNOWN_SHAPE or any(
            name in self._lost and self._lost[name].greatest(day, days_back) for name, days_back in needs.items()
        )

    def action_intervals(self) -> list[tuple[date, Build]]:
        """Each with its last day. That of the history is the day before the first."""
        days = self.manifest.action_days()
        ends = {HISTORY: min(days, default=BEGINNING) - timedelta(1), FUTURE: date.max}
        outer = [(end, self.manifest.actions[name]) for name, end in ends.items() if name in self.manifest.actions]
        return sorted([*days.items(), *outer], key=lambda pair: pair[0])

    def count_intervals(self) -> list[tuple[date, Build]]:
        built = ((day, run) for day, run in self.manifest.runs().items() if not run.is_imported)
        return [(day, build) for day, run in built for build in run.tables.values()]

    def stale_among(self, intervals: Iterable[tuple[date, Build]], state: State, *, since: int = 0) -> list[date]:
        """The days that have run, or those nearest to them, whose input has changed since."""
        span = self.manifest.span
        stale = {day for day, one in intervals if one.state is state and self.changed_datasets(one, day, since=since)}
        return sorted({min(max(day, span.first), span.last) for day in stale}) if span else []

    def is_month_stale(self, month: Month) -> bool:
        """Whether a day that it was built from has been built again since."""
        build, as_of = self.manifest.month_builds[str(month)], self.manifest.built_as_of(month)
        assert as_of
        runs = (self.manifest.day_runs.get(str(day)) for day in self.manifest.days_needed(month, as_of))
        return build.state is State.UNFINISHED or any(
            run is None or any(one.serial > build.serial for one in run.tables.values()) for run in runs
        )

    def lost_days(self) -> list[date]:
        """Those that keep what the input has lost. The first day stands for all before it."""
        span, expired = self.manifest.span, self.manifest.actions_expired_through()
        if span is None:
            return []
        lost = {parse_day(day) for feed in self.manifest.feeds.values() for day in feed.lost}
        lost |= {day for day, build in self.action_intervals() if build.has_lost_rows and day > expired}
        runs, shown = self.manifest.runs(), {min(max(day, span.first), span.last) for day in lost}
        return sorted(day for day in shown if not (day in runs and runs[day].has(State.EXPIRED)))
