"""Runs an importer against an output folder, in which it owns `<dataset>/<importer>.jsonl`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

from uth_idl.errors import Refused
from uth_importers import catalogs, files
from uth_importers.fields import Object, as_object
from uth_importers.ledger import FILE_NAME, Ledger, open_ledger
from uth_importers.outcome import Outcome

Row = dict[str, Any]


def event(time_ms: int, *, is_apply: bool = True, source: str | None = None) -> Row:
    """The fields that post events and account events share."""
    return {"actionType": "Applied" if is_apply else "Removed", "timestampMs": time_ms, "source": source}


class Importer(ABC):
    name: ClassVar[str]
    datasets: ClassVar[tuple[str, ...]]

    def __init__(self) -> None:
        self.outcome = Outcome()

    def _read_file(self, path: Path, add: Callable[[str, Object], None]) -> None:
        """Calls `add` with each record's place and the record. One that it skips is accounted for."""
        with self.outcome.one_file(path):
            for place, value in files.values(path):
                with self.outcome.reading(place):
                    add(place, as_object(value))

    @abstractmethod
    def read(self, ledger: Ledger) -> None:
        """Add the facts in this import's files to the ledger."""

    @abstractmethod
    def rows(self, ledger: Ledger, dataset: str) -> Iterable[Row]:
        """All rows of one of `datasets`, in an order that depends on the facts alone."""

    @abstractmethod
    def entries(self, ledger: Ledger) -> Iterable[catalogs.Entry]:
        """What the catalog says about each label in those rows."""


def _write(file: Path, lines: Iterable[str]) -> int:
    """Whole or not at all. The jobs do not read a file whose name starts with a dot."""
    file.parent.mkdir(exist_ok=True)
    draft, count = file.with_name(f".{file.name}.new"), 0
    with draft.open("w", encoding="utf-8", newline="\n") as stream:
        for line in lines:
            stream.write(line)
            count += 1
    draft.replace(file)
    return count


def _line(row: Row) -> str:
    present = {name: str(value) if name.endswith("Id") else value for name, value in row.items() if value is not None}
    return json.dumps(present, ensure_ascii=False, separators=(",", ":")) + "\n"


def _check_folder(folder: Path, importer: Importer) -> None:
    for dataset in importer.datasets:
        for other in folder.glob(f"{dataset}.*"):
            raise Refused(f"{other} is in the way of the folder {folder / dataset}; move it into that folder")
        if (folder / dataset / "_delta_log").exists():
            raise Refused(f"{folder / dataset} is a Delta table, to which an import cannot add; use another --out")
        if (folder / dataset / f"{importer.name}.jsonl").exists() and not (folder / FILE_NAME).exists():
            raise Refused(f"{folder} holds an earlier import but not its {FILE_NAME}; restore it, or use another --out")


def run_import(importer: Importer, folder: Path) -> Outcome:
    outcome = importer.outcome
    _check_folder(folder, importer)
    with open_ledger(folder) as ledger:
        importer.read(ledger)
        catalogs.record_entries(ledger, importer.name, importer.entries(ledger))
        ledger.commit()
        for dataset in importer.datasets:
            lines = map(_line, importer.rows(ledger, dataset))
            outcome.datasets[dataset] = _write(folder / dataset / f"{importer.name}.jsonl", lines)
        catalog, warnings = catalogs.catalog_text(ledger)
        outcome.warnings += warnings
        _write(folder / catalogs.CATALOG_FILE, [catalog])
        if not (folder / catalogs.SETTINGS_FILE).exists():
            _write(folder / catalogs.SETTINGS_FILE, [catalogs.STARTER_SETTINGS])
    return outcome
