"""Writes statements as the batches that the Transparency Database takes, and lists the decisions left out."""

import itertools
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from uth_idl.batches import in_batches
from uth_idl.days import Days, iso_seconds
from uth_idl.sources import reported
from uth_idl.tabular import as_csv
from uth_reporting.statements.drafting import Decided, Drafter, LeftOut

BATCH_SIZE = 100

_OWN_FILE = re.compile(r"(statements|left-out)-(?P<day>\d{4}-\d\d-\d\d)(-\d+\.json|\.csv)")


class Omission(NamedTuple):
    subject: str
    label: str
    source: str
    reason: str


@dataclass
class Written:
    statements: int = 0
    batches: int = 0
    left_out: Counter[Omission] = field(default_factory=Counter)


_UNPLACED = Omission("post", "", "", "an action is on a post whose author is not known")


def _write_day(
    folder: Path, day: date, decisions: Iterable[Decided], unplaced: int, drafter: Drafter, written: Written
) -> None:
    statements: list[dict[str, Any]] = []
    left_out: list[dict[str, str]] = [{"puid": "", "started": str(day)} | _UNPLACED._asdict()] * unplaced
    written.left_out += Counter({_UNPLACED: unplaced})
    for decided in sorted(decisions, key=drafter.puid):  # so that the order tells nothing either
        try:
            statements.append(drafter.statement(decided))
        except LeftOut as reason:
            omission = Omission(decided.subject, decided.label, reported(decided.source), str(reason))
            written.left_out[omission] += 1
            left_out.append(
                {"puid": drafter.puid(decided), "started": iso_seconds(decided.started_ms)} | omission._asdict()
            )
    for number, batch in enumerate(in_batches(statements, BATCH_SIZE), 1):
        (folder / f"statements-{day}-{number:06}.json").write_text(json.dumps({"statements": batch}) + "\n")
        written.batches += 1
    written.statements += len(statements)
    if left_out:
        text = as_csv(["puid", "started", *Omission._fields], left_out)
        (folder / f"left-out-{day}.csv").write_text(text, encoding="utf-8", newline="")


def write_batches(
    folder: Path, days: Days, in_order: Iterable[Decided], drafter: Drafter, unplaced: Mapping[date, int] | None = None
) -> Written:
    """The decisions come in order of day. Files that an earlier call wrote for these days are replaced."""
    written, unlisted = Written(), dict(unplaced or {})
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:  # a failed call leaves the old files whole
        for day, decisions in itertools.groupby(in_order, key=lambda decided: decided.day):
            _write_day(Path(scratch), day, decisions, unlisted.pop(day, 0), drafter, written)
        for day, count in unlisted.items():
            _write_day(Path(scratch), day, (), count, drafter, written)
        for file in list(folder.iterdir()):
            if (found := _OWN_FILE.fullmatch(file.name)) and str(days.first) <= found["day"] <= str(days.last):
                file.unlink()
        for file in Path(scratch).iterdir():
            file.rename(folder / file.name)
    return written
