"""How a daily table is built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_jobs.planning.recipes import Recipe
from uth_jobs.staging.staged import Staged
from uth_jobs.warehouse.tables import Table


class Rows(NamedTuple):
    frame: DataFrame
    label_counts: Sequence[DataFrame] = ()
    """For the manifest, as `tallies.label_counts` gives them."""


@dataclass(frozen=True, kw_only=True)
class CountRecipe(Recipe):
    table: Table
    build: Callable[[Staged, Mapping[Table, DataFrame]], Rows]
    """From the input, and the tables that come before it."""
    with_lost_rows: Callable[[Staged, DataFrame, DataFrame], DataFrame]
    """From its new and its stored rows to those that it gets where the input has lost some."""
    label_kind: str | None = None
    """What its `label_counts` are of."""
