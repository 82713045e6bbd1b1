"""The commands that read reports from the serving store."""

import sys
from datetime import datetime

import click

from uth_cli.options import MONTH, configured, month_option, now_option, user_option, warehouse_option
from uth_idl.days import Month
from uth_idl.settings import Settings
from uth_reporting.report import compact_json
from uth_reporting.serving import Reporter
from uth_reporting.store import open_store


@click.command()
@warehouse_option
@user_option
@click.option("--month", type=MONTH, help="The month. [default: the newest that is due and final]")
@now_option
@configured
def report(warehouse: str, user_id: int, month: Month | None, now: datetime, settings: Settings) -> None:
    """Print one user's reportJson. Needs no Java."""
    with open_store(warehouse, settings.store) as store:
        answer = Reporter(settings.report).answer(store.read(user_id), now, month)
    click.echo(compact_json(answer.require_report()))


@click.command()
@warehouse_option
@month_option
@now_option
@configured
def export(warehouse: str, month: Month, now: datetime, settings: Settings) -> None:
    """Print a line {"userId", "reportJson"} for each eligible user, in order of id."""
    with open_store(warehouse, settings.store) as store:
        for user_id, text in Reporter(settings.report).export(store, month, now):
            sys.stdout.write(compact_json({"userId": str(user_id), "reportJson": text}) + "\n")


COMMANDS = (report, export)
