"""The commands that look after a warehouse."""

import json

import click

from uth_cli.options import ID, configured, json_option, opened, user_option, warehouse_option
from uth_idl.errors import Refused
from uth_idl.manifest import Manifest
from uth_idl.places import local_path
from uth_idl.settings import Settings
from uth_idl.text import counted
from uth_reporting.status import status as status_of
from uth_reporting.status import status_lines
from uth_reporting.store import NothingPublished, open_store


def _manifest(warehouse: str, settings: Settings) -> Manifest:
    if local_path(warehouse) is None:  # only Spark can reach it
        with opened(warehouse, settings) as house:
            house.require_days()
            return house.manifest
    if manifest := Manifest.of_local(warehouse):
        return manifest
    raise Refused(f"there is no warehouse at {warehouse}; check the path, or run `uth daily` first")


@click.command()
@warehouse_option
@json_option
@configured
def status(warehouse: str, as_json: bool, settings: Settings) -> None:
    """Show the days run, the gaps, the final months and what is published."""
    manifest = _manifest(warehouse, settings)
    try:
        with open_store(warehouse, settings.store) as store:
            found = status_of(manifest, store.publications())
    except NothingPublished:
        found = status_of(manifest, [])
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(status_lines(found)))


@click.command()
@warehouse_option
@click.option("--user", "user_ids", required=True, multiple=True, type=ID, help="The user's id. May be repeated.")
@configured
def erase(warehouse: str, user_ids: tuple[int, ...], settings: Settings) -> None:
    """Remove a person from every table, old file and served month, and from all later runs."""
    from uth_jobs import upkeep

    with opened(warehouse, settings) as house:
        upkeep.erase(house, user_ids)
    click.echo(f"erased {counted(len(set(user_ids)), 'user')}")


@click.command()
@warehouse_option
@configured
def maintain(warehouse: str, settings: Settings) -> None:
    """Compact the tables, and delete what [retention] no longer keeps."""
    from uth_jobs import upkeep

    with opened(warehouse, settings) as house:
        click.echo("\n".join(upkeep.maintain(house)))


@click.command()
@warehouse_option
@user_option
@click.option("--lift", is_flag=True, help="End a suspension that was set with this command.")
@configured
def suspend(warehouse: str, user_id: int, lift: bool, settings: Settings) -> None:
    """Stop serving a user's reports at once, whatever `users` says. Needs no Java."""
    with open_store(warehouse, settings.store) as store:
        store.set_suspended(user_id, not lift)
    click.echo(f"lifted the suspension of {user_id}" if lift else f"suspended {user_id}")


COMMANDS = (status, suspend, erase, maintain)
