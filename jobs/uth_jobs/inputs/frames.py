"""Input datasets that the caller already holds as DataFrames."""

from collections.abc import Mapping
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.settings import InputSettings
from uth_jobs.columns.faults import PARTITION
from uth_jobs.engine.files import Entry
from uth_jobs.inputs import columnar, datasets
from uth_jobs.inputs.datasets import Dataset, Inputs


class FrameInputs(Inputs):
    def __init__(self, frames: Mapping[str, DataFrame], settings: InputSettings) -> None:
        known = [dataset.name for dataset in datasets.ALL]
        if unknown := sorted(frames.keys() - set(known)):
            raise Refused(f"there is no dataset named {unknown[0]!r} (known: {', '.join(known)})")
        if not frames:
            raise Refused("no dataset was given")
        # The frames stand in for the paths that the settings may hold.
        only_limits = InputSettings(max_reject_share=settings.max_reject_share)
        super().__init__(next(iter(frames.values())).sparkSession, None, only_limits)
        self._frames = frames

    def locate(self, dataset: Dataset) -> Entry | None:
        if dataset.name in self._frames:
            return Entry(f"frame:/{dataset.name}", is_folder=False)
        if dataset.required:
            raise Refused(f"the dataset {dataset.name} is missing")
        return None

    def _typed_parts(self, dataset: Dataset, root: Entry, days: Days) -> tuple[list[DataFrame], frozenset[date]]:
        frame, origin = self._frames[dataset.name], F.lit(root.location)
        if PARTITION in map(str.lower, frame.columns):
            origin = columnar.in_partition(origin)
        return [self._finished(dataset, columnar.pick_fields(frame, dataset.struct, dataset.name, origin))], frozenset()
