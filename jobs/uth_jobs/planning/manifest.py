"""The warehouse's record of itself: what its input held, and which intervals each table has.

Every survey of the input and every build takes the next serial number. So nothing is ever marked as out of date: an
interval is that if something that it needs has a later number, as `freshness.py` works out.
"""

import json
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import StrEnum

import cattrs

from uth_idl import finality, formats
from uth_idl.days import BEGINNING, Days, Month, end_ms, parse_day, stretches
from uth_idl.errors import Refused
from uth_idl.ids import other_kind_of_ids
from uth_idl.settings import Settings
from uth_jobs.planning import migrations
from uth_jobs.planning.feeds import Feed

HISTORY, FUTURE = str(BEGINNING), str(date.max)
"""The two intervals of `daily_actions` that are no day: all before its first day, and all after its last."""

UNKNOWN_SHAPE = ""
"""That of an interval from a warehouse of format 2 or earlier, which did not record what it was built from."""

_JSON = cattrs.Converter(omit_if_default=True)


class State(StrEnum):
    WHOLE = "whole"
    UNFINISHED = "unfinished"
    """From before its rows are written until after."""
    EXPIRED = "expired"
    """Retention has deleted its rows."""
    WITHDRAWN = "withdrawn"
    """It was served, and then rolled back."""


@dataclass(frozen=True)
class Build:
    """The record of one interval of one table."""

    serial: int = 0
    shape: str = UNKNOWN_SHAPE
    """Stands for what it needs and for the settings that bear on it. `Manifest.needs` has the former."""
    state: State = State.WHOLE
    as_of: str | None = None
    """Of a month, and of the decisions."""
    has_lost_rows: bool = False
    """Whether it keeps actions that the input no longer has."""


@dataclass
class DayRun:
    tables: dict[str, Build] = field(default_factory=dict)
    """The tables of daily counts, by name."""
    sections: list[str] = field(default_factory=list)
    folder: str | None = None
    """The input folder."""
    datasets: list[str] = field(default_factory=list)
    """Those that its input had."""
    labels: dict[str, dict[str, int]] = field(default_factory=dict)
    """For `post`, the day's applies of each label; for `account`, the accounts that had it."""
    is_early: bool = False
    """Whether it ran before it had ended."""
    is_imported: bool = False
    """Whether its rows came from `uth import daily`, so that no change of the input bears on them."""

    def has(self, state: State) -> bool:
        return any(build.state is state for build in self.tables.values())


@dataclass(frozen=True, kw_only=True)
class Cut:
    """How far the actions of a day that had not ended were taken in. Later ones wait for their time."""

    until_ms: int
    next_action_ms: int | None = None
    """The time of the earliest action that the input had, and that was not due yet."""
    last_action_ms: int | None = None
    """That of the latest such action of the day."""

    def has_action_due(self, ms: int) -> bool:
        return self.next_action_ms is not None and self.next_action_ms <= ms


@dataclass(frozen=True)
class Recent(Cut):
    """The record of `recent_actions`."""

    build: Build
    first: str
    """Its first day."""


@dataclass
class StoreEntry:
    """A serving store that the warehouse has published to."""

    name: str
    address: str | None
    """Its path, or its URL without the password."""
    relative: str | None = None
    """Its path from the warehouse, which still holds when the folder around both is moved."""
    identity: str | None = None
    """What the store calls itself, by which it is known at a new address."""
    warehouse: str | None = None
    """Where the warehouse lay when it published there."""


@dataclass
class Manifest:
    observation_days: int
    format_version: int = formats.FORMAT_VERSION
    text_ids: bool = False
    erased: list[str] = field(default_factory=list)
    store: str | None = None
    """The store of the last publish, if it was not the one in the warehouse."""
    stores: list[StoreEntry] = field(default_factory=list)
    """Every store that was published to, but for the one in the warehouse."""
    settings_used: dict[str, list[str]] = field(default_factory=dict)
    """For each job, the names of the settings that shaped its last run."""
    users_folder: str | None = None
    """The last input folder in which a run saw `users`."""
    has_takedowns: bool = False
    """Whether the input has ever had a file or a table of them. With their section off, no feed tells."""

    serial: int = 0
    feeds: dict[str, Feed] = field(default_factory=dict)
    needs: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each shape, how many days it looks back in each dataset."""

    day_runs: dict[str, DayRun] = field(default_factory=dict)
    actions: dict[str, Build] = field(default_factory=dict)
    """The intervals of `daily_actions`. Unlike the counts, it also has the days in a gap between those that ran."""
    early: Cut | None = None
    """Of the last of those days, if it was built before it had ended."""
    recent: Recent | None = None
    left_out: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each `LeftOut` and each day, how many actions are in no decision."""
    replay: Build | None = None
    """The table `decisions` is right up to the end of this one's day. Unless it is unfinished, it is as of then."""
    month_builds: dict[str, Build] = field(default_factory=dict)
    lookups: dict[str, Build] = field(default_factory=dict)
    """`users`, `post_links` and `completeness`."""
    publishes: dict[str, Build] = field(default_factory=dict)
    """By month."""
    standing: Build | None = None
    standing_token: int = 0
    """A random number that the store's standing has too, if it is that one."""
    standing_basis: str = ""
    """Stands for all but the decisions that its values were made from."""
    changed_users: int = 0
    """The serial number at which that table was last written. A standing with a later one has taken it in."""
    oversight: Build | None = None

    @classmethod
    def parse(cls, text: str, warehouse: str) -> "Manifest":
        with formats.manifest_values(text, warehouse) as values:
            migrations.migrate(values)
            return _JSON.structure(values, cls)

    @classmethod
    def of_local(cls, warehouse: str) -> "Manifest | None":
        text = formats.local_manifest(warehouse)
        return None if text is None else cls.parse(text, warehouse)

    def to_json(self) -> str:
        return json.dumps(_JSON.unstructure(self) | {"format_version": self.format_version}, sort_keys=True) + "\n"

    def require_kind_of_ids(self, text_ids: bool, warehouse: str) -> None:
        if text_ids != self.text_ids:
            raise other_kind_of_ids(warehouse, has_text_ids=self.text_ids)

    def require_window(self, settings: Settings, warehouse: str) -> None:
        """Refuses settings that differ in what is fixed for the life of a warehouse."""
        self.require_kind_of_ids(settings.inputs.text_ids, warehouse)
        if self.observation_days != settings.posts.observation_days:
            raise Refused(
                f"{warehouse} was built with a window of {self.observation_days} days, and [posts] observation_days is "
                f"{settings.posts.observation_days}; change the setting, or use a new warehouse"
            )

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    @property
    def span(self) -> Days | None:
        """From the warehouse's first day to its last, whether or not their runs finished."""
        return Days(parse_day(min(self.day_runs)), parse_day(max(self.day_runs))) if self.day_runs else None

    def runs(self) -> dict[date, DayRun]:
        return {parse_day(day): run for day, run in sorted(self.day_runs.items())}

    def has_run(self, day: date) -> bool:
        run = self.day_runs.get(str(day))
        return run is not None and not run.has(State.UNFINISHED)

    def gaps(self, days: Days) -> list[Days]:
        return stretches(day for day in days if not self.has_run(day))

    def action_days(self) -> dict[date, Build]:
        return {parse_day(day): build for day, build in sorted(self.actions.items()) if day not in (HISTORY, FUTURE)}

    def actions_known_through(self) -> date | None:
        """The last day up to whose end `daily_actions` lacks nothing."""
        days, history = self.action_days(), self.actions.get(HISTORY)
        if not days or history is None or history.state is State.UNFINISHED:
            return None
        whole = stretches(day for day, build in days.items() if build.state is not State.UNFINISHED)
        return whole[0].last if whole and whole[0].first == min(days) else None

    def refreshed_until(self) -> int | None:
        """The moment up to which `recent_actions` goes on from the days that are known, if it does."""
        known, recent = self.actions_known_through(), self.recent
        follows = known and recent and recent.first <= str(known + timedelta(1)) and recent.until_ms >= end_ms(known)
        return recent.until_ms if recent and follows else None

    def actions_expired_through(self) -> date:
        """Retention has deleted the actions up to this day, so what they led to can no longer change."""
        history = self.actions.get(HISTORY, Build())
        return parse_day(history.as_of) if history.as_of else BEGINNING

    def expire_actions(self, through: date) -> date | None:
        """Notes that retention deletes them, as far as they are known. Gives the last day that has none left."""
        if (known := self.actions_known_through()) is None:
            return None
        expired, held = max(min(through, known), self.actions_expired_through()), self.action_days().items()
        self.actions |= {str(day): replace(one, state=State.EXPIRED) for day, one in held if day <= expired}
        self.actions[HISTORY] = replace(self.actions[HISTORY], state=State.EXPIRED, as_of=str(expired))
        self.standing = None  # so that the next one is whole, and lacks the decisions that go with them
        return expired

    def has_expired(self, month: Month) -> bool:
        """Whether retention has deleted any day that the month is built from."""
        runs = (self.day_runs.get(str(day)) for day in Days(month.first, self.final_on(month)))
        return any(run and run.has(State.EXPIRED) for run in runs)

    def final_on(self, month: Month) -> date:
        return finality.final_on(month, self.observation_days)

    def days_needed(self, month: Month, as_of: date) -> Days:
        assert self.span
        return finality.days_needed(month, as_of, self.span.first, self.observation_days)

    def built_as_of(self, month: Month) -> date | None:
        build = self.month_builds.get(str(month))
        return parse_day(build.as_of) if build and build.as_of else None

    def is_published(self, month: Month) -> bool:
        """Whether the month's present build has reached a store. It may have been rolled back since."""
        publish = self.publishes.get(str(month))
        return publish is not None and publish.serial > self.month_builds[str(month)].serial

    def is_withdrawn(self, month: Month) -> bool:
        return self.is_published(month) and self.publishes[str(month)].state is State.WITHDRAWN

    def is_final(self, month: Month) -> bool:
        return (self.built_as_of(month) or date.min) >= self.final_on(month)

    def built_months(self) -> list[Month]:
        return sorted(map(Month.parse, self.month_builds))

    def final_months(self) -> list[Month]:
        return list(filter(self.is_final, self.built_months()))

    def months_built_from(self, days: Days) -> list[Month]:
        return [month for month in self.months_affected(days) if (self.built_as_of(month) or date.min) >= days.first]

    def months_affected(self, days: Days) -> list[Month]:
        span = self.span
        months = days.reaching_back(self.observation_days).months()
        return [month for month in months if span and month.last >= span.first]
