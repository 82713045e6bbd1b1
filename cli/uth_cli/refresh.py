"""`uth refresh`, once or for as long as it is left running."""

import logging
import time
from datetime import date

import click

from uth_cli import rounds
from uth_cli.jobs import review_for
from uth_cli.options import (
    DAY,
    accept_option,
    allow_empty_option,
    config_given,
    configured,
    input_option,
    opened_to_write,
    require_settings,
    warehouse_option,
)
from uth_idl.errors import Busy, Refused
from uth_idl.places import local_path
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.planning.manifest import Manifest

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 2


def _try_once(warehouse: str, input_folder: str | None, accept: bool, settings: Settings) -> None:
    from uth_jobs.commands.refresh import refresh, refresh_from_files
    from uth_jobs.warehouse.manifest_storage import LocalStorage

    if folder := local_path(warehouse):
        require_settings(warehouse, Manifest.of_local(warehouse))
        if refresh_from_files(LocalStorage(folder), warehouse, input_folder, settings):
            return
    with opened_to_write(warehouse, settings, input_folder=input_folder) as house:
        refresh(house, input_folder, review_for(accept=accept))


def _once(warehouse: str, input_folder: str | None, accept: bool, settings: Settings) -> None:
    is_waiting = False
    while True:
        try:
            return _try_once(warehouse, input_folder, accept, settings)
        except Busy:
            if not is_waiting:
                log.info("waiting for the run that is writing to %s", warehouse)
            is_waiting = True
            time.sleep(_SECONDS_BETWEEN_TRIES)


@click.command()
@input_option
@warehouse_option
@click.option(
    "--every",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="Keep refreshing. It also catches up each hour and maintains each day, so nothing else need be scheduled.",
)
@click.option("--from", "first", type=DAY, help="With --every, the first day of a new warehouse.")
@allow_empty_option
@accept_option
@configured
def refresh(
    input_folder: str | None,
    warehouse: str,
    every: int | None,
    first: date | None,
    allow_empty: bool,
    accept: bool,
    settings: Settings,
) -> None:
    """Take in the actions up to this moment, and update the standing and history of the people whom they touch.

    It waits for a run that is writing.
    """
    if Section.DECISIONS not in settings.report.sections:
        raise Refused("a refresh needs the section decisions; add it to [report] sections")
    if every is None:
        if first or allow_empty:
            raise click.UsageError("--from and --allow-empty go with --every")
        return _once(warehouse, input_folder, accept, settings)
    if accept:
        raise click.UsageError("--accept is for one change that you have looked at, and does not go with --every")
    config, is_verbose = config_given(), logging.getLogger("uth_cli").isEnabledFor(logging.DEBUG)
    common = [f"--warehouse={warehouse}", *[f"--config={config}"] * bool(config), "-v" if is_verbose else "-q"]
    reading = [*common, *[f"--input={input_folder}"] * bool(input_folder)]
    catch_up = rounds.Task(["run", "--catch-up", *reading, *["--allow-empty"] * allow_empty], rounds.HOUR)
    if first:
        catch_up.until_it_has_worked = [f"--from={first}"]
    log.info("refreshing every %d s", every)
    tasks = [catch_up, rounds.Task(["refresh", *reading], every), rounds.Task(["maintain", *common], rounds.DAY)]
    rounds.keep_running(tasks, every)


COMMANDS = (refresh,)
