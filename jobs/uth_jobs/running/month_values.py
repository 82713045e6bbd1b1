"""Gathers what the serving values of a built month are made of."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl.days import Month
from uth_idl.sections import Section
from uth_idl.text import counted
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.frames import literal_rows
from uth_jobs.planning import caveats
from uth_jobs.running.months import month_rows
from uth_jobs.transforms.completeness import comparable, users_built_otherwise, with_completeness
from uth_jobs.transforms.peers import peer_rates
from uth_jobs.transforms.serving_values import serving_values
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.tables import Table
from uth_reporting.catalog import load_catalog

log = logging.getLogger(__name__)


class MonthParts(NamedTuple):
    values: DataFrame
    """`userId` and the fields of `UthUserMonthAggregate`."""
    peer_rates: DataFrame | None


def newest_rows(warehouse: Warehouse, table: Table, new: Mapping[Table, DataFrame]) -> DataFrame:
    """The rows that are about to replace a table, or else those that it holds."""
    return warehouse.without_erased(new[table]) if table in new else warehouse.read(table)


def _completeness(warehouse: Warehouse, new: Mapping[Table, DataFrame]) -> DataFrame | None:
    is_given = tables.COMPLETENESS in new or warehouse.has(tables.COMPLETENESS)
    return newest_rows(warehouse, tables.COMPLETENESS, new) if is_given else None


def marked_rows(warehouse: Warehouse, month: Month, new: Mapping[Table, DataFrame]) -> DataFrame:
    """The built month, marked where it knows only labelled posts."""
    built, claims = month_rows(warehouse, month), _completeness(warehouse, new)
    return built if claims is None else with_completeness(built, claims, month)


def _warn_of_changed_totals(warehouse: Warehouse, month: Month, new: Mapping[Table, DataFrame]) -> None:
    claims = _completeness(warehouse, new)
    if claims is not None and (users := users_built_otherwise(month_rows(warehouse, month), claims, month).count()):
        log.warning(
            "%s lacks posts that the input now has, so it shows no total for %s; run all of its days again",
            month,
            counted(users, "user"),
        )


def month_parts(warehouse: Warehouse, month: Month, new: Mapping[Table, DataFrame]) -> MonthParts:
    """`new` holds `users`, `post_links` and `completeness`, where they are about to be replaced."""
    _warn_of_changed_totals(warehouse, month, new)
    settings, built = warehouse.settings.report, marked_rows(warehouse, month, new)
    rates = links = None
    if Section.PEERS in settings.sections:
        users, catalog = newest_rows(warehouse, tables.USERS, new), load_catalog(settings.catalog)
        found = [row.asDict() for row in peer_rates(comparable(built), users, catalog, month).collect()]
        rates = literal_rows(warehouse.spark, schema_of(tables.PEER_RATES.struct), found)
    if Section.POST_IDS in settings.sections and (tables.POST_LINKS in new or warehouse.has(tables.POST_LINKS)):
        links = newest_rows(warehouse, tables.POST_LINKS, new)
    doubts = caveats.of_month(warehouse.manifest, month, warehouse.settings)
    return MonthParts(serving_values(built, rates, links, doubts), rates)


def write_peer_rates(warehouse: Warehouse, month: Month, parts: MonthParts) -> None:
    if parts.peer_rates is not None:
        warehouse.replace(tables.PEER_RATES, parts.peer_rates, month.bucket, month.bucket)


def write_rates_and_get_values(warehouse: Warehouse, month: Month) -> DataFrame:
    """`peer_rates` depends on the present `users`, so it is written anew with each use of the month."""
    parts = month_parts(warehouse, month, {})
    write_peer_rates(warehouse, month, parts)
    return parts.values
