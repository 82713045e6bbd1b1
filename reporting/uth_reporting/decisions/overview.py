"""`uth decisions --format html`: one page that shows how far each source can be trusted."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from importlib import resources
from typing import NamedTuple

import jinja2

from uth_idl.days import Days, Month, parse_day
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_reporting.decisions.figures import FLOOR, LEGEND, READABLE, Figures

GROUPINGS = (("source",), ("day", "source"), ("label", "source"))
"""What the charts need."""

SOURCES = {AUTOMATED: "Rules", LLM: "AI models", MANUAL: "People", UNKNOWN: "Not recorded"}

_MOST_LABELS = 10
_MOST_COLUMNS = 62


class Period(NamedTuple):
    first: date
    decisions: Counter[str]
    """By source."""


class Timeline(NamedTuple):
    unit: str
    periods: list[Period]
    top: int
    """Of the axis."""


def verdict(by_source: Sequence[Figures]) -> str:
    """Whether the model can be trusted more than the rule."""
    shares = {row.group["source"]: row.reversed for row in by_source}
    if not shares:
        return "No decision started in these days."
    if missing := [name for source, name in ((AUTOMATED, "rules"), (LLM, "models")) if source not in shares]:
        return f"Rules and AI models cannot be compared: in these days, {' and '.join(missing)} decided nothing."
    if shares[LLM].is_surely_below(shares[AUTOMATED]):
        return "People reversed AI models less often than rules."
    if shares[AUTOMATED].is_surely_below(shares[LLM]):
        return "People reversed AI models more often than rules."
    return "These decisions cannot tell AI models from rules: the difference may be chance."


def _round_top(value: float) -> float:
    """The end of an axis: 2, 4, 6, 8 or 10 times a power of ten, so that its half is round too."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (2, 4, 6, 8, 10) if step * power >= value)


def timeline(by_day: Sequence[Figures], days: Days) -> Timeline:
    """By day, week or month: the shortest that leaves the columns wide enough. It begins with the first decision."""
    first = min((parse_day(row.group["day"]) for row in by_day), default=days.first)
    shown = Days(first, max(first, days.last))
    units = {
        "day": {day: day for day in shown},
        "week": {day: day - timedelta(day.weekday()) for day in shown},
        "month": {day: Month.of(day).first for day in shown},
    }
    unit = next((name for name, starts in units.items() if len(set(starts.values())) <= _MOST_COLUMNS), "month")
    counts: dict[date, Counter[str]] = {start: Counter() for start in units[unit].values()}
    for row in by_day:
        counts[units[unit][parse_day(row.group["day"])]][row.group["source"]] += row.decisions
    top = _round_top(max(1, *(period.total() for period in counts.values())))
    return Timeline(unit, [Period(*pair) for pair in counts.items()], round(top))


def most_reversed(by_label: Sequence[Figures]) -> list[Figures]:
    """By the low end of the interval, so that one reversal of one decision does not lead."""
    reversed_ever = (row for row in by_label if row.reversals)
    return sorted(reversed_ever, key=lambda row: -row.reversed.low)[:_MOST_LABELS]


def _share_axis(rows: Sequence[Figures]) -> float:
    return min(1.0, _round_top(max((row.reversed.high for row in rows), default=1)))


def as_html(
    days: Days,
    as_of: date,
    rows: Sequence[Figures],
    by_source: Sequence[Figures],
    by_day: Sequence[Figures],
    by_label: Sequence[Figures],
) -> str:
    """`rows` go into the table at the end, and the other three are by `GROUPINGS`."""
    text = resources.files(__package__).joinpath("overview.html").read_text(encoding="utf-8")
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return jinja.from_string(text).render(
        days=days,
        as_of=as_of,
        verdict=verdict(by_source),
        by_source=sorted(by_source, key=lambda row: list(SOURCES).index(row.group["source"])),
        labels=most_reversed(by_label),
        timeline=timeline(by_day, Days(days.first, min(days.last, as_of))),
        rows=rows,
        share_axis=_share_axis,
        sources=SOURCES,
        columns=list(READABLE),
        floor=FLOOR,
        legend=LEGEND,
    )
