"""How the runs of a fact-checker on one post give and lift its labels."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uth_importers.verdicts.gate import DECLINED, FINDINGS

RETRACTED = "retracted"
"""In place of an outcome: a person has withdrawn every check of the post, and no later one counts."""


class Run(NamedTuple):
    time_ms: int
    outcome: str
    has_passed: bool
    keeps_labels: bool = False
    """As our checker's verdict says. Other checkers' verdicts do not, and nor do our own older ones."""

    @property
    def label(self) -> str | None:
        return FINDINGS[self.outcome].label if self.outcome in FINDINGS else None

    @property
    def lifts_other_labels(self) -> bool:
        return not self.keeps_labels and self.outcome != DECLINED

    def lifts(self, label: str) -> bool:
        return self.lifts_other_labels and label != self.label


def changes(runs: Iterable[Run | tuple[int, str, bool]]) -> Iterator[tuple[int, str, bool]]:
    """From one post's runs, in order of time, to (time, label, whether it is applied)."""
    held: set[str] = set()
    for run in (Run(*one) for one in runs):
        for label in sorted(filter(run.lifts, held)):
            yield run.time_ms, label, False
            held.remove(label)
        if run.outcome == RETRACTED:
            return
        if run.label and run.has_passed:
            yield run.time_ms, run.label, True
            held.add(run.label)
