"""What a plan is made of. Each step is safe to repeat."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from uth_idl.days import Days, Month, iso_seconds


@dataclass(frozen=True, kw_only=True)
class Step:
    reason: str = "asked for"

    def describe(self) -> str:
        raise NotImplementedError

    def as_json(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(json.dumps(vars(self), default=str))
        return {"step": type(self).__name__, "does": self.describe()} | details


@dataclass(frozen=True)
class BuildDays(Step):
    days: Days
    tables: tuple[str, ...]
    keeping: Mapping[str, tuple[Days, ...]] = field(default_factory=dict)
    """For a table, the days on which it keeps what the input has lost. On any other it follows the input."""
    with_history: bool = False
    """Whether `daily_actions` also gets all before the days. It always gets all that is known after them."""

    def describe(self) -> str:
        return f"build {self.days} of {', '.join(self.tables)}" + ", with all earlier actions" * self.with_history


@dataclass(frozen=True)
class Replay(Step):
    def describe(self) -> str:
        return "replay the actions that changed into decisions"


@dataclass(frozen=True)
class TakeInRecent(Step):
    first: date
    until_ms: int

    def describe(self) -> str:
        return f"take in the actions from {self.first} to {iso_seconds(self.until_ms)}"


@dataclass(frozen=True)
class BuildMonth(Step):
    month: Month
    as_of: date

    def describe(self) -> str:
        return f"build {self.month} as of {self.as_of}"


@dataclass(frozen=True)
class Publish(Step):
    months: tuple[Month, ...]
    lookups: tuple[str, ...] = ()
    """Those of the input's `users`, `post_links` and `completeness` that are loaded too, if it has them."""

    def describe(self) -> str:
        return f"publish {', '.join([*map(str, self.months), *self.lookups]) or 'users'}"


@dataclass(frozen=True)
class PublishStanding(Step):
    def describe(self) -> str:
        return "publish the standing"


@dataclass(frozen=True)
class Oversee(Step):
    def describe(self) -> str:
        return "look for drift, and bring the operator's page up to date"


@dataclass(frozen=True)
class WithdrawStanding(Step):
    def describe(self) -> str:
        return "take the standing out of service"


@dataclass(frozen=True)
class DropMonths(Step):
    months: tuple[Month, ...]

    def describe(self) -> str:
        return f"delete {', '.join(map(str, self.months))}, also from the stores"


@dataclass(frozen=True)
class ForgetDays(Step):
    days: Days
    actions: Days | None
    """The days that lose their actions, which may reach into the history or the future."""

    def describe(self) -> str:
        return f"forget {self.days}"


@dataclass(frozen=True)
class ExpireDays(Step):
    through: date

    def describe(self) -> str:
        return f"delete the daily rows through {self.through}"


@dataclass(frozen=True)
class KeepOldFiles(Step):
    """It must come before any other commit, which would go by the old setting."""

    def describe(self) -> str:
        return "set how long each table keeps its old files"


@dataclass(frozen=True)
class Compact(Step):
    def describe(self) -> str:
        return "compact the tables, and delete their old files"


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None
    """Why the result will not be that of a clean run. The command fails with it, once it has done what it can."""

    @property
    def published_months(self) -> list[Month]:
        return [month for step in self.steps if isinstance(step, Publish) for month in step.months]
