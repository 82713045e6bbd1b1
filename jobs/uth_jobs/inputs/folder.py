"""Where each dataset lies."""

from collections.abc import Collection
from datetime import date, timedelta
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple, Self

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.places import for_spark
from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.engine.files import Entry, Folders
from uth_jobs.inputs.datasets import ALL, Dataset
from uth_jobs.inputs.listing import find_dataset, has_data_file, near_misses
from uth_jobs.inputs.origins import is_wanted

if TYPE_CHECKING:
    from uth_jobs.inputs.database import Database, Relation


class DatasetPart(NamedTuple):
    """One mapping of a dataset, and where its rows lie."""

    dataset: Dataset
    number: int
    settings: DatasetSettings
    root: Entry


def partitions_of(days: Days, settings: DatasetSettings) -> Days:
    """The partitions of a dataset in local time may be local days, each of which overlaps two of UTC."""
    if not settings.time_zone:
        return days
    return Days(days.first - timedelta(days.first > date.min), days.last + timedelta(days.last < date.max))


class InputFolder:
    """It reads no row, and so needs no engine. Use it in a `with` block."""

    def __init__(self, files: Folders, folder: str | None, settings: InputSettings) -> None:
        self.files, self.folder, self.settings = files, folder, settings
        self._databases: dict[str, Database] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        while self._databases:
            self._databases.popitem()[1].close()

    def relation(self, part: DatasetPart) -> "Relation":
        """For one with a `url`. All those of one database are read in one snapshot of it."""
        from uth_jobs.inputs.database import Database, Relation  # its driver takes a while to import

        dataset, given = part.dataset, part.settings
        if (url := str(given.url)) not in self._databases:
            self._databases[url] = Database(url)
        wanted = partial(is_wanted, dataset.struct, given)
        return Relation(self._databases[url], dataset.name, given, self.settings.variables, wanted)

    def has(self, dataset: Dataset) -> bool:
        return self.locate(dataset) is not None

    def has_data(self, dataset: Dataset) -> bool:
        return any(has_data_file(self.files, part.root) for part in self.parts(dataset))

    def require_data(self, dataset: Dataset, *, allow_empty: bool) -> None:
        """Refuses a folder without a data file, which is how a missing mount looks."""
        for part in [] if allow_empty else self.parts(dataset):
            if not has_data_file(self.files, part.root):
                raise Refused(
                    f"the dataset {dataset.name} has no data file in {part.root.location.removeprefix('file:')}; "
                    "if it is really empty, add --allow-empty. Nothing was written"
                )

    def near_misses(self, wanted: Collection[Dataset]) -> dict[str, str]:
        """What lies in the folder and is not read, but is named almost like a dataset, with that dataset's name."""
        if not self.folder:
            return {}
        paths = [for_spark(part.path) for part in self.settings.every_part if part.path]
        found = near_misses(self.files, for_spark(self.folder), {dataset.name for dataset in (*ALL, *wanted)})
        unread = {name: meant for name, meant in found.items() if not any(f"/{name}/" in f"{path}/" for path in paths)}
        return {name: meant for name, meant in unread.items() if any(meant == dataset.name for dataset in wanted)}

    def locate(self, dataset: Dataset) -> Entry | None:
        return next((part.root for part in self.parts(dataset)), None)

    def parts(self, dataset: Dataset) -> list[DatasetPart]:
        """None if an optional dataset is absent."""
        given = enumerate(self.settings.parts(dataset.name))
        return [DatasetPart(dataset, number, one, root) for number, one in given if (root := self._root(dataset, one))]

    def _root(self, dataset: Dataset, given: DatasetSettings) -> Entry | None:
        if given.path:
            root = self.files.find(for_spark(given.path))
            if root is None:
                raise Refused(f"[inputs] {dataset.name}: {given.path} does not exist")
            return root
        if not given.is_at_a_path:
            return Entry(f"table:/{dataset.name}", is_folder=False)
        root = find_dataset(self.files, for_spark(self.folder), dataset.name) if self.folder else None
        is_expected = self.folder and given != DatasetSettings()
        if root is None and (dataset.required or is_expected):
            place = f"{self.folder} has no file or folder of that name" if self.folder else "no --input was given"
            raise Refused(f"the dataset {dataset.name} is missing: {place}, and [inputs] does not set it")
        return root
