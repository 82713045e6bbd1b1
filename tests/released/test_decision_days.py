from datetime import date

import pytest
from uth_idl.manifest import DayEntry, DecisionsEntry, Manifest

from tests.world import july
from uth_idl import decision_days

ENTRIES = {
    "O": DayEntry(True, "", sections=["decisions"], opening=True),
    "d": DayEntry(True, "", sections=["decisions"]),
    "x": DayEntry(True, "", sections=["decisions"], expired=True),
    "?": DayEntry(False, "", sections=["decisions"]),
    "-": DayEntry(True, ""),
}


def manifest_of(letters):
    """A letter for each day from July 1: an opening, another day, expired, unfinished, without the section, not run."""
    days = zip(july(1, len(letters)), letters, strict=True)
    return Manifest(7, days={str(day): ENTRIES[letter] for day, letter in days if letter != "."})


@pytest.mark.parametrize(
    ("letters", "known"),
    [
        ("Odd", 3),
        ("--O", 3),
        ("..O", 3),
        ("..d", None),
        ("Od?d", 2),
        ("Od-d", 2),
        ("Od-O", 4),
        ("Od..O", 2),
        ("Od..Od", 6),
        ("O..Odd", 6),
        ("Oxd", 1),
    ],
)
def test_the_last_known_day_ends_an_unbroken_run_from_an_opening(letters, known):
    assert decision_days.last_known_day(manifest_of(letters)) == (known and date(2026, 7, known))


def test_a_change_takes_the_decisions_back_but_never_past_what_retention_has_settled():
    manifest = manifest_of("Oxxddd")
    manifest.decisions = DecisionsEntry("2026-07-06", settled_through="2026-07-03")
    assert decision_days.is_up_to_date(manifest)
    for changed, sound in ((7, 6), (6, 5), (2, 3)):
        decision_days.note_change(manifest, date(2026, 7, changed))
        assert decision_days.sound_through(manifest) == date(2026, 7, sound)
    assert not decision_days.is_up_to_date(manifest)
