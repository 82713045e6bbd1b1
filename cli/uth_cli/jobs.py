"""The commands that build and publish."""

import json
from datetime import date, timedelta
from typing import TYPE_CHECKING

import click

from uth_cli.options import (
    DAY,
    MONTH,
    Command,
    accept_option,
    allow_empty_option,
    configured,
    day_options,
    days_given,
    input_option,
    json_option,
    month_option,
    opened_to_write,
    require_settings,
    summarize,
    warehouse_option,
    with_days,
)
from uth_idl.days import Days, Month, require_begun, today
from uth_idl.settings import Settings
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.request import Request
from uth_jobs.planning.shaping import STORE_URL
from uth_jobs.planning.steps import Plan
from uth_reporting.store import is_postgres, sqlite_file

if TYPE_CHECKING:
    from uth_jobs.running.publish import Review
    from uth_jobs.staging.accounting import Accounting
    from uth_jobs.warehouse import Warehouse


def print_accounting(accounting: "Accounting") -> None:
    summarize("\n".join(accounting.lines()))


def _print_month(verb: str, warehouse: "Warehouse", month: Month) -> None:
    as_of, final_on = warehouse.manifest.built_as_of(month), warehouse.manifest.final_on(month)
    state = "final" if warehouse.manifest.is_final(month) else f"not served until it is built as of {final_on}"
    summarize(f"{verb} {month} as of {as_of}: {state}")


def review_for(*, accept: bool, dry_run: bool = False) -> "Review":
    from uth_jobs.running.publish import Review

    show = click.echo if dry_run else summarize
    return Review(lambda changes: show("\n".join(changes.lines())), dry_run=dry_run, accept=accept)


def _request(first: date | None, last: date | None, only: date | None, catch_up: bool) -> Request:
    if catch_up and only:
        raise click.UsageError("--catch-up goes with --from and --to, not with --date")
    through = only or last or today() - timedelta(1)
    request = (
        Request(first, through) if catch_up else Request.by_name(days_given(first, through if first else last, only))
    )
    require_begun(through)
    return request


def _run_options(function: Command) -> Command:
    catch_up_option = click.option(
        "--catch-up",
        is_flag=True,
        help="Run whatever is missing, unfinished or out of date, through yesterday (or --to). --from gives the first "
        "day of a new warehouse, or one to recheck from.",
    )
    for option in (configured, accept_option, allow_empty_option, catch_up_option, day_options, warehouse_option):
        function = option(function)
    return input_option(function)


def _plan_from_files(
    warehouse: str, input_folder: str | None, request: Request, settings: Settings, allow_empty: bool
) -> Plan | None:
    if not is_postgres(settings.store.url):
        sqlite_file(warehouse, settings.store)  # refuses without the wait for Spark
    require_settings(warehouse, Manifest.of_local(warehouse))
    from uth_jobs.commands.run import plan_from_files

    return plan_from_files(warehouse, input_folder, request, settings, allow_empty=allow_empty)


@click.command()
@_run_options
def run(
    input_folder: str | None,
    warehouse: str,
    first: date | None,
    last: date | None,
    only: date | None,
    catch_up: bool,
    allow_empty: bool,
    accept: bool,
    settings: Settings,
) -> None:
    """Run the daily jobs, then build and publish each month that they affect, and the standing.

    Without --to, the last day is yesterday. `uth plan` shows the steps first.
    """
    request = _request(first, last, only, catch_up)
    found = _plan_from_files(warehouse, input_folder, request, settings, allow_empty)
    from uth_jobs.commands.run import carry_out
    from uth_jobs.running.runner import conclude

    if found and not found.steps:
        conclude(found)
    else:
        with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
            review = review_for(accept=accept)
            found = carry_out(house, input_folder, request, print_accounting, allow_empty=allow_empty, review=review)
            for month in found.published_months:
                _print_month("published", house, month)
    if catch_up and not found.published_months:
        summarize(f"everything is up to date through {request.last}")


@click.command()
@json_option
@_run_options
def plan(
    input_folder: str | None,
    warehouse: str,
    first: date | None,
    last: date | None,
    only: date | None,
    catch_up: bool,
    allow_empty: bool,
    accept: bool,
    as_json: bool,
    settings: Settings,
) -> None:
    """Print each step that `uth run` would take with these arguments, and why. Writes nothing."""
    request = _request(first, last, only, catch_up)
    found = _plan_from_files(warehouse, input_folder, request, settings, allow_empty)
    from uth_jobs.commands.run import plan_with_engine
    from uth_jobs.running.runner import conclude

    if found is None:
        with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
            found = plan_with_engine(house, input_folder, request, allow_empty=allow_empty)
    lines = [f"{step.describe()}: {step.reason}" for step in found.steps] or ["there is nothing to do"]
    click.echo(json.dumps([step.as_json() for step in found.steps], indent=2) if as_json else "\n".join(lines))
    conclude(found)


@click.command()
@input_option
@warehouse_option
@with_days
@allow_empty_option
@configured
def daily(input_folder: str | None, warehouse: str, days: Days, allow_empty: bool, settings: Settings) -> None:
    """Run the daily jobs for the days, and for any that are out of date. A day that has run before is replaced."""
    require_begun(days.last)
    from uth_jobs.commands.run import carry_out

    with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
        carry_out(
            house, input_folder, Request.by_name(days), print_accounting, allow_empty=allow_empty, publishes=False
        )


@click.command()
@warehouse_option
@month_option
@click.option("--as-of", required=True, type=DAY, help="The last daily run to take into account.")
@configured
def monthly(warehouse: str, month: Month, as_of: date, settings: Settings) -> None:
    """Build one row for each user from a month's daily rows."""
    require_begun(as_of)
    from uth_jobs.commands.publish import run_monthly

    with opened_to_write(warehouse, settings) as house:
        run_monthly(house, month, as_of)
        _print_month("built", house, month)


def _publish(
    warehouse: str, months: list[Month], input_folder: str | None, review: "Review", settings: Settings
) -> None:
    from uth_jobs.commands.publish import publish_months

    with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
        publish_months(house, months, input_folder, review, print_accounting)
        for month in () if review.dry_run else months:
            _print_month("published", house, month)


def _publish_standing(warehouse: str, input_folder: str | None, review: "Review", settings: Settings) -> None:
    from uth_jobs.commands.publish import publish_only_standing

    with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
        summarize(f"published the standing as of {publish_only_standing(house, input_folder, review)}")


@click.command()
@warehouse_option
@click.option("--month", type=MONTH, help="The month.")
@click.option(
    "--standing",
    "only_standing",
    is_flag=True,
    help="In place of a month, only refresh the standing, and `users` if it has changed.",
)
@input_option
@click.option("--rollback", is_flag=True, help="Serve the version that the last publish replaced. Needs no Java.")
@click.option("--dry-run", is_flag=True, help="Only print what would change.")
@accept_option
@configured
def publish(
    warehouse: str,
    month: Month | None,
    input_folder: str | None,
    rollback: bool,
    dry_run: bool,
    accept: bool,
    settings: Settings,
    only_standing: bool = False,
) -> None:
    """Load a month, the input's `users` and the standing into the serving store, and print what changes."""
    if only_standing:
        if month or rollback or dry_run:
            raise click.UsageError("--standing goes with none of --month, --rollback and --dry-run")
        return _publish_standing(warehouse, input_folder, review_for(accept=accept), settings)
    if month is None:
        raise click.UsageError("give --month, or --standing")
    if not rollback:
        return _publish(warehouse, [month], input_folder, review_for(accept=accept, dry_run=dry_run), settings)
    if dry_run:
        raise click.UsageError("--dry-run does not go with --rollback")
    from uth_jobs.commands.rollback import roll_back

    require_settings(warehouse, Manifest.of_local(warehouse), [STORE_URL])
    had_standing = roll_back(warehouse, settings.store, month, accept=accept)
    click.echo(f"{month} is back at its previous version")
    if had_standing:
        click.echo(f"the standing is not taken back, but is out of service until {month} is published anew")


@click.command()
@warehouse_option
@input_option
@accept_option
@configured
def users(warehouse: str, input_folder: str | None, accept: bool, settings: Settings) -> None:
    """Load the input's `users` into the serving store, and leave the months as they are."""
    _publish(warehouse, [], input_folder, review_for(accept=accept), settings)


COMMANDS = (run, plan, daily, monthly, publish, users)
