"""The Commission's eleven sheets: their names and headings, and what a cell can hold."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from importlib import resources
from statistics import median
from typing import NamedTuple

from uth_idl.days import Days

TOTAL = "TOTAL"
LANGUAGES = "bg cs da de el en es et fi fr ga hr hu it lt lv mt nl pl pt ro sk sl sv".split()  # noqa: SIM905

_HOUR_MS = 3_600_000


class Form(NamedTuple):
    file: str
    headings: list[str]


_HEADINGS = resources.files(__package__).joinpath("headings.csv").read_text(encoding="utf-8").splitlines()
FORMS = {number: Form(file, headings) for number, (file, *headings) in enumerate(csv.reader(_HEADINGS), 1)}
"""By their numbers."""


class Provider(IntEnum):
    """Each owes what those before it do."""

    INTERMEDIARY, HOSTING, PLATFORM, VLOP = range(4)

    @property
    def applicability(self) -> str:
        return (
            "All",
            "Only for providers of hosting services, including online platforms",
            "Only for providers of online platforms",
            "Only for VLOPs",
        )[self]


class Owed(NamedTuple):
    """A cell that stays blank until the operator does this."""

    remedy: str


Cell = str | int | float | Owed | None
"""None is a blank, which says that it cannot apply."""


def median_hours(durations_ms: Iterable[float]) -> float | None:
    known = list(durations_ms)
    return round(median(known) / _HOUR_MS, 2) if known else None


@dataclass
class Sheet:
    number: int
    provider: Provider
    """The kind that fills it in."""
    service: Cell
    days: Days
    rows: list[list[Cell]] = field(default_factory=list)

    def add(self, owed_by: Provider, keys: Iterable[Cell], values: Iterable[Cell]) -> None:
        """The values of a row that does not apply are left out."""
        row = [owed_by.applicability, self.service, f"{self.days.first}/{self.days.last}", *keys]
        row += values if self.provider >= owed_by else ()
        self.rows.append(row + [None] * (len(FORMS[self.number].headings) - len(row)))
