"""`uth decisions`: how the decisions of some days have fared."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_jobs.running.decision_figures import figures, with_appeals
from uth_jobs.transforms.decision_totals import one_by_one
from uth_jobs.warehouse import Warehouse
from uth_reporting.decisions.figures import Figures


def decision_figures(
    warehouse: Warehouse, days: Days, groupings: Sequence[Sequence[str]]
) -> tuple[list[list[Figures]], date]:
    """The rows for each grouping, in order of their keys, and the day as of which they are."""
    with with_appeals(warehouse, days) as (found, appealed, as_of):
        return [figures(found, appealed, by) for by in groupings], as_of


def listed_decisions(warehouse: Warehouse, days: Days, only: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """`one_by_one`, those whose columns have the values of `only`."""
    with with_appeals(warehouse, days) as (found, _, _):
        for name, value in only.items():
            found = found.where(F.col(name) == value)
        yield from (row.asDict() for row in one_by_one(found).toLocalIterator())
