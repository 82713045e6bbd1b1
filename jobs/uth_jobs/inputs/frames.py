"""Input datasets that the caller already holds as DataFrames."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame

from uth_idl.errors import Refused
from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.engine.files import Entry
from uth_jobs.inputs import datasets
from uth_jobs.inputs.datasets import Dataset
from uth_jobs.inputs.folder import DatasetPart
from uth_jobs.inputs.origins import InFrame, Origin
from uth_jobs.inputs.typed_rows import Inputs


def _without_places(settings: InputSettings) -> InputSettings:
    """The frames stand in for them. The mappings still hold."""
    nowhere: dict[str, Any] = {"path": None, "table": None, "query": None, "format": None, "options": {}, "url": None}
    mappings: dict[str, Any] = {
        found.name: tuple(replace(part, **nowhere) for part in settings.parts(found.name)) for found in datasets.ALL
    }
    return replace(settings, **mappings)


class FrameInputs(Inputs):
    def __init__(self, frames: Mapping[str, DataFrame], settings: InputSettings) -> None:
        known = [dataset.name for dataset in datasets.ALL]
        if unknown := sorted(frames.keys() - set(known)):
            raise Refused(f"there is no dataset named {unknown[0]!r} (known: {', '.join(known)})")
        if not frames:
            raise Refused("no dataset was given")
        self._frames = frames
        super().__init__(next(iter(frames.values())).sparkSession, None, _without_places(settings))

    def _root(self, dataset: Dataset, given: DatasetSettings) -> Entry | None:
        if dataset.name in self._frames:
            return Entry(f"frame:/{dataset.name}", is_folder=False)
        if dataset.required:
            raise Refused(f"the dataset {dataset.name} is missing")
        return None

    def _origin(self, part: DatasetPart) -> Origin:
        dataset = part.dataset
        return InFrame(self.spark, dataset.name, dataset.struct, part.settings, part.root, self._frames[dataset.name])
