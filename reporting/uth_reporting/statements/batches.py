"""Writes statements as the batches that the Transparency Database takes, and lists the decisions left out."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from uth_idl.batches import in_batches
from uth_idl.days import Days, iso_seconds
from uth_idl.errors import Refused
from uth_idl.sources import reported
from uth_idl.tabular import as_csv
from uth_reporting.statements.drafting import KEY_VARIABLE, Decided, Drafter, LeftOut

BATCH_SIZE = 100


class Omission(NamedTuple):
    subject: str
    label: str
    source: str
    reason: str

    @classmethod
    def of(cls, decided: Decided, reason: LeftOut) -> "Omission":
        return cls(decided.subject, decided.label, reported(decided.source), str(reason))


@dataclass
class Written:
    statements: int = 0
    batches: int = 0
    left_out: Counter[Omission] = field(default_factory=Counter)
    earlier: int = 0
    """The decisions that an earlier call gave a statement."""


UNPLACED = Omission("post", "", "", "an action is on a post whose author is not known")


class _DayFiles:
    """The batches of a day. A hidden record of them stays, so that they may be moved away once they are submitted."""

    def __init__(self, folder: Path, day: date, key_check: str) -> None:
        self.folder, self.day, self.key_check = folder, day, key_check
        self._record = folder / ".written" / f"{day}.json"
        held = json.loads(self._record.read_text()) if self._record.exists() else {}
        if held.get("key", key_check) != key_check:
            raise Refused(f"{folder} was written with another {KEY_VARIABLE}, so every decision would be stated twice")
        self.batches: int = held.get("batches", 0)
        self.puids: set[str] = set(held.get("puids", ()))
        for file in folder.glob(f"statements-{day}-*.json"):  # an earlier release's, or those of a call that was killed
            if found := re.fullmatch(rf"statements-{day}-(\d+)\.json", file.name):
                self.batches = max(self.batches, int(found[1]))
                self.puids |= {one["puid"] for one in json.loads(file.read_text())["statements"]}

    def _write(self, file: Path, text: str) -> None:
        draft = self.folder / ".draft"
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(file)

    def add(self, statements: Sequence[dict[str, Any]]) -> int:
        """Gives the number of new batches."""
        before = self.batches
        for batch in in_batches(statements, BATCH_SIZE):
            self.batches += 1
            file = self.folder / f"statements-{self.day}-{self.batches:06}.json"
            self._write(file, json.dumps({"statements": batch}) + "\n")
        if self.batches:
            self.puids |= {one["puid"] for one in statements}
            held = {"key": self.key_check, "batches": self.batches, "puids": sorted(self.puids)}
            self._write(self._record, json.dumps(held))
        return self.batches - before

    def list_left_out(self, rows: Sequence[Mapping[str, str]]) -> None:
        file = self.folder / f"left-out-{self.day}.csv"
        if rows:
            self._write(file, as_csv(["puid", "started", *Omission._fields], rows))
        else:
            file.unlink(missing_ok=True)


def _write_day(
    files: _DayFiles, decisions: Iterable[Decided], unplaced: int, drafter: Drafter, written: Written
) -> None:
    statements: list[dict[str, Any]] = []
    left_out: list[dict[str, str]] = [{"puid": "", "started": str(files.day)} | UNPLACED._asdict()] * unplaced
    written.left_out += Counter({UNPLACED: unplaced})
    by_puid = {drafter.puid(decided): decided for decided in decisions}
    written.earlier += len(by_puid.keys() & files.puids)
    for puid in sorted(by_puid.keys() - files.puids):  # so that the order tells nothing either
        decided = by_puid[puid]
        try:
            statements.append(drafter.statement(decided))
        except LeftOut as reason:
            omission = Omission.of(decided, reason)
            written.left_out[omission] += 1
            left_out.append({"puid": puid, "started": iso_seconds(decided.started_ms)} | omission._asdict())
    written.batches += files.add(statements)
    written.statements += len(statements)
    files.list_left_out(left_out)


def write_batches(
    folder: Path, days: Days, in_order: Iterable[Decided], drafter: Drafter, unplaced: Mapping[date, int] | None = None
) -> Written:
    """The decisions come in order of day. A batch never changes, and a decision that has a statement gets no other."""
    written, by_day = Written(), itertools.groupby(in_order, key=lambda decided: decided.day)
    (folder / ".written").mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / ".written" / "lock"):
        next_day, decisions = next(by_day, (None, ()))
        for day in days:
            files = _DayFiles(folder, day, drafter.key_check)
            _write_day(files, decisions if day == next_day else (), (unplaced or {}).get(day, 0), drafter, written)
            if day == next_day:
                next_day, decisions = next(by_day, (None, ()))
    return written
