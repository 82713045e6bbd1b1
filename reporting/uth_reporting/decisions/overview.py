"""`uth decisions --format html`: the operator's page."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from uth_idl.days import Days, Month, parse_day
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_reporting.decisions.figures import FLOOR, LEGEND, READABLE, Figures, at_least
from uth_reporting.oversight.attention import Attention, DetectorDays
from uth_reporting.templating import SELF_CONTAINED, environment

GROUPINGS = (("source",), ("day", "source"), ("label", "source"))
"""What the charts need."""

SOURCES = {AUTOMATED: "Rules", LLM: "AI models", MANUAL: "People", UNKNOWN: "Not recorded"}

_MOST_LABELS, _MOST_DETECTORS, _MOST_COLUMNS = 10, 12, 93
_FEWEST_FOR_THE_AXIS = 30
_REVERSED = "reversed"


class Period(NamedTuple):
    first: date
    decisions: Counter[str]
    """By source, or apart for those that were reversed."""


class Timeline(NamedTuple):
    unit: str
    periods: list[Period]
    top: int
    """Of the axis."""


def _difference(pairs: Sequence[tuple[Figures, Figures]]) -> int:
    """1 if the first are surely reversed more often than the second, -1 if less, and else 0.

    The pairs count by Mantel and Haenszel's weights, and their intervals are combined as Newcombe does for one.
    """
    difference, below, above = 0.0, [], []
    for one, other in pairs:
        weight = one.decisions * other.decisions / (one.decisions + other.decisions)
        first, second = one.reversed, other.reversed
        difference += weight * (first.value - second.value)
        below += [weight * (first.value - first.low), weight * (second.high - second.value)]
        above += [weight * (first.high - first.value), weight * (second.value - second.low)]
    return (difference > math.hypot(*below)) - (-difference > math.hypot(*above))


def verdict(by_source: Sequence[Figures]) -> str:
    """Whether models can be trusted more than rules. Rows that are by label too are compared only within a label."""
    if not by_source:
        return "No decision started in these days."
    rules, models = (
        {row.group.get("label"): row for row in by_source if row.group["source"] == source}
        for source in (AUTOMATED, LLM)
    )
    if missing := [name for rows, name in ((rules, "rules"), (models, "models")) if not rows]:
        return f"Rules and AI models cannot be compared: in these days, {' and '.join(missing)} decided nothing."
    pairs = [(models[label], rules[label]) for label in models if label in rules]
    if not pairs:
        return "Rules and AI models cannot be compared: they decided different labels."
    are_less = any(model.reversed.is_surely_below(rule.reversed) for model, rule in pairs)
    are_more = any(rule.reversed.is_surely_below(model.reversed) for model, rule in pairs)
    if are_less and are_more:
        return "The labels disagree: people reversed AI models more often than rules on some, and less often on others."
    if difference := _difference(pairs):
        return f"People reversed AI models {'more' if difference > 0 else 'less'} often than rules."
    return "These decisions cannot tell AI models from rules: the difference may be chance."


def _round_top(value: float) -> float:
    """The end of an axis: 2, 4, 6, 8 or 10 times a power of ten, so that its half is round too."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (2, 4, 6, 8, 10) if step * power >= value)


def _periods(days: Days) -> tuple[str, dict[date, date]]:
    """The shortest of day, week and month that leaves the columns wide enough, and the start of each day's."""
    units = {
        "day": {day: day for day in days},
        "week": {day: day - timedelta(day.weekday()) for day in days},
        "month": {day: Month.of(day).first for day in days},
    }
    unit = next((name for name, starts in units.items() if len(set(starts.values())) <= _MOST_COLUMNS), "month")
    return unit, units[unit]


def _timeline(counts: Sequence[tuple[date, str, int]], days: Days) -> Timeline:
    unit, starts = _periods(days)
    sums: dict[date, Counter[str]] = {start: Counter() for start in starts.values()}
    for day, kind, count in counts:
        sums[starts[day]][kind] += count
    top = _round_top(max(1, *(period.total() for period in sums.values())))
    return Timeline(unit, [Period(*pair) for pair in sums.items()], round(top))


def _from_the_first(found: Iterable[date], days: Days) -> Days:
    first = min(found, default=days.first)
    return Days(first, max(first, days.last))


def timeline(by_day: Sequence[Figures], days: Days) -> Timeline:
    """It begins with the first decision."""
    counts = [(parse_day(row.group["day"]), row.group["source"], row.decisions) for row in by_day]
    return _timeline(counts, _from_the_first((day for day, _, _ in counts), days))


def _of_detectors(detectors: Sequence[DetectorDays], days: Days) -> list[tuple[DetectorDays, Timeline]]:
    """All over the same days."""
    shown = _from_the_first((day for one in detectors for day in one.decisions), days)

    def counts(one: DetectorDays) -> list[tuple[date, str, int]]:
        others = [(day, one.source, count - one.reversals[day]) for day, count in one.decisions.items()]
        return [(day, _REVERSED, count) for day, count in one.reversals.items()] + others

    return [(one, _timeline(counts(one), shown)) for one in detectors]


def most_reversed(by_label: Sequence[Figures]) -> list[Figures]:
    """By the low end of the interval, so that one reversal of one decision does not lead."""
    reversed_ever = (row for row in by_label if row.reversals)
    return sorted(reversed_ever, key=lambda row: -row.reversed.low)[:_MOST_LABELS]


def _share_axis(rows: Sequence[Figures]) -> float:
    """The wide interval of a few decisions does not stretch it, and is cut off."""
    many = [row for row in rows if row.decisions >= _FEWEST_FOR_THE_AXIS] or rows
    return min(1.0, _round_top(max((row.reversed.high for row in many), default=1)))


def as_html(
    days: Days,
    as_of: date,
    rows: Sequence[Figures],
    by_source: Sequence[Figures],
    by_day: Sequence[Figures],
    by_label: Sequence[Figures],
    attention: Attention | None = None,
) -> str:
    """`rows` go into the tables at the end, and the other three are by `GROUPINGS`."""
    jinja = environment(__package__)
    jinja.filters |= {"number": "{:,}".format, "at_least": at_least}
    jinja.globals |= {"share_axis": _share_axis, "sources": SOURCES}
    known = Days(days.first, min(days.last, as_of))
    detectors, columns = attention.detectors(known) if attention else [], list(READABLE)
    return jinja.get_template("overview.html").render(
        days=days,
        as_of=as_of,
        content_policy=SELF_CONTAINED,
        attention=attention,
        detectors=_of_detectors(detectors[:_MOST_DETECTORS], known),
        all_detectors=len(detectors),
        verdict=verdict(by_label),
        by_source=sorted(by_source, key=lambda row: list(SOURCES).index(row.group["source"])),
        labels=most_reversed(by_label),
        all_labels=sum(row.reversals > 0 for row in by_label),
        timeline=timeline(by_day, known),
        rows=rows,
        tables=[columns[:4], columns[4:10], columns[10:]],
        floor=FLOOR,
        legend=LEGEND,
    )
