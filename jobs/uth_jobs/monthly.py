"""The monthly job: one month, as of a day."""

import logging
from collections.abc import Sequence
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Month, stretches
from uth_idl.errors import Refused
from uth_idl.manifest import Manifest, MonthEntry
from uth_idl.sections import DAILY_SECTIONS
from uth_jobs import months, tables
from uth_jobs.months import Coverage
from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)


def coverage_of(warehouse: Warehouse, month: Month, as_of: date) -> Coverage:
    """What the month would cover. Refuses a month that the daily tables cannot give."""
    manifest, first = warehouse.manifest, warehouse.require_days().first
    if month.last < first:
        raise Refused(f"{month} ends before the warehouse's first day, {first}")
    if as_of < max(month.first, first):
        raise Refused(f"{month} cannot be built as of {as_of}: its first covered day is {max(month.first, first)}")
    coverage = Coverage(month, as_of, first, manifest.observation_days)
    if manifest.has_expired(month):
        raise Refused(f"retention has deleted daily rows of {month}; run {coverage.days_needed} again to rebuild it")
    if gaps := manifest.gaps(coverage.days_needed):
        raise Refused(f"{month} needs days that have not run: {', '.join(map(str, gaps))}; run `uth daily` for them")
    return coverage


def require_built(warehouse: Warehouse, month: Month) -> date:
    """The day as of which the month was built."""
    if as_of := warehouse.manifest.built_as_of(month):
        return as_of
    raise Refused(f"{month} has not been built in {warehouse.location}; run `uth monthly` first")


def month_rows(warehouse: Warehouse, month: Month) -> DataFrame:
    require_built(warehouse, month)
    return warehouse.read(tables.USER_MONTHS).where(F.col("monthBucket") == month.bucket)


def _warn_of_days_without(sections: Sequence[str], manifest: Manifest, coverage: Coverage) -> None:
    for section in (section for section in DAILY_SECTIONS if section in sections):
        if without := stretches(day for day in coverage.days_needed if section not in manifest.days[str(day)].sections):
            log.warning(
                "%s is incomplete: it was off for %s; run those days again", section, ", ".join(map(str, without))
            )


def run_monthly(warehouse: Warehouse, month: Month, as_of: date) -> Coverage:
    with warehouse.writing():
        warehouse.require_window()
        coverage = coverage_of(warehouse, month, as_of)
        log.info("building %s as of %s", month, as_of)
        sections = warehouse.settings.report.sections
        _warn_of_days_without(sections, warehouse.manifest, coverage)
        built = months.user_months({table: warehouse.read(table) for table in tables.DAILY}, coverage, sections)
        warehouse.replace(tables.USER_MONTHS, built, month.bucket, month.bucket)
        warehouse.manifest.months[str(month)] = MonthEntry(str(as_of))
        warehouse.save_manifest()
        return coverage
