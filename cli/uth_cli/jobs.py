"""The commands that build and publish."""

from datetime import date
from typing import TYPE_CHECKING

import click

from uth_cli.options import DAY, configured, input_option, month_option, opened, warehouse_option, with_days
from uth_idl.days import Days, Month
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_reporting.store import open_store

if TYPE_CHECKING:
    from uth_jobs.accounting import Accounting
    from uth_jobs.warehouse import Warehouse


def print_accounting(accounting: "Accounting") -> None:
    click.echo("\n".join(accounting.lines()))


def _print_month(verb: str, warehouse: "Warehouse", month: Month) -> None:
    as_of, final_on = warehouse.manifest.built_as_of(month), warehouse.manifest.final_on(month)
    state = "final" if warehouse.manifest.is_final(month) else f"not served until it is built as of {final_on}"
    click.echo(f"{verb} {month} as of {as_of}: {state}")


@click.command()
@input_option
@warehouse_option
@with_days
@configured
def run(input_folder: str | None, warehouse: str, days: Days, settings: Settings) -> None:
    """Run the daily jobs, then build and publish each month that they affect."""
    from uth_jobs import pipeline

    with opened(warehouse, settings) as house:
        for month in pipeline.run(house, input_folder, days, print_accounting):
            _print_month("published", house, month)


@click.command()
@input_option
@warehouse_option
@with_days
@configured
def daily(input_folder: str | None, warehouse: str, days: Days, settings: Settings) -> None:
    """Run the daily post and account jobs. A day that has run before is replaced."""
    from uth_jobs.daily import run_daily

    with opened(warehouse, settings) as house:
        print_accounting(run_daily(house, input_folder, days))


@click.command()
@warehouse_option
@month_option
@click.option("--as-of", required=True, type=DAY, help="The last daily run to take into account.")
@configured
def monthly(warehouse: str, month: Month, as_of: date, settings: Settings) -> None:
    """Build one row for each user from a month's daily rows."""
    from uth_jobs.monthly import run_monthly

    with opened(warehouse, settings) as house:
        run_monthly(house, month, as_of)
        _print_month("built", house, month)


def _publish(warehouse: str, months: list[Month], input_folder: str | None, settings: Settings) -> None:
    from uth_jobs import lookups, publish, tables
    from uth_jobs.inputs import Inputs

    with opened(warehouse, settings) as house, Inputs(house.spark, input_folder, settings.inputs) as inputs:
        found = lookups.read_checked(inputs)
        if not months and not (found and tables.USERS in found.tables):
            raise Refused("the dataset users is missing or empty: give an --input that holds it, or set [inputs] users")
        publish.publish(house, months, found)
        if found:
            print_accounting(found.accounting)
        for month in months:
            _print_month("published", house, month)


@click.command()
@warehouse_option
@month_option
@input_option
@click.option("--rollback", is_flag=True, help="Serve the version that the last publish replaced. Needs no Java.")
@configured
def publish(warehouse: str, month: Month, input_folder: str | None, rollback: bool, settings: Settings) -> None:
    """Load a month, and the input's `users`, into the serving store."""
    if not rollback:
        return _publish(warehouse, [month], input_folder, settings)
    with open_store(warehouse, settings.store) as store:
        store.roll_back(month)
    click.echo(f"{month} is back at its previous version")


@click.command()
@warehouse_option
@input_option
@configured
def users(warehouse: str, input_folder: str | None, settings: Settings) -> None:
    """Load the input's `users` into the serving store, and leave the months as they are."""
    _publish(warehouse, [], input_folder, settings)


COMMANDS = (run, daily, monthly, publish, users)
