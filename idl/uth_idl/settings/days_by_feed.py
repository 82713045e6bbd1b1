"""The tables `[inputs.quiet_days]` and `[inputs.missing_days]`, which list some days of each feed."""

from dataclasses import dataclass, fields

from uth_idl.days import Days, parse_day
from uth_idl.errors import Refused


def _days(text: str) -> Days:
    """As a warning prints them."""
    first, *rest = (parse_day(end.strip()) for end in text.split(" to ", 1))
    return Days(first, rest[0] if rest else first)


@dataclass(frozen=True)
class DaysByFeed:
    posts: tuple[str, ...] = ()
    label_events: tuple[str, ...] = ()
    account_label_events: tuple[str, ...] = ()
    takedown_events: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for feed in FEEDS:
            try:
                self.of(feed)
            except Refused as error:
                raise ValueError(f'{feed}: {error}; a range is like "2026-12-24 to 2026-12-26"') from error

    def of(self, feed: str) -> list[Days]:
        return list(map(_days, getattr(self, feed)))


FEEDS = tuple(feed.name for feed in fields(DaysByFeed))
"""Those without which a label can come or go unseen."""
