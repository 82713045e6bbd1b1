"""The manifest as format 2 had it, with its flags. One made here can be changed, and saved: it is migrated when read.

A present manifest shows the same fields, as copies.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import wraps
from typing import Any, TypeVar

import cattrs

from uth_idl.days import BEGINNING, Days, parse_day
from uth_jobs.planning import manifest as present
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import State, StoreEntry

T = TypeVar("T")


@dataclass
class DayEntry:
    complete: bool
    run_id: str
    expired: bool = False
    sections: list[str] = field(default_factory=list)
    input: str | None = None
    stale: bool = False
    early: bool = False
    datasets: list[str] = field(default_factory=list)
    labels: dict[str, dict[str, int]] = field(default_factory=dict)
    opening: bool = False

    @property
    def is_settled(self) -> bool:
        return self.complete and not self.stale and not self.early


@dataclass
class MonthEntry:
    as_of: str
    stale: bool = False
    published: bool = False
    withdrawn: bool = False


@dataclass
class DecisionsEntry:
    as_of: str | None = None
    sound_through: str | None = None
    settled_through: str | None = None


def _from_present(ask: Callable[..., T]) -> Callable[..., T]:
    @wraps(ask)
    def asked(manifest: "Manifest", *arguments: Any, **named: Any) -> T:
        return ask(manifest._migrated(), *arguments, **named)

    return asked


@dataclass
class Manifest:
    observation_days: int
    format_version: int = 2
    days: dict[str, DayEntry] = field(default_factory=dict)
    months: dict[str, MonthEntry] = field(default_factory=dict)
    erased: list[str] = field(default_factory=list)
    store: str | None = None
    stores: list[StoreEntry] = field(default_factory=list)
    settings_used: dict[str, list[str]] = field(default_factory=dict)
    text_ids: bool = False
    decisions: DecisionsEntry = field(default_factory=DecisionsEntry)

    @classmethod
    def parse(cls, text: str, warehouse: str) -> "Manifest":
        return as_format_2(present.Manifest.parse(text, warehouse))

    @classmethod
    def of_local(cls, warehouse: str) -> "Manifest | None":
        found = present.Manifest.of_local(warehouse)
        return as_format_2(found) if found else None

    def to_json(self) -> str:
        return json.dumps(cattrs.unstructure(self) | {"format_version": min(self.format_version, 2)}) + "\n"

    def _migrated(self) -> present.Manifest:
        return present.Manifest.parse(self.to_json(), "memory")

    def __getattr__(self, name: str) -> Any:
        """So that it can be given to whatever reads a present manifest."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._migrated(), name)

    span = property(lambda self: self._migrated().span)
    require_kind_of_ids = _from_present(present.Manifest.require_kind_of_ids)
    has_run = _from_present(present.Manifest.has_run)
    gaps = _from_present(present.Manifest.gaps)
    has_expired = _from_present(present.Manifest.has_expired)
    final_on = _from_present(present.Manifest.final_on)
    days_needed = _from_present(present.Manifest.days_needed)
    built_as_of = _from_present(present.Manifest.built_as_of)
    is_final = _from_present(present.Manifest.is_final)
    built_months = _from_present(present.Manifest.built_months)
    final_months = _from_present(present.Manifest.final_months)
    months_built_from = _from_present(present.Manifest.months_built_from)
    months_affected = _from_present(present.Manifest.months_affected)

    def entries(self) -> dict[date, DayEntry]:
        return {parse_day(day): entry for day, entry in sorted(self.days.items())}

    def stale_days(self) -> list[date]:
        return [day for day, entry in self.entries().items() if entry.stale and not entry.expired]

    def record_days(self, days: Days, entry: DayEntry) -> None:
        self.days.update({str(day): replace(entry) for day in days})
        self._outdate_months(days)

    def mark_stale(self, days: Days) -> None:
        for day in days:
            self.days[str(day)].stale = True
        self._outdate_months(days)

    def _outdate_months(self, days: Days) -> None:
        for month in self.months_built_from(days):
            self.months[str(month)].stale = True


def as_format_2(now: present.Manifest | Manifest) -> Manifest:
    if isinstance(now, Manifest):
        return now
    freshness, known, expired = Freshness(now), now.actions_known_through(), now.actions_expired_through()
    old = Manifest(now.observation_days, 2, {}, {}, now.erased, now.store, now.stores, now.settings_used, now.text_ids)
    stale = freshness.stale_among(freshness.count_intervals(), State.WHOLE)
    for day, run in now.runs().items():
        has_actions = known is not None and day <= known
        sections = [name for name in run.sections if name != "decisions"] + ["decisions"] * has_actions
        is_opening = has_actions and str(date.fromordinal(day.toordinal() - 1)) not in now.day_runs
        entry = DayEntry(now.has_run(day), "", run.has(State.EXPIRED), sections, run.folder, day in stale, run.is_early)
        old.days[str(day)] = replace(entry, datasets=run.datasets, labels=run.labels, opening=is_opening)
    for month in now.built_months():
        flags = freshness.is_month_stale(month), now.is_published(month), now.is_withdrawn(month)
        old.months[str(month)] = MonthEntry(str(now.built_as_of(month)), *flags)
    if now.replay:
        old.decisions = DecisionsEntry(now.replay.as_of, None if now.replay.state is State.WHOLE else now.replay.as_of)
    old.decisions.settled_through = str(expired) if expired > BEGINNING else None
    return old


def changing(change: Callable[..., None]) -> Callable[..., None]:
    """Lets a function that changes these flags change a present manifest, which then knows no more of its input."""

    @wraps(change)
    def changed(manifest: present.Manifest | Manifest, *arguments: Any, **named: Any) -> None:
        old = as_format_2(manifest)
        change(old, *arguments, **named)
        if old is not manifest:
            vars(manifest).update(vars(old._migrated()))

    return changed


days = property(lambda now: as_format_2(now).days)
months = property(lambda now: as_format_2(now).months)
decisions = property(lambda now: as_format_2(now).decisions)
entries, stale_days = Manifest.entries, Manifest.stale_days
record_days, mark_stale = changing(Manifest.record_days), changing(Manifest.mark_stale)
