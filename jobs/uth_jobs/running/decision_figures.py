"""Counts the decisions of some days, and how they have fared."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from pyspark.sql import DataFrame

from uth_idl.days import Days, parse_day
from uth_jobs.running import decisions
from uth_jobs.transforms.appeals import appeals, with_newest_appeals
from uth_jobs.transforms.decision_totals import appeal_totals, daily_totals, decision_totals
from uth_jobs.warehouse import Warehouse
from uth_reporting.decisions.figures import Figures
from uth_reporting.oversight.drift import DayOfDecider, Decider


@contextmanager
def with_appeals(warehouse: Warehouse, days: Days) -> Iterator[tuple[DataFrame, DataFrame, date]]:
    """The decisions that started in the days `with_newest_appeals`, all their appeals, and the day as of which."""
    with (
        decisions.started_in(warehouse, days) as (found, as_of),
        warehouse.kept(appeals(found, decisions.actions_since(warehouse, days.first), as_of)) as appealed,
    ):
        yield with_newest_appeals(found, appealed), appealed, as_of


def figures(found: DataFrame, appealed: DataFrame, by: Sequence[str]) -> list[Figures]:
    """In order of their keys."""

    def by_group(totals: DataFrame) -> dict[tuple[str, ...], dict[str, float]]:
        return {tuple(key or "" for key in row[: len(by)]): row.asDict() for row in totals.collect()}

    of_decisions, of_appeals = by_group(decision_totals(found, by)), by_group(appeal_totals(appealed, by))
    return [Figures.of(by, of_decisions[group] | of_appeals.get(group, {})) for group in sorted(of_decisions)]


def daily_figures(found: DataFrame) -> list[DayOfDecider]:
    return [
        DayOfDecider(Decider(row.label, row.source, row.detector), parse_day(row.day), row.decisions, row.ages or [])
        for row in daily_totals(found).collect()
    ]
