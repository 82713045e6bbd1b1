"""How a group of decisions has fared, and how sure the share of reversals is."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from statistics import NormalDist
from typing import Any, NamedTuple

from uth_idl.decisions import GROUPINGS
from uth_idl.errors import Refused

FLOOR = "The share that people reversed is a floor: only a decision that someone reviewed can be reversed."

_Z = NormalDist().inv_cdf(0.975)
_SHARE_COLUMNS = ("reversedShareFloor", "reversedShareLow95", "reversedShareHigh95")
_UNITS = {"d": 86_400, "h": 3_600, "min": 60}


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    """With one decimal, or as many more as it takes to show two digits, so that only 0 reads as 0."""
    decimals = max(1, -1 - math.floor(math.log10(share))) if share > 1e-12 else 1
    return f"{rounding(round(share * 10 ** (decimals + 2), 6)) / 10**decimals:.{decimals}f}%"


def at_least(share: float) -> str:
    return percent(share, math.floor)


def interval(low: float, high: float) -> str:
    return f"{at_least(low)} to {percent(high, math.ceil)}"


class Share(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, part: int, whole: int) -> "Share":
        """Wilson's interval, which holds for few decisions, and for none or all of them reversed."""
        centre = (part + _Z**2 / 2) / (whole + _Z**2)
        spread = _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
        return cls(part / whole, max(0.0, centre - spread), min(1.0, centre + spread))

    def is_surely_below(self, other: "Share") -> bool:
        """Whether Newcombe's 95% interval for the difference of the two leaves out 0."""
        return other.value - self.value > math.hypot(self.high - self.value, other.value - other.low)

    @property
    def interval(self) -> str:
        return interval(self.low, self.high)


def duration(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    unit = next((unit for unit, size in _UNITS.items() if seconds >= size), None)
    return f"{seconds / _UNITS[unit]:.1f} {unit}" if unit else f"{seconds:.0f} s"


@dataclass(frozen=True)
class Figures:
    """The names are those of the JSON."""

    group: dict[str, str]
    decisions: int
    removedByPerson: int
    removedOtherwise: int
    expired: int
    inForce: int
    confirmedByPerson: int
    appeals: int = 0
    appealsGranted: int = 0
    appealsOpen: int = 0
    removedByRule: int = 0
    removedByModel: int = 0
    medianSecondsToDecision: float | None = None
    medianSecondsToReversal: float | None = None
    medianSecondsToAnswer: float | None = None
    noted: int = 0
    overturned: int = 0

    @classmethod
    def of(cls, by: Sequence[str], values: Mapping[str, Any]) -> "Figures":
        return cls({key: values[key] for key in by}, **{key: value for key, value in values.items() if key not in by})

    @property
    def reversals(self) -> int:
        """A caller may have left `overturned` out."""
        return max(self.overturned, self.removedByPerson)

    @property
    def reversed(self) -> Share:
        return Share.of(self.reversals, self.decisions)

    def for_programs(self) -> dict[str, Any]:
        numbers = asdict(self)
        shares = {name: round(value, 4) for name, value in zip(_SHARE_COLUMNS, self.reversed, strict=True)}
        return dict(numbers.pop("group")) | numbers | shares

    def for_people(self) -> dict[str, Any]:
        return {name: show(self) for name, show in READABLE.items()}


READABLE: dict[str, Callable[[Figures], object]] = {
    "decisions": lambda row: row.decisions,
    "reversed": lambda row: row.reversals,
    "at least": lambda row: at_least(row.reversed.value),
    "95% interval": lambda row: row.reversed.interval,
    "removed by a person": lambda row: row.removedByPerson,
    "removed otherwise": lambda row: row.removedOtherwise,
    "expired": lambda row: row.expired,
    "in force": lambda row: row.inForce,
    "noted": lambda row: row.noted,
    "confirmed": lambda row: row.confirmedByPerson,
    "appeals": lambda row: row.appeals,
    "granted": lambda row: row.appealsGranted,
    "to decide": lambda row: duration(row.medianSecondsToDecision),
    "to reverse": lambda row: duration(row.medianSecondsToReversal),
    "to answer": lambda row: duration(row.medianSecondsToAnswer),
}
"""The columns of a table that people read."""

LEGEND = (
    "Reversed: removed by a person, or with a granted appeal. Confirmed: a person agreed, or applied it again.\n"
    "The times are medians: from post to decision, from decision to reversal, and from appeal to answer."
)

NUMBER_COLUMNS = (*(field.name for field in fields(Figures) if field.name != "group"), *_SHARE_COLUMNS)


def parse_grouping(text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if unknown := [name for name in names if name not in GROUPINGS]:
        raise Refused(f"decisions cannot be counted by {unknown[0]!r} (known: {', '.join(GROUPINGS)})")
    return names
