"""Which days may run, which look mistyped, and which are still to do."""

from datetime import UTC, date, datetime, timedelta

from uth_idl.days import Days, Month, listed, stretches
from uth_idl.errors import Refused, UthError
from uth_idl.manifest import Manifest

FAR_DAYS = 31
"""A day that lies further than this from all others is more likely a slip than a pause."""


class StaleDays(UthError):
    """Days hold rows that the input no longer gives."""

    def __init__(self, stale: list[date], to_run: Days) -> None:
        super().__init__(
            f"the input has changed, so {listed(stretches(stale))} must run again; "
            "until then the old reports are served"
        )
        self.to_run = to_run


def today() -> date:
    return datetime.now(UTC).date()


def require_begun(day: date) -> None:
    if day > today():
        raise Refused(f"{day} has not begun: it is {today()} in UTC; nothing was written")


def is_far(manifest: Manifest, days: Days) -> bool:
    """Whether other days have run, and none near these."""
    near = Days(days.first - timedelta(FAR_DAYS), days.last + timedelta(FAR_DAYS))
    return bool(manifest.days) and not any(day in near for day in manifest.entries())


def strays(manifest: Manifest) -> list[Days]:
    """Groups of days that lie far from the largest group, and have no final month of their own."""
    groups: list[Days] = []
    for stretch in stretches(manifest.entries()):
        is_near = groups and (stretch.first - groups[-1].last).days <= FAR_DAYS
        groups.append(Days(groups.pop().first, stretch.last) if is_near else stretch)
    ends = [month.last for month in manifest.final_months()]
    largest = max(reversed(groups), key=len, default=None)
    return [group for group in groups if group != largest and not any(end in group for end in ends)]


def days_to_catch_up(manifest: Manifest, first: date | None, last: date) -> list[Days]:
    """The days up to `last` that are missing, unfinished or stale, or that ran before they had ended."""
    entries, far = manifest.entries(), strays(manifest)
    first = first or min((day for day in entries if not any(day in group for group in far)), default=None)
    if first is None:
        raise Refused("no day has run in this warehouse; give --from with its first day")
    done = {day for day, entry in entries.items() if entry.expired or entry.is_settled}
    return stretches(set(Days(first, last)) - done) if first <= last else []


def months_to_catch_up(manifest: Manifest, last: date) -> list[Month]:
    """The months with daily rows up to `last` that are newer than what was built from them."""
    span = manifest.span
    if span is None or last < span.first:
        return []

    def is_behind(month: Month) -> bool:
        needed, entry = manifest.days_needed(month, last), manifest.months.get(str(month))
        is_built = entry is not None and not entry.stale and entry.as_of >= str(needed.last)
        return not (is_built or manifest.has_expired(month))

    return list(filter(is_behind, sorted({Month.of(day) for day in manifest.entries() if day <= last})))
