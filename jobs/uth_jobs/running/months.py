"""The step that builds one month, as of a day."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Month, listed, stretches
from uth_idl.errors import Refused
from uth_idl.sections import DAILY_SECTIONS, Section
from uth_jobs.planning.manifest import Manifest, State
from uth_jobs.running.records import new_build
from uth_jobs.staging.text_ids import require_distinct_users
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms import id_texts, user_months
from uth_jobs.transforms.user_months import Coverage
from uth_jobs.warehouse import Warehouse, tables
from uth_jobs.warehouse.tables import Table

log = logging.getLogger(__name__)


def require_covered(month: Month, as_of: date, first: date, window: int) -> Coverage:
    """What the month would cover, with `first` as the first day that ran."""
    if month.last < first:
        raise Refused(f"{month} ends before the warehouse's first day, {first}")
    if as_of < max(month.first, first):
        raise Refused(f"{month} cannot be built as of {as_of}: its first covered day is {max(month.first, first)}")
    return Coverage(month, as_of, first, window)


def coverage_of(warehouse: Warehouse, month: Month, as_of: date) -> Coverage:
    """What the month would cover. Refuses a month that the daily tables cannot give."""
    manifest = warehouse.manifest
    coverage = require_covered(month, as_of, warehouse.require_days().first, manifest.observation_days)
    if manifest.has_expired(month):
        raise Refused(f"retention has deleted daily rows of {month}; run {coverage.days_needed} again to rebuild it")
    if gaps := manifest.gaps(coverage.days_needed):
        raise Refused(f"{month} needs days that have not run: {listed(gaps)}; run `uth daily` for them")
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
    for section in (section for section in DAILY_SECTIONS if section in sections and section != Section.DECISIONS):
        if without := stretches(
            day for day in coverage.days_needed if section not in manifest.day_runs[str(day)].sections
        ):
            log.warning("%s is incomplete: it was off for %s; run those days again", section, listed(without))


def build_month(
    daily: Mapping[Table, DataFrame], coverage: Coverage, sections: Sequence[str] = (), *, text_ids: bool = False
) -> DataFrame:
    """The rows of `user_months`, from those of the daily tables."""
    months = user_months.user_months(
        daily[tables.ELIGIBLE_POSTS],
        daily[tables.POST_LABELS],
        daily[tables.ACCOUNT_LABELS],
        daily[tables.LATE_LABELS] if Section.LATE_LABELS in sections else None,
        coverage,
        with_post_ids=Section.POST_IDS in sections,
    )
    if not text_ids:
        return months
    texts = id_texts.of_days(daily[tables.ID_TEXTS], coverage.days_needed)
    require_distinct_users(id_texts.users_among(texts))
    return id_texts.with_id_texts(months, texts)


def write_month(warehouse: Warehouse, month: Month, as_of: date) -> Coverage:
    manifest, settings, coverage = warehouse.manifest, warehouse.settings, coverage_of(warehouse, month, as_of)
    _warn_of_days_without(settings.report.sections, manifest, coverage)
    daily = {table: warehouse.read(table) for table in tables.DAILY if table != tables.ACTIONS}
    built = build_month(daily, coverage, settings.report.sections, text_ids=manifest.text_ids)
    if before := manifest.month_builds.get(str(month)):  # if this is cut short, the rows may be either build's
        manifest.month_builds[str(month)] = replace(before, serial=manifest.next_serial(), state=State.UNFINISHED)
        warehouse.save_manifest()
    warehouse.replace(tables.USER_MONTHS, built, month.bucket, month.bucket)
    manifest.month_builds[str(month)] = new_build(manifest, RECIPES.month(settings), as_of)
    warehouse.note_settings("monthly")
    warehouse.save_manifest()
    return coverage
