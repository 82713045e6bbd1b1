"""`uth import`, `uth fetch` and `uth replies`: data that was made elsewhere."""

import json
import logging
import os
import re
import shlex
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from uth_cli.jobs import print_accounting
from uth_cli.options import (
    MONTH,
    allow_empty_option,
    config_given,
    configured,
    json_option,
    opened_to_write,
    summarize,
    warehouse_option,
    with_days,
)
from uth_idl.days import Days, Month, require_begun
from uth_idl.dossiers import how_to_appeal
from uth_idl.errors import Refused, UthError, needing_extra
from uth_idl.ids import DID
from uth_idl.sections import Section
from uth_idl.settings import SAIL, PostSettings, Settings, load_settings

if TYPE_CHECKING:
    from uth_importers.output import Importer

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_out_option = click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The input folder to add to.",
)


@click.group("import")
def import_() -> None:
    """Take in data that was made elsewhere."""


@import_.command()
@click.argument("folder", metavar="DIR")
@warehouse_option
@with_days
@allow_empty_option
@configured
def daily(folder: str, warehouse: str, days: Days, allow_empty: bool, settings: Settings) -> None:
    """Take over the three daily datasets of X's original. The days then count as run."""
    from uth_jobs.commands.import_daily import import_daily

    require_begun(days.last)
    with opened_to_write(warehouse, settings, input_folder=folder) as house:
        print_accounting(import_daily(house, folder, days, allow_empty=allow_empty))


def _settings_of(out: Path, given: Settings) -> Settings:
    """With no --config, those in the folder, so that a rule that was written there is not passed over."""
    from uth_importers.catalogs import SETTINGS_FILE

    return given if config_given() or not (out / SETTINGS_FILE).exists() else load_settings(out / SETTINGS_FILE)


def _import(importer: "Importer", out: Path, as_json: bool, settings: Settings) -> None:
    from uth_importers.output import run_import

    # A --config that says nothing of posts leaves them to the folder's settings, with which the jobs are to run.
    outcome = run_import(importer, out, None if settings.posts == PostSettings() else settings.posts)
    if not any(out.glob("posts*")):
        outcome.warnings.append(f"{out} has no posts yet, and a label counts only once posts names its author")
    for warning in outcome.warnings:
        log.warning("%s", warning)
    if as_json:
        click.echo(json.dumps(outcome.as_json(), indent=2))
    else:
        summarize("\n".join(outcome.lines()))


def _run(importer: "Importer", out: Path, as_json: bool, settings: Settings) -> None:
    from uth_importers.catalogs import SETTINGS_FILE

    _import(importer, out, as_json, settings)
    log.info("run the jobs with --input %s, and give every command --config %s", out, out / SETTINGS_FILE)


def _warn_of_rules(out: Path, used: Settings) -> None:
    """Either slip would silently turn known sources into unknown ones."""
    from uth_importers.catalogs import SETTINGS_FILE

    rules, file = used.atproto.sources, out / SETTINGS_FILE
    if any(rule.labeler and not re.fullmatch(DID, rule.labeler) for rule in rules):
        log.warning("a rule's labeler is not a DID, like did:plc:..., so the rule matches nothing")
    if config_given() and rules != load_settings(file).atproto.sources:
        log.warning("the source rules of --config were used; %s has others, which hold whenever it is left out", file)


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_FILE)
@_out_option
@click.option("--labeler", metavar="DID", help="Whose Ozone the events are from. They do not say.")
@json_option
@configured
def atproto(files: tuple[Path, ...], out: Path, labeler: str | None, as_json: bool, settings: Settings) -> None:
    """Import AT Protocol labels, Ozone events, Jetstream captures and a labeler's definitions."""
    from uth_importers.atproto.importer import AtprotoImporter

    if labeler and not re.fullmatch(DID, labeler):
        raise click.BadParameter("write a DID, like did:plc:...", param_hint="--labeler")
    settings = _settings_of(out, settings)
    _run(AtprotoImporter(files, settings.atproto, labeler), out, as_json, settings)
    _warn_of_rules(out, settings)


@import_.command("replies")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=_FILE)
@_out_option
@click.option("--inferred", multiple=True, type=_FILE, help="Threads that are not ground truth. May be repeated.")
@click.option(
    "--by-collection", is_flag=True, help="With no evidence tweet, date a label at collected_at, not at the reply."
)
@json_option
@configured
def import_replies(
    files: tuple[Path, ...],
    out: Path,
    inferred: tuple[Path, ...],
    by_collection: bool,
    as_json: bool,
    settings: Settings,
) -> None:
    """Import tagged reply threads, inferred replies and the list of flagged accounts.

    Threads are ground truth, unless they are given with --inferred or the file has "inferred" in its name.
    """
    from uth_importers.replies.importer import RepliesImporter

    if not files and not inferred:
        raise click.UsageError("give at least one file")
    _run(RepliesImporter(files, inferred, by_collection=by_collection), out, as_json, _settings_of(out, settings))


@import_.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_out_option
@json_option
@configured
def verdicts(folder: Path, out: Path, as_json: bool, settings: Settings) -> None:
    """Import the frozen fact-check verdicts that pass the gate and the audit, and list the rest."""
    from uth_importers.verdicts.importer import VerdictsImporter

    settings = _settings_of(out, settings)
    _run(VerdictsImporter(folder, how_to_appeal(settings.factcheck)), out, as_json, settings)


def _suggest_next_commands(out: Path, first_day: date) -> None:
    from uth_importers.catalogs import SETTINGS_FILE

    file = out / SETTINGS_FILE
    shared = ["--config", str(file), "--warehouse", "warehouse"]
    log.info("next: %s", shlex.join(["uth", "run", *shared, "--input", str(out), "--from", str(first_day)]))
    settings = load_settings(file)  # an import of files may have written them
    if Section.DECISIONS in settings.report.sections:  # a run ends with yesterday
        log.info("then: %s", shlex.join(["uth", "refresh", *shared, "--input", str(out)]))
    log.info("then: %s", shlex.join(["uth", "serve", *shared]))
    if settings.spark.engine != SAIL:
        log.info('to run with no Java, set [spark] engine = "%s" in %s', SAIL, file)
    if not settings.atproto.sign_in:
        log.info("for Sign in with Bluesky, set [atproto] sign_in = true in %s", file)


@click.group()
def fetch() -> None:
    """Take in data from the servers that hold it."""


@fetch.command("atproto")
@click.option("--labeler", required=True, metavar="HANDLE", help="The labeler's handle or DID.")
@_out_option
@click.option(
    "--since",
    type=MONTH,
    help="The first month for which to list posts. [default: as before, or at first the month before last]",
)
@json_option
@configured
def fetch_atproto(labeler: str, out: Path, since: Month | None, as_json: bool, settings: Settings) -> None:
    """Fetch a Bluesky labeler's definitions and labels, and the labelled authors' posts. Only what is new is taken.

    With a moderator's app password in UTH_ATPROTO_PASSWORD, Ozone's events are fetched too. UTH_ATPROTO_MODERATOR is
    that moderator's handle, if it is not the labeler's own.
    """
    with needing_extra("bluesky"):
        from uth_importers.atproto.fetch.fetcher import AtprotoFetcher
        from uth_importers.atproto.fetch.labeler import MODERATOR_VARIABLE, PASSWORD_VARIABLE, Moderator
        from uth_importers.atproto.fetch.patience import PatientWeb
        from uth_net.atproto_identity import parse_name

    try:
        name = parse_name(labeler)
    except Refused as error:
        raise click.BadParameter(str(error), param_hint="--labeler") from error
    if since:
        require_begun(since.first)
    settings, password = _settings_of(out, settings), os.environ.get(PASSWORD_VARIABLE, "").strip()
    moderator = Moderator(os.environ.get(MODERATOR_VARIABLE) or name, password) if password else None
    with PatientWeb(allow_loopback=settings.atproto.allow_loopback) as web:
        fetcher = AtprotoFetcher(name, settings.atproto, web, moderator, since)
        _import(fetcher, out, as_json, settings)
    _warn_of_rules(out, settings)
    if fetcher.may_lack_labels:  # a refresh that followed would claim to know all up to now
        raise UthError("the stream of labels fell silent too soon, so labels may be missing; fetch again to go on")
    _suggest_next_commands(out, fetcher.first_day)


@click.group()
def replies() -> None:
    """Work with a file of tagged reply threads."""


@replies.command()
@click.argument("file", type=_FILE)
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@json_option
@configured
def check(file: Path, strict: bool, as_json: bool, settings: Settings) -> int:
    """List a file's faults by line, and count them by kind. Exits with 1 if it has errors."""
    from uth_importers.replies.check import check_file

    findings = check_file(file)
    click.echo(json.dumps(findings.as_json(), indent=2) if as_json else "\n".join(findings.lines()))
    return findings.exit_status(strict=strict)


COMMANDS = (import_, fetch, replies)
