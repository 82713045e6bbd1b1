"""The UTC calendar: days, ranges of days and months."""

import calendar
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from uth_idl.errors import Refused

DAY_MS = 86_400_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
SNOWFLAKE_SHIFT = 22

EARLIEST_MS, LATEST_MS = 10**11, 10**14
"""The bounds of a believable time in milliseconds. Outside them it is in another unit."""

BEGINNING = date(1971, 1, 1)
"""No row is this old."""

_YEARS = range(1971, 5000)
# Not calendar.month_name, which follows the machine's locale.
_MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


def today() -> date:
    return datetime.now(UTC).date()


def now_ms() -> int:
    return to_ms(datetime.now(UTC))


def require_begun(day: date) -> None:
    if day > today():
        raise Refused(f"{day} has not begun: it is {today()} in UTC; nothing was written")


def epoch_day(day: date) -> int:
    return (day - EPOCH.date()).days


def start_ms(day: date) -> int:
    return epoch_day(day) * DAY_MS


def end_ms(day: date) -> int:
    """The first millisecond after the day."""
    return start_ms(day) + DAY_MS


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(milliseconds=1)


def from_ms(ms: int) -> datetime:
    return EPOCH + timedelta(milliseconds=ms)


def iso_seconds(ms: int) -> str:
    return from_ms(ms).strftime("%Y-%m-%dT%H:%M:%SZ")


def to_yyyymmdd(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def from_yyyymmdd(number: int) -> date:
    return date(number // 10_000, number // 100 % 100, number % 100)


def parse_moment(text: str) -> datetime:
    """An ISO 8601 time. One without an offset is UTC."""
    try:
        moment = datetime.fromisoformat(text)
        if moment.year in _YEARS:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError:
        pass
    raise Refused(f"{text!r} is not a time; write it like 2026-08-15T00:00:00Z")


def parse_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
        if day.year in _YEARS:
            return day
    except ValueError:
        pass
    raise Refused(f"{text!r} is not a day; write it as YYYY-MM-DD")


@dataclass(frozen=True)
class Days:
    """A range of days, both ends included."""

    first: date
    last: date

    def __post_init__(self) -> None:
        if self.first > self.last:
            raise Refused(f"the first day, {self.first}, is after the last, {self.last}")

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __iter__(self) -> Iterator[date]:
        return (self.first + timedelta(offset) for offset in range(len(self)))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last

    def outside(self, others: Collection["Days"]) -> list[date]:
        return [day for day in self if not any(day in some for some in others)]

    def reaching_back(self, count: int) -> "Days":
        return Days(self.first - timedelta(count), self.last)

    def months(self) -> list["Month"]:
        return sorted({Month.of(day) for day in self})


def stretches(days: Iterable[date]) -> list[Days]:
    """Days as the fewest ranges."""
    found: list[Days] = []
    for day in sorted(days):
        follows = found and found[-1].last + timedelta(1) == day
        found.append(Days(found.pop().first if follows else day, day))
    return found


@dataclass(frozen=True, order=True)
class Month:
    year: int
    number: int

    @classmethod
    def of(cls, day: date) -> "Month":
        return cls(day.year, day.month)

    @classmethod
    def from_bucket(cls, bucket: int) -> "Month":
        return cls(*divmod(bucket, 100))

    @classmethod
    def parse(cls, text: str) -> "Month":
        match = re.fullmatch(r"([0-9]{4})-(0[1-9]|1[0-2])", text)
        if not match or int(match[1]) not in _YEARS:
            raise Refused(f"{text!r} is not a month; write it as YYYY-MM")
        return cls(int(match[1]), int(match[2]))

    @property
    def bucket(self) -> int:
        return self.year * 100 + self.number

    @property
    def first(self) -> date:
        return date(self.year, self.number, 1)

    @property
    def last(self) -> date:
        return date(self.year, self.number, calendar.monthrange(self.year, self.number)[1])

    @property
    def name(self) -> str:
        return _MONTH_NAMES[self.number - 1]

    @property
    def title(self) -> str:
        return f"{self.name} {self.year}"

    def previous(self) -> "Month":
        return Month.of(self.first - timedelta(1))

    def __str__(self) -> str:
        return f"{self.year}-{self.number:02}"


def listed(ranges: Iterable[Days]) -> str:
    return ", ".join(map(str, ranges))
