"""The tables `[inputs.quiet_days]` and `[inputs.missing_days]`, which list some days of each feed."""

from dataclasses import dataclass, fields
from datetime import timedelta

from uth_idl.days import Days, parse_day, today
from uth_idl.errors import Refused
from uth_idl.tomlfile import DaysOrTexts

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LONGEST_HOLIDAY = timedelta(31)


def _days(text: str) -> Days:
    """As a warning prints them."""
    first, *rest = (parse_day(end.strip()) for end in text.split(" to ", 1))
    return Days(first, rest[0] if rest else first)


@dataclass(frozen=True)
class DaysByFeed:
    posts: DaysOrTexts = ()
    label_events: DaysOrTexts = ()
    account_label_events: DaysOrTexts = ()
    takedown_events: DaysOrTexts = ()

    def __post_init__(self) -> None:
        for feed in FEEDS:
            try:
                self.of(feed)
            except Refused as error:
                raise ValueError(f'{feed}: {error}; a range is like "2026-12-24 to 2026-12-26"') from error

    def _texts(self, feed: str) -> list[str]:
        return [str(entry).lower() for entry in getattr(self, feed)]

    def of(self, feed: str) -> list[Days]:
        return list(map(_days, self._texts(feed)))


FEEDS = tuple(feed.name for feed in fields(DaysByFeed))
"""Those without which a label can come or go unseen."""


@dataclass(frozen=True)
class QuietDays(DaysByFeed):
    """It may also name weekdays."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for feed in FEEDS:
            for days in self.of(feed):
                if days.last - max(days.first, today()) > _LONGEST_HOLIDAY:
                    raise ValueError(f"{feed}: {days} would leave it unwatched for over a month; is the year right?")

    def of(self, feed: str) -> list[Days]:
        return [_days(text) for text in self._texts(feed) if text not in _WEEKDAYS]

    def weekdays_of(self, feed: str) -> list[int]:
        return [_WEEKDAYS.index(text) for text in self._texts(feed) if text in _WEEKDAYS]
