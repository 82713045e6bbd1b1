"""An importer's files in a dataset's folder: their names, and which of them must be written again.

The ledger records a file's size only after the file is in place, and forgets it in the commit that changes its rows.
So whatever a killed import or a person left behind, a file whose size is not the recorded one is stale.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from itertools import islice
from pathlib import Path

from uth_idl.days import DAY_MS, epoch_day, from_ms
from uth_importers.ledger import Ledger

NO_DAY = 0
"""In place of an epoch day, for `<importer>.jsonl`. That file is always there, so that an empty dataset has one."""

TABLE = """files (importer TEXT, dataset TEXT, day INTEGER, row_count INTEGER, size INTEGER,
    PRIMARY KEY (importer, dataset, day)) WITHOUT ROWID"""


def mark_stale(ledger: Ledger, importer: str, dataset: str, days: Iterable[int]) -> None:
    statement = "INSERT OR REPLACE INTO files (importer, dataset, day) VALUES (?, ?, ?)"
    ledger.sql_for_each(statement, ((importer, dataset, day) for day in days))


def recorded_sizes(ledger: Ledger, importer: str, dataset: str) -> dict[int, int | None]:
    """The days that have a file or are about to, in order, each with the file's size unless it is stale."""
    query = "SELECT day, size FROM files WHERE (importer, dataset) = (?, ?) ORDER BY day"
    return dict(ledger.sql(query, importer, dataset))


def draft_of(file: Path) -> Path:
    """The jobs do not read a file whose name starts with a dot."""
    return file.with_name(f".{file.name}.new")


def write_draft(file: Path, lines: Iterable[str]) -> int:
    file.parent.mkdir(exist_ok=True)
    count, rest = 0, iter(lines)
    with draft_of(file).open("w", encoding="utf-8", newline="\n") as stream:
        while batch := list(islice(rest, 1000)):
            stream.write("".join(batch))
            count += len(batch)
    return count


class DatasetFiles:
    def __init__(self, folder: Path, importer: str, dataset: str) -> None:
        self.folder, self.importer, self.dataset = folder / dataset, importer, dataset
        self._drafted_rows: dict[int, int] = {}

    def _path(self, day: int) -> Path:
        stem = self.importer if day == NO_DAY else f"{self.importer}.{from_ms(day * DAY_MS).date()}"
        return self.folder / f"{stem}.jsonl"

    def sizes_on_disk(self) -> dict[int, int]:
        days = [NO_DAY]
        for file in self.folder.glob(f"{self.importer}.????-??-??.jsonl"):
            with suppress(ValueError):
                days.append(epoch_day(date.fromisoformat(file.name.split(".")[1])))
        return {day: self._path(day).stat().st_size for day in days if self._path(day).exists()}

    def draft(self, ledger: Ledger, lines_of_day: Callable[[int], Iterable[str]]) -> None:
        """Writes the stale files under other names."""
        recorded, on_disk = recorded_sizes(ledger, self.importer, self.dataset), self.sizes_on_disk()
        for day in sorted({NO_DAY, *recorded, *on_disk}):
            if day not in on_disk or recorded.get(day) != on_disk[day]:
                self._drafted_rows[day] = write_draft(self._path(day), lines_of_day(day))

    def put_in_place(self, ledger: Ledger) -> None:
        for day, rows in sorted(self._drafted_rows.items(), reverse=True):  # NO_DAY last: it may hold every day's rows
            file, key = self._path(day), (self.importer, self.dataset, day)
            draft_of(file).replace(file)
            if rows or day == NO_DAY:
                ledger.sql("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", *key, rows, file.stat().st_size)
            else:
                file.unlink()
                ledger.sql("DELETE FROM files WHERE (importer, dataset, day) = (?, ?, ?)", *key)

    def row_count(self, ledger: Ledger) -> int:
        query = "SELECT total(row_count) FROM files WHERE (importer, dataset) = (?, ?)"
        return int(ledger.sql(query, self.importer, self.dataset).fetchone()[0])
