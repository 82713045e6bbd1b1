"""What a run is asked for, and what it finds in the serving store."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from uth_idl.days import BEGINNING, Days, Month
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_jobs.planning import schedule
from uth_jobs.planning.manifest import Manifest, State


@dataclass(frozen=True)
class Request:
    first: date | None
    """None for a catch-up from the warehouse's first day."""
    last: date
    is_by_name: bool = False
    """Whether the days run whatever the manifest says of them. Otherwise it is a catch-up."""

    @classmethod
    def by_name(cls, days: Days) -> "Request":
        return cls(days.first, days.last, is_by_name=True)

    @property
    def named(self) -> Days | None:
        return Days(self.first, self.last) if self.is_by_name and self.first else None

    def days(self, manifest: Manifest) -> list[date]:
        """Those that must have run afterwards."""
        first = self.first or schedule.first_trusted_day(manifest)
        if first is None:
            raise Refused("no day has run in this warehouse; give --from with its first day")
        return list(Days(first, self.last)) if first <= self.last else []

    def horizon(self, settings: Settings) -> date:
        """The first day that is built again if it is out of date."""
        return min(self.first or self.last, self.last - timedelta(settings.inputs.recheck_days - 1))

    def rerun(self, manifest: Manifest) -> Days | None:
        """The named days that have run or been refreshed. These follow the input, also where it has lost rows."""
        refreshed = manifest.recent.first if manifest.recent else str(date.max)
        again = [day for day in self.named or () if str(day) in manifest.day_runs or str(day) >= refreshed]
        if not again:
            return None
        return Days(BEGINNING if again[0] == schedule.first_trusted_day(manifest) else again[0], again[-1])

    def days_to_run(self, manifest: Manifest) -> list[date]:
        """Those that are built whatever the input holds."""

        def is_done(day: date) -> bool:
            run = manifest.day_runs.get(str(day))
            return run is not None and (run.has(State.EXPIRED) or not (run.has(State.UNFINISHED) or run.is_early))

        return [day for day in self.days(manifest) if self.is_by_name or not is_done(day)]


class Served(NamedTuple):
    """What the serving store holds. By default there is none."""

    identity: str | None = None
    months: frozenset[Month] = frozenset()
    rolled_back: frozenset[Month] = frozenset()
    has_users: bool = False
    has_standing: bool = False
