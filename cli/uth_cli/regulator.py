"""The commands for the EU's Digital Services Act."""

import json
import os
from collections import Counter
from datetime import date
from pathlib import Path

import click

from uth_cli.options import configured, day_options, days_given, input_option, opened, warehouse_option
from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_idl.tabular import as_table
from uth_idl.text import counted
from uth_reporting.catalog import load_catalog
from uth_reporting.oversight import listing
from uth_reporting.statements.batches import Omission
from uth_reporting.statements.drafting import KEY_VARIABLE, Drafter

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _print_left_out(left_out: Counter[Omission]) -> None:
    click.echo(f"left out {counted(left_out.total(), 'decision')}")
    if rows := [omission._asdict() | {"decisions": count} for omission, count in sorted(left_out.items())]:
        click.echo(as_table(["decisions", *Omission._fields], rows))


def _print_decision(warehouse: str, puid: str, drafter: Drafter, days: Days | None, settings: Settings) -> None:
    from uth_jobs.commands.statements import find_statement

    with opened(warehouse, settings) as house:
        found = find_statement(house, puid.strip().lower(), drafter, days)
    if found is None:
        raise Refused(f"no decision has that puid: it was corrected, erased or deleted, or {KEY_VARIABLE} is another")
    click.echo(json.dumps(listing.for_operator(found), indent=2))


@click.command()
@warehouse_option
@input_option
@day_options
@click.option("--out", metavar="DIR", type=_FOLDER, help="Where to. Keep to one folder, which remembers what it had.")
@click.option("--find", "puid", metavar="PUID", help="Write nothing, and print the decision that has this puid.")
@configured
def statements(
    warehouse: str,
    input_folder: str | None,
    first: date | None,
    last: date | None,
    only: date | None,
    out: Path | None,
    puid: str | None,
    settings: Settings,
) -> None:
    """Write a statement of reasons for each decision that started in the days, for the EU's Transparency Database.

    It submits nothing. The key for each puid comes from UTH_STATEMENT_KEY. --input is for notices and orders.
    """
    drafter = Drafter(load_catalog(settings.report.catalog), os.environ.get(KEY_VARIABLE))
    if puid and not out:
        days = days_given(first, last, only) if first or last or only else None
        return _print_decision(warehouse, puid, drafter, days, settings)
    if puid or not out:
        raise click.UsageError("give --out, or --find")
    days = days_given(first, last, only)
    from uth_jobs.commands.statements import write_statements

    with opened(warehouse, settings, input_folder=input_folder) as house:
        written = write_statements(house, days, out, drafter, input_folder)
    earlier = f"; {written.earlier:,} had been written before" if written.earlier else ""
    new = f"{counted(written.statements, 'statement')} to {out}, in {counted(written.batches, 'file')}"
    click.echo(f"wrote {new}{earlier}")
    _print_left_out(written.left_out)


def _print_faults(folder: Path) -> int:
    """Gives their number."""
    from uth_reporting.transparency.checking import Fault, faults_in

    faults = faults_in(folder)
    rows = [fault._asdict() for fault in faults]
    click.echo(as_table(Fault._fields, rows) if rows else "no fault was found in the cells that are filled")
    return len(faults)


@click.command()
@click.option("--warehouse", metavar="DIR", help="The folder of the Delta tables.")
@input_option
@day_options
@click.option("--out", metavar="DIR", type=_FOLDER, help="For the sheets, the page and provider.toml.")
@click.option(
    "--check",
    "to_check",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Only hold the sheets in this folder, which may be anyone's, to the Commission's rules. Needs no Java.",
)
@configured
def transparency(
    warehouse: str | None,
    input_folder: str | None,
    first: date | None,
    last: date | None,
    only: date | None,
    out: Path | None,
    to_check: Path | None,
    settings: Settings,
) -> None:
    """Write the EU's yearly transparency report, as its eleven sheets and as a page.

    The first call drafts provider.toml, for what only you know. It exits with 2 while anything is owed or left out.
    """
    if to_check and not (warehouse or out):
        if faults := _print_faults(to_check):
            raise Refused(f"the sheets break the Commission's rules in {counted(faults, 'place')}")
        return
    if to_check or not (warehouse and out):
        raise click.UsageError("give --warehouse and --out, or --check alone")
    from uth_jobs.commands.transparency import write_transparency
    from uth_reporting.transparency import facts, writing

    days, known = days_given(first, last, only), facts.load_or_draft(out)
    with opened(warehouse, settings, input_folder=input_folder) as house:
        owed, left_out = write_transparency(house, input_folder, days, known, out)
    click.echo(f"wrote the eleven sheets and {writing.PAGE} to {out}")
    if owed:
        click.echo(as_table(["cells", "to fill them"], [{"cells": n, "to fill them": how} for how, n in owed.items()]))
    _print_left_out(left_out)
    faults = _print_faults(out)
    if owed or left_out or faults:
        counts = f"{counted(owed.total(), 'cell')} owed, {counted(left_out.total(), 'decision')} left out"
        raise Refused(
            f"the report is not finished: {counts}, {counted(faults, 'fault')}; see {out / writing.UNFINISHED}"
        )


COMMANDS = (statements, transparency)
