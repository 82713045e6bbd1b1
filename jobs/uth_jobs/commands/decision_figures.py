"""`uth decisions`: how the decisions of some days have fared."""

from collections.abc import Sequence
from datetime import date

from pyspark.sql import DataFrame

from uth_idl.days import Days
from uth_jobs.running import decisions
from uth_jobs.transforms.appeals import appeals, with_newest_appeals
from uth_jobs.transforms.decision_totals import appeal_totals, decision_totals
from uth_jobs.warehouse import Warehouse
from uth_reporting.decisions.figures import Figures


def _figures(found: DataFrame, appealed: DataFrame, by: Sequence[str]) -> list[Figures]:
    def by_group(totals: DataFrame) -> dict[tuple[str, ...], dict[str, float]]:
        return {tuple(row[: len(by)]): row.asDict() for row in totals.collect()}

    of_decisions, of_appeals = by_group(decision_totals(found, by)), by_group(appeal_totals(appealed, by))
    return [Figures.of(by, of_decisions[group] | of_appeals.get(group, {})) for group in sorted(of_decisions)]


def decision_figures(
    warehouse: Warehouse, days: Days, groupings: Sequence[Sequence[str]]
) -> tuple[list[list[Figures]], date]:
    """The rows for each grouping, in order of their keys, and the day as of which they are."""
    with (
        decisions.started_in(warehouse, days) as (found, as_of),
        warehouse.kept(appeals(found, decisions.actions_since(warehouse, days.first), as_of)) as appealed,
    ):
        return [_figures(with_newest_appeals(found, appealed), appealed, by) for by in groupings], as_of
