"""Runs an importer against an output folder, in which it owns some files of each of its datasets."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from uth_idl.errors import Refused
from uth_idl.settings import PostSettings, load_settings
from uth_idl.settings.datasets import APPLIED, REMOVED
from uth_importers import catalogs, dataset_files, files, shared_posts
from uth_importers.dataset_files import NO_DAY, DatasetFiles, draft_of, write_draft
from uth_importers.fields import Object, Skip, as_object
from uth_importers.lateness import late_warnings
from uth_importers.ledger import FILE_NAME, Ledger, open_ledger
from uth_importers.outcome import Outcome

Row = dict[str, Any]


def event(time_ms: int, *, is_apply: bool = True, source: str | None = None) -> Row:
    """The fields that post events and account events share."""
    return {"actionType": APPLIED if is_apply else REMOVED, "timestampMs": time_ms, "source": source}


class Importer(ABC):
    name: ClassVar[str]
    datasets: ClassVar[tuple[str, ...]]
    writes_by_day: ClassVar[bool] = False
    """Whether it overrides `lines`, and itself marks the files that it makes stale. Otherwise all are written anew."""

    def __init__(self) -> None:
        self.outcome = Outcome()

    def _read_file(self, path: Path, add: Callable[[str, Object], None]) -> None:
        """Calls `add` with each record's place and the record. One that it skips is accounted for."""
        with self.outcome.one_file(path):
            for place, value in files.values(path):
                try:  # not `outcome.reading`, which costs as much as parsing the record
                    add(place, as_object(value))
                except Skip as reason:
                    self.outcome.skip(place, str(reason))

    @abstractmethod
    def read(self, ledger: Ledger) -> None:
        """Add the facts in this import's files to the ledger."""

    @abstractmethod
    def rows(self, ledger: Ledger, dataset: str) -> Iterable[Row]:
        """All rows of one of `datasets`, in an order that depends on the facts alone."""

    @abstractmethod
    def entries(self, ledger: Ledger) -> Iterable[catalogs.Entry]:
        """What the catalog says about each label in those rows."""

    def lines(self, ledger: Ledger, dataset: str, day: int) -> Iterable[str]:
        """The JSON lines of the dataset's file for an epoch day, or for NO_DAY."""
        return map(_line, self.rows(ledger, dataset)) if day == NO_DAY else ()

    def delays_ms(self, ledger: Ledger) -> Iterable[int]:
        """After `read`: the time from a post to the first apply, for each label on a post that was just read."""
        return ()

    def labeler_names(self, ledger: Ledger) -> Iterable[str]:
        """Whose labels these are, if people could take them for the platform's own."""
        return ()

    def starter_settings(self) -> str:
        """For a folder that has no settings yet."""
        return catalogs.STARTER_SETTINGS


def _write(file: Path, text: str) -> None:
    """Whole or not at all."""
    write_draft(file, [text])
    draft_of(file).replace(file)


def _line(row: Row) -> str:
    present = {name: str(value) if name.endswith("Id") else value for name, value in row.items() if value is not None}
    return json.dumps(present, ensure_ascii=False, separators=(",", ":")) + "\n"


def _check_folder(folder: Path, importer: Importer) -> None:
    for dataset in importer.datasets:
        for other in folder.glob(f"{dataset}.*"):
            raise Refused(f"{other} is in the way of the folder {folder / dataset}; move it into that folder")
        if (folder / dataset / "_delta_log").exists():
            raise Refused(f"{folder / dataset} is a Delta table, to which an import cannot add; use another --out")
        if DatasetFiles(folder, importer.name, dataset).sizes_on_disk() and not (folder / FILE_NAME).exists():
            raise Refused(f"{folder} holds an earlier import but not its {FILE_NAME}; restore it, or use another --out")


def _have_verdicts_give_way(ledger: Ledger, folder: Path) -> None:
    """Takes out of their file the posts that another importer now has."""
    theirs = DatasetFiles(folder, shared_posts.IMPORTER, shared_posts.DATASET)
    lines = list(map(_line, shared_posts.only_in_verdicts(ledger)))
    if len(lines) != theirs.row_count(ledger):  # it can only lose rows, and a file that is not touched starts no run
        dataset_files.mark_stale(ledger, theirs.importer, theirs.dataset, [NO_DAY])
    theirs.draft(ledger, lambda day: lines)
    theirs.put_in_place(ledger)


def _write_datasets(importer: Importer, ledger: Ledger, folder: Path) -> None:
    """All files are drafted before any is put in place, so the folder is in between two states only for a moment."""
    datasets = [DatasetFiles(folder, importer.name, dataset) for dataset in importer.datasets]
    for owned in datasets:
        owned.draft(ledger, partial(importer.lines, ledger, owned.dataset))
    if importer.name != shared_posts.IMPORTER and shared_posts.has_posts_of_verdicts(ledger):
        _have_verdicts_give_way(ledger, folder)
    for owned in datasets:
        owned.put_in_place(ledger)
        importer.outcome.datasets[owned.dataset] = owned.row_count(ledger)
    ledger.commit()


def run_import(importer: Importer, folder: Path, post_settings: PostSettings | None = None) -> Outcome:
    """With no `post_settings`, those in the folder hold, which a first import writes."""
    outcome = importer.outcome
    _check_folder(folder, importer)
    with open_ledger(folder) as ledger:
        ledger.create_tables(dataset_files.TABLE)
        importer.read(ledger)
        if not importer.writes_by_day:
            for dataset in importer.datasets:
                dataset_files.mark_stale(ledger, importer.name, dataset, [NO_DAY])
        catalogs.record_entries(ledger, importer.name, importer.entries(ledger))
        catalogs.record_labelers(ledger, importer.name, importer.labeler_names(ledger))
        ledger.commit()
        _write_datasets(importer, ledger, folder)
        catalog, warnings = catalogs.catalog_text(ledger)
        outcome.warnings += warnings
        _write(folder / catalogs.CATALOG_FILE, catalog)
        if not (folder / catalogs.SETTINGS_FILE).exists():
            _write(folder / catalogs.SETTINGS_FILE, importer.starter_settings())
        post_settings = post_settings or load_settings(folder / catalogs.SETTINGS_FILE).posts
        outcome.warnings += late_warnings(importer.delays_ms(ledger), post_settings)
    return outcome
