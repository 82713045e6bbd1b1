"""The jobs as functions on DataFrames, in the caller's own session and with no warehouse. See docs/library.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

from pyspark.sql import DataFrame

from uth_idl.days import Days, Month, parse_day, require_begun
from uth_idl.errors import Refused
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.schemas import schema_of
from uth_jobs.commands.export_table import rendered
from uth_jobs.engine import engine_of
from uth_jobs.inputs.frames import FrameInputs
from uth_jobs.running.months import build_month, require_covered
from uth_jobs.staging import user_datasets
from uth_jobs.staging.accounting import Accounting
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.daily import build_all
from uth_jobs.transforms.completeness import comparable, with_completeness
from uth_jobs.transforms.peers import peer_rates
from uth_jobs.transforms.serving_values import serving_values
from uth_jobs.warehouse import tables
from uth_reporting.serving import Reporter

__all__ = ["DailyTables", "MonthTable", "daily_tables", "month_table", "reports"]


@dataclass(frozen=True)
class DailyTables:
    tables: dict[str, DataFrame]
    """By the names that they have in a warehouse."""
    accounting: Accounting
    days: Days
    settings: Settings


@dataclass(frozen=True)
class MonthTable:
    rows: DataFrame
    """Those of `user_months`."""
    month: Month
    is_final: bool
    settings: Settings


def _day(day: date | str) -> date:
    if isinstance(day, datetime):
        raise Refused(f"{day} is a time; give a day")
    return parse_day(day) if isinstance(day, str) else day


def daily_tables(
    datasets: Mapping[str, DataFrame],
    first: date | str,
    last: date | str,
    settings: Settings | None = None,
    *,
    allow_empty: bool = False,
) -> DailyTables:
    """Checks and accounts for every row at once. The tables themselves are computed when they are used."""
    settings, days = settings or Settings(), Days(_day(first), _day(last))
    require_begun(days.last)
    with FrameInputs(datasets, settings.inputs) as inputs:
        staged = Staged(inputs, days, settings)
        found = {name: rows.frame for name, rows in build_all(staged).items()}
        accounting = staged.account_for(Accounting("daily", days), allow_empty=allow_empty)
    return DailyTables(found, accounting, days, settings)


def month_table(daily: DailyTables, month: str) -> MonthTable:
    """The month, written YYYY-MM, as of the last of the days."""
    settings, wanted = daily.settings, Month.parse(month)
    coverage = require_covered(wanted, daily.days.last, daily.days.first, settings.posts.observation_days)
    frames = {table: daily.tables[table.name] for table in tables.DAILY if table.name in daily.tables}
    built = build_month(frames, coverage, settings.report.sections, text_ids=settings.inputs.text_ids)
    return MonthTable(built, wanted, coverage.is_final, settings)


def reports(month: MonthTable, datasets: Mapping[str, DataFrame], now: datetime | None = None) -> DataFrame:
    """A row of the table `reports` for each user who gets one. Reads `users`, `post_links` and `completeness`."""
    settings, spark = month.settings.report, month.rows.sparkSession
    if not month.is_final:
        raise Refused(f"{month.month} is not final: the days must reach a whole window past its end")
    with FrameInputs(datasets, month.settings.inputs) as inputs:
        found = user_datasets.read_checked(inputs)
    current = found.tables if found else {}
    if tables.USERS not in current and settings.min_account_age_days:
        raise Refused(
            "without the dataset users nobody passes the check of account age; or set min_account_age_days = 0"
        )
    users, reporter = (
        current.get(tables.USERS, engine_of(spark).no_rows(schema_of(tables.USERS.struct))),
        Reporter(settings),
    )
    built, rates = month.rows, None
    if tables.COMPLETENESS in current:
        built = with_completeness(built, current[tables.COMPLETENESS], month.month)
    if Section.PEERS in settings.sections:
        rates = peer_rates(comparable(built), users, reporter.catalog, month.month)
    links = current.get(tables.POST_LINKS) if Section.POST_IDS in settings.sections else None
    moment = now or datetime.now(UTC)
    values = serving_values(built, rates, links)
    return rendered(
        values, users, reporter, month.month, moment if moment.tzinfo else moment.replace(tzinfo=UTC), set()
    )
