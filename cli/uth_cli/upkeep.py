"""The commands that look after a warehouse."""

import json
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from uth_cli.options import (
    configured,
    json_option,
    manifest_storage,
    opened_to_write,
    require_settings,
    stored_id,
    summarize,
    user_option,
    warehouse_option,
    with_days,
)
from uth_idl import dossiers
from uth_idl.days import Days
from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_idl.settings import Settings
from uth_idl.text import counted
from uth_jobs.commands.status import status as status_of
from uth_jobs.commands.status import status_lines
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.shaping import RETENTION, STORE_URL
from uth_reporting.catalog import load_catalog
from uth_reporting.serving import require_kind_of_ids
from uth_reporting.store import NothingPublished, open_store

if TYPE_CHECKING:
    from uth_jobs.warehouse.manifest_storage import ManifestStorage

log = logging.getLogger(__name__)


def _required(manifest: Manifest | None, warehouse: str) -> Manifest:
    if manifest is None:
        raise Refused(f"there is no warehouse at {warehouse}; check the path, or run `uth daily` first")
    return manifest


def _manifest(warehouse: str, settings: Settings) -> Manifest:
    if local_path(warehouse):
        return _required(Manifest.of_local(warehouse), warehouse)
    with manifest_storage(warehouse, settings) as storage:
        return _required(storage.load(), warehouse)


@click.command()
@warehouse_option
@json_option
@configured
def status(warehouse: str, as_json: bool, settings: Settings) -> None:
    """Show the days run, the gaps, the final months, what is published, and the labels that the catalog lacks."""
    manifest, publications = _manifest(warehouse, settings), []
    if manifest.store and not settings.store.url:
        log.warning("the last publish went to %s; give its --config to see what is served there", manifest.store)
    if settings.store.url or local_path(warehouse):
        with suppress(NothingPublished), open_store(warehouse, settings.store) as store:
            publications = store.publications()
    found = status_of(manifest, publications, load_catalog(settings.report.catalog), settings)
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(status_lines(found)))


def _ids_in(file: TextIO, settings: Settings) -> list[int]:
    try:
        lines = [line.strip() for line in file]
    except UnicodeDecodeError as error:
        raise Refused(f"{file.name} is not UTF-8 text; save it as UTF-8") from error
    found = []
    for number, line in enumerate(lines, 1):
        try:
            if line:
                found.append(stored_id(line.strip('"'), settings))
        except Refused as error:
            raise Refused(f"{file.name}, line {number}: {error}. Write one id on each line, with no heading") from error
    if not found:
        raise Refused(f"{file.name} holds no id")
    return found


def _erase_verdicts(folder: Path, user_ids: list[int], their_posts: set[int]) -> None:
    from uth_factcheck import erasure
    from uth_factcheck.frozen import Verdicts

    click.echo(f"deleted {counted(erasure.erase(Verdicts(folder), user_ids, their_posts), 'verdict')} in {folder}")


def _has_fact_checks(manifest: Manifest) -> bool:
    return any(label in run.labels.get("post", {}) for run in manifest.runs().values() for label in dossiers.LABELS)


@click.command()
@warehouse_option
@click.option("--user", "users", multiple=True, metavar="ID", help="The user's id. May be repeated.")
@click.option("--file", type=click.File(encoding="utf-8-sig"), help="A file with an id on each line, or - for stdin.")
@click.option(
    "--verdicts",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="The fact-checker's folder. [default: that of the settings]",
)
@configured
def erase(
    warehouse: str, users: tuple[str, ...], file: TextIO | None, verdicts: str | None, settings: Settings
) -> None:
    """Remove people from every table, old file, serving store, session and fact check, and from all later runs."""
    if not (users or file):
        raise click.UsageError("give --user or --file")
    everyone = sorted({*(stored_id(user, settings) for user in users), *(_ids_in(file, settings) if file else ())})
    from uth_jobs.running.erase import erase
    from uth_reporting.web.sign_in.vault_places import lasting_vaults

    with (
        opened_to_write(warehouse, settings, [STORE_URL]) as house,
        lasting_vaults(warehouse, settings) as vaults,
    ):
        house.require_kind_of_ids()
        folder = Path(verdicts or settings.factcheck.verdicts_folder)
        if not folder.is_dir() and (settings.factcheck.verdicts or _has_fact_checks(house.manifest)):
            log.warning("there is no folder %s, so no verdict is erased; if there are any, give --verdicts", folder)
        erase(house, everyone, partial(_erase_verdicts, folder, everyone) if folder.is_dir() else None)
        for vault in vaults:
            vault.erase(set(everyone), text_ids=settings.inputs.text_ids)
    click.echo(f"erased {counted(len(everyone), 'user')}")


@click.command()
@warehouse_option
@configured
def maintain(warehouse: str, settings: Settings) -> None:
    """Compact the tables, and delete what [retention] no longer keeps."""
    from uth_jobs.commands.maintain import maintain

    with opened_to_write(warehouse, settings, [STORE_URL, RETENTION]) as house:
        summarize("\n".join(maintain(house)))


@click.command()
@warehouse_option
@with_days
@configured
def forget(warehouse: str, days: Days, settings: Settings) -> None:
    """Make days as if they had never run. The months that were built from them are no longer served."""
    from uth_jobs.commands.forget import forget

    with opened_to_write(warehouse, settings, [STORE_URL]) as house:
        months, span = forget(house, days), house.manifest.span
    click.echo(f"forgot {days}; " + (f"the warehouse's first day is {span.first}" if span else "no day is left"))
    for month in months:
        click.echo(f"{month} was built from it, and is deleted and no longer served")
        if span and month.first < span.first <= month.last:
            log.warning("%s now begins on %s; to cover all of it, run again --from %s", month, span.first, month.first)


def _require_fitting_settings(warehouse: str, manifest: Manifest | None, settings: Settings) -> None:
    require_settings(warehouse, manifest, [STORE_URL])
    if manifest:
        manifest.require_kind_of_ids(settings.inputs.text_ids, warehouse)


def _if_there(storage: "ManifestStorage", warehouse: str, settings: Settings) -> "ManifestStorage | None":
    """A host that only serves may have the store and not the warehouse."""
    if manifest := storage.load():
        _require_fitting_settings(warehouse, manifest, settings)
        return storage
    with open_store(warehouse, settings.store) as store:
        require_kind_of_ids(store.read(None), settings.inputs.text_ids)
    log.warning("there is no warehouse at %s, so this reaches one store only, and is not recorded", warehouse)
    return None


def _suspend(warehouse: str, user: str, settings: Settings) -> str:
    from uth_jobs.commands import suspend

    user_id = stored_id(user, settings)
    _require_fitting_settings(warehouse, Manifest.of_local(warehouse), settings)
    has_begun = suspend.suspend_nearby(warehouse, settings.store, user_id)  # at once, whatever fails later
    try:
        with manifest_storage(warehouse, settings) as storage:
            if _if_there(storage, warehouse, settings):
                suspend.suspend(warehouse, storage, settings.store, user_id)
    except UthError as error:
        if has_begun:
            raise UthError(f"{user} is not suspended everywhere yet: {error}") from error
        raise
    return f"suspended {user}"


def _lift(warehouse: str, user: str, settings: Settings) -> str:
    from uth_jobs.commands.suspend import Lift, lift

    user_id = stored_id(user, settings)
    with manifest_storage(warehouse, settings) as storage:
        outcome = lift(warehouse, _if_there(storage, warehouse, settings), settings.store, user_id)
    return {
        Lift.LIFTED: f"lifted the suspension of {user}",
        Lift.WAS_NOT_SUSPENDED: f"{user} was not suspended",
        Lift.STILL_SUSPENDED_BY_USERS: f"{user} is still suspended, since `users` says so; "
        "change that dataset and run `uth users`",
    }[outcome]


@click.command()
@warehouse_option
@user_option
@click.option("--lift", is_flag=True, help="End a suspension that was set with this command.")
@configured
def suspend(warehouse: str, user: str, lift: bool, settings: Settings) -> None:
    """Stop serving a user's reports at once, from every store, whatever `users` says."""
    click.echo(_lift(warehouse, user, settings) if lift else _suspend(warehouse, user, settings))


@click.command()
@warehouse_option
@click.option("--drop", "name", metavar="NAME", help="Stop remembering a store that is gone for good.")
@configured
def stores(warehouse: str, name: str | None, settings: Settings) -> None:
    """List the serving stores outside the warehouse that it has published to."""
    if name is None:
        click.echo("".join(f"{store.name}\n" for store in _manifest(warehouse, settings).stores), nl=False)
        return
    from uth_jobs.running.records import drop_store

    with manifest_storage(warehouse, settings) as storage:
        _required(storage.load(), warehouse)
        drop_store(storage, name)
    click.echo(f"dropped {name}; erasing and suspending no longer reach it")


COMMANDS = (status, suspend, erase, forget, maintain, stores)
