"""`uth import`: data that was made elsewhere."""

import click

from uth_cli.jobs import print_accounting
from uth_cli.options import configured, opened, warehouse_option, with_days
from uth_idl.days import Days
from uth_idl.settings import Settings


@click.group("import")
def import_() -> None:
    """Take in data that was made elsewhere."""


@import_.command()
@click.argument("folder", metavar="DIR")
@warehouse_option
@with_days
@configured
def daily(folder: str, warehouse: str, days: Days, settings: Settings) -> None:
    """Take over the three daily datasets of X's original. The days then count as run."""
    from uth_jobs.takeover import import_daily

    with opened(warehouse, settings) as house:
        print_accounting(import_daily(house, folder, days))


COMMANDS = (import_,)
