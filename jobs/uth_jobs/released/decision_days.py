"""The days of decisions, by the flags of format 2."""

from datetime import date, timedelta

from uth_idl.days import BEGINNING, Days, parse_day
from uth_idl.sections import Section
from uth_jobs.planning.migrations import last_day_with_all_actions
from uth_jobs.released.manifest import DecisionsEntry, Manifest, changing

_DAY = timedelta(1)


def _day(text: str | None) -> date:
    return parse_day(text) if text else BEGINNING


def days_with_actions(manifest: Manifest) -> list[date]:
    """Those whose actions are stored, or were settled before retention deleted them."""
    return [
        day
        for day, entry in manifest.entries().items()
        if entry.complete and Section.DECISIONS in entry.sections
        if not entry.expired or day <= settled_through(manifest)
    ]


def last_known_day(manifest: Manifest, before: date = date.max) -> date | None:
    earlier = {day: vars(entry) for day, entry in manifest.days.items() if day < str(before)}
    return last_day_with_all_actions(earlier, manifest.decisions.settled_through or "")


def needs_opening(manifest: Manifest, days: Days) -> bool:
    return last_known_day(manifest, before=days.first) != days.first - _DAY


def settled_through(manifest: Manifest) -> date:
    return _day(manifest.decisions.settled_through)


def day_to_judge(manifest: Manifest) -> date:
    """As of which the table `decisions` should be."""
    return max(last_known_day(manifest) or BEGINNING, settled_through(manifest))


def sound_through(manifest: Manifest) -> date:
    """Up to the end of this day, the table `decisions` is right."""
    entry = manifest.decisions
    sound = min(_day(entry.as_of), _day(entry.sound_through or entry.as_of), day_to_judge(manifest))
    return max(sound, settled_through(manifest))


def is_up_to_date(manifest: Manifest) -> bool:
    return manifest.decisions.sound_through is None and _day(manifest.decisions.as_of) == day_to_judge(manifest)


@changing
def note_change(manifest: Manifest, earliest: date) -> None:
    """For when actions from that day on are about to be added or deleted."""
    entry = manifest.decisions
    if entry.as_of and earliest <= _day(entry.as_of):
        entry.sound_through = str(min(max(earliest - _DAY, BEGINNING), _day(entry.sound_through or entry.as_of)))


@changing
def note_loss(manifest: Manifest, days: Days) -> None:
    """For when the actions of those days are about to be deleted. No later opening has them any more."""
    for day, entry in manifest.entries().items():
        entry.opening = entry.opening and day < days.first


@changing
def note_judged(manifest: Manifest, as_of: date) -> None:
    judged = str(as_of) if as_of > BEGINNING else None
    manifest.decisions = DecisionsEntry(judged, settled_through=manifest.decisions.settled_through)
