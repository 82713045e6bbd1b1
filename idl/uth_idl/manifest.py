"""The warehouse's record of itself: its format, its window, and which days and months it holds."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from datetime import date, timedelta

import cattrs

from uth_idl.days import Days, Month, parse_day, stretches
from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"


@dataclass
class DayEntry:
    complete: bool
    """False from before the first of the day's tables is written until after the last."""
    run_id: str
    expired: bool = False
    """Whether retention has deleted the day's rows."""
    sections: list[str] = field(default_factory=list)
    """The sections that need daily rows of their own, and have them."""
    input: str | None = None
    """The folder that the day was read from."""


@dataclass
class MonthEntry:
    as_of: str
    stale: bool = False
    """Whether a day that it was built from has run again since."""


def erasure_digest(user_id: int) -> str:
    """What is kept of an erased user, so that later runs can leave them out."""
    return hashlib.sha256(str(user_id).encode()).hexdigest()


@dataclass
class Manifest:
    observation_days: int
    format_version: int = FORMAT_VERSION
    days: dict[str, DayEntry] = field(default_factory=dict)
    months: dict[str, MonthEntry] = field(default_factory=dict)
    erased: list[str] = field(default_factory=list)
    store: str | None = None
    """The store of the last publish, if it was not the one in the warehouse."""

    @classmethod
    def parse(cls, text: str, warehouse: str) -> "Manifest":
        try:
            values = json.loads(text)
            if values["format_version"] > FORMAT_VERSION:
                raise Refused(
                    f"the warehouse {warehouse} has format {values['format_version']}, "
                    f"and this uth reads up to format {FORMAT_VERSION}; upgrade uth"
                )
            return cattrs.structure(values, cls)
        except (ValueError, KeyError, TypeError, cattrs.BaseValidationError) as error:
            raise UthError(f"{FILE_NAME} in {warehouse} is damaged; restore it from a backup") from error

    @classmethod
    def of_local(cls, warehouse: str) -> "Manifest | None":
        """The manifest of a warehouse on this machine, if there is one."""
        folder = local_path(warehouse)
        if folder is None or not (folder / FILE_NAME).exists():
            return None
        return cls.parse((folder / FILE_NAME).read_text(encoding="utf-8"), warehouse)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, sort_keys=True) + "\n"

    @property
    def span(self) -> Days | None:
        """From the warehouse's first day to its last, whether or not their runs finished."""
        return Days(parse_day(min(self.days)), parse_day(max(self.days))) if self.days else None

    def has_run(self, day: date) -> bool:
        entry = self.days.get(str(day))
        return entry is not None and entry.complete

    def gaps(self, days: Days) -> list[Days]:
        return stretches(day for day in days if not self.has_run(day))

    def has_expired(self, month: Month) -> bool:
        """Whether retention has deleted any day that the month is built from."""
        first, last = str(month.first), str(self.final_on(month))
        return any(entry.expired for day, entry in self.days.items() if first <= day <= last)

    def final_on(self, month: Month) -> date:
        """The last day whose run can change the month."""
        return month.last + timedelta(self.observation_days)

    def built_as_of(self, month: Month) -> date | None:
        entry = self.months.get(str(month))
        return parse_day(entry.as_of) if entry else None

    def is_final(self, month: Month) -> bool:
        return (self.built_as_of(month) or date.min) >= self.final_on(month)

    def months_affected(self, days: Days) -> list[Month]:
        span = self.span
        months = days.reaching_back(self.observation_days).months()
        return [month for month in months if span and month.last >= span.first]

    def record_days(self, days: Days, entry: DayEntry) -> None:
        self.days.update({str(day): replace(entry) for day in days})
        for month in self.months_affected(days):
            as_of = self.built_as_of(month)
            if as_of and as_of >= days.first:
                self.months[str(month)].stale = True
