"""Days, countries, sources and figures in plain words."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

import iso3166

from uth_idl.cohorts import ALL
from uth_idl.days import DAY_MS, Days, Month, from_ms
from uth_idl.sections import WORLDWIDE
from uth_idl.sources import APPLIED_BY
from uth_idl.text import counted
from uth_reporting.page.parts import Share
from uth_reporting.page.reading import Comparison
from uth_reporting.percentages import of_hundredths

# Where the standard's name is not the one that people use, and cutting it at its comma would not do.
_EVERYDAY_NAMES = {
    "CD": "the Democratic Republic of the Congo",
    "GB": "the United Kingdom",
    "KP": "North Korea",
    "KR": "South Korea",
    "US": "the United States",
    "VG": "the British Virgin Islands",
    "VI": "the US Virgin Islands",
    "EU": "the European Union",
    WORLDWIDE: "every country",
}


def day_in_words(day: date) -> str:
    return f"{day.day} {Month.of(day).name}"


def dated(day: date) -> str:
    return f"{day_in_words(day)} {day.year}"


def dated_ms(ms: int) -> str:
    return dated(from_ms(ms).date())


def timed_ms(ms: int) -> str:
    return f"{from_ms(ms):%H:%M} on {dated_ms(ms)} (UTC)"


def dated_expiry(ms: int) -> str:
    """With its time, since a limit may last only hours."""
    return dated_ms(ms) if ms % DAY_MS == 0 else timed_ms(ms)


def days_in_words(days: Days) -> str:
    if days.first == days.last:
        return day_in_words(days.first)
    first = days.first.day if len(days.months()) == 1 else day_in_words(days.first)
    return f"{first} to {day_in_words(days.last)}"


def is_whole_month(days: Days) -> bool:
    month = Month.of(days.first)
    return days == Days(month.first, month.last)


def during(days: Days) -> str:
    """Like `in July 2026`, or `from 20 to 31 July 2026`."""
    if is_whole_month(days):
        return f"in {Month.of(days.first).title}"
    if days.first.year != days.last.year:
        return f"from {dated(days.first)} to {dated(days.last)}"
    return f"{'on' if len(days) == 1 else 'from'} {days_in_words(days)} {days.last.year}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def country_name(code: str) -> str:
    country = iso3166.countries_by_alpha2.get(code.upper())
    return _EVERYDAY_NAMES.get(code.upper()) or (country.apolitical_name.partition(",")[0] if country else code)


def title_from_id(label: str) -> str:
    """For a label to which the catalog gives no title."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", label.lstrip("!"))
    return " ".join(spaced.split()).capitalize() or label


def shares(counts: Mapping[str, int], unit: str) -> list[Share]:
    found, start = [], 0.0
    for source in (source for source in APPLIED_BY if counts.get(source)):
        width = 100 * counts[source] / sum(counts.values())
        found.append(Share(source, APPLIED_BY[source], counted(counts[source], unit), start, width))
        start += width
    return found


def comparison(peers: Comparison | None, unit: str) -> str | None:
    if peers is None:
        return None
    traits = [
        f"{amount} {noun}" for amount, noun in ((peers.followers, "followers"), (peers.posts, "posts")) if amount != ALL
    ]
    cohort = f"with {' and '.join(traits)}" if traits else "that posted"
    half, most = (rate if rate == of_hundredths(0) else f"{rate} or less" for rate in (peers.p50, peers.p90))
    spread = f"At least nine in ten have {most}" if half == most else f"Half have {half}, and nine in ten have {most}"
    return (
        f"You had it on {peers.rate} of your {unit}. Among the {peers.accounts:,} accounts {cohort} this month, "
        f"the average is {peers.mean}. {spread}."
    )
