"""The commands that lead from a platform's own tables to a first run."""

import logging
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from uth_cli.options import allow_empty_option, configured, day_options, days_given, input_option, spark_for
from uth_idl.days import require_begun
from uth_idl.errors import Refused, needing_extra
from uth_idl.places import is_postgres
from uth_idl.settings import Settings
from uth_idl.settings.datasets import PASSWORD_VARIABLE
from uth_idl.text import counted, printable, web_address
from uth_jobs.drafting.preset import DRAFTS, platform_with

if TYPE_CHECKING:
    from uth_jobs.drafting.tables import FoundTable

log = logging.getLogger(__name__)

_MOST_REFUSALS = 100
_OTHER_DATABASE = r"(?i)(jdbc|mysql|mariadb|sqlite|mssql|mongodb|postgres)[\w+:]*:/|[\w+]+://[^/@]*:.*@|.*password\s*="


def _init_platform(platform: str, url: str, out: Path, site: str, automated: list[int], llm: list[int]) -> None:
    from uth_jobs.drafting.platforms import ROLE, draft_for

    draft = draft_for(platform, url, site, automated, llm)
    out.mkdir(parents=True, exist_ok=True)
    for name, text in draft.files.items():
        (out / name).write_text(text, encoding="utf-8")
    click.echo(f"wrote {' and '.join(str(out / name) for name in draft.files)}, for {draft.title}")
    if draft.had_password:
        click.echo(f"they hold no password; every command takes it from {PASSWORD_VARIABLE}")
    click.echo("\n".join(["", f"These are all the rights that a role {ROLE} needs:", *draft.grants, ""]))
    if draft.indexes:
        click.echo("\n".join(["Without this, some decisions cannot be found:", *draft.indexes, ""]))
    if draft.bots is None:
        click.echo("Grant them, and run this again into another folder to see which moderators look like bots.")
    elif draft.bots:
        click.echo(
            "These moderators look like bots. If a source is wrong, put the id under `automated`, `llm` or `manual`:"
        )
        click.echo("\n".join(printable(f"  {id} ({name}) counts as {source}") for id, name, source in draft.bots))
    click.echo(f"Read the files, then run: uth check --config {shlex.quote(str(out / 'uth.toml'))}")


@contextmanager
def _tables(place: str, settings: Settings) -> Iterator[list["FoundTable"]]:
    from uth_jobs.drafting.guesses import KNOWN_COLUMNS
    from uth_jobs.drafting.tables import tables_in

    if is_postgres(place):
        with needing_extra("postgres"):
            from uth_jobs.drafting.database_tables import tables_at
        with spark_for(settings) as spark, tables_at(spark, place, KNOWN_COLUMNS) as found:
            yield found
    elif re.match(_OTHER_DATABASE, place):  # the message must not repeat its password
        raise Refused("only a postgresql:// address can be drafted; export another database's tables to a folder")
    else:
        with spark_for(settings, folder=place) as spark:
            yield tables_in(spark, place, KNOWN_COLUMNS)


def _init_tables(place: str, out: Path, settings: Settings) -> None:
    from uth_jobs.drafting import accounting, guesses, texts

    with _tables(place, settings) as found:
        if platform := platform_with({(table.stem, name) for table in found for name in table.names}):
            log.warning(
                "these are %s's tables, of which a draft misses much; give its database to `uth init --platform %s`",
                *(platform.title(), platform),
            )
        guessed = guesses.guesses(found)
        for line in (line for table in found for line in accounting.lines_about(table, guessed)):
            click.echo(line)
    if not guessed:
        name = "the database" if is_postgres(place) else place
        raise Refused(f"nothing in {name} looks like posts, accounts or a moderation log; see docs/your-platform.md")
    settings_file, catalog_file = out / texts.SETTINGS_FILE, out / texts.CATALOG_FILE
    out.mkdir(parents=True, exist_ok=True)
    for file, text in {
        settings_file: texts.settings_text(guessed, out),
        catalog_file: texts.catalog_text(guessed),
    }.items():
        file.write_text(text, encoding="utf-8")
        marks = (f"{count} {mark}" for mark in (texts.GUESS, texts.TODO) if (count := text.count(f"# {mark}")))
        click.echo(f"wrote {file}, with {' and '.join(marks)}")
    click.echo(f"go through them, then run: uth check --config {shlex.quote(str(settings_file))}")


@click.command()
@click.argument("folder", metavar="DIR_OR_URL")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="Where to write. [default: here]"
)
@click.option("--platform", metavar="NAME", help="mastodon, discourse, lemmy, or the folder of a preset of your own.")
@click.option("--site", metavar="URL", default="", help="With --platform, its address, for links and for signing in.")
@click.option("--automated", metavar="ID", type=int, multiple=True, help="A moderating account that is a rule.")
@click.option("--llm", metavar="ID", type=int, multiple=True, help="A moderating account that is a language model.")
@configured
def init(
    folder: str,
    out: Path,
    settings: Settings,
    platform: str | None = None,
    site: str = "",
    automated: tuple[int, ...] = (),
    llm: tuple[int, ...] = (),
) -> None:
    """Draft uth.toml and a catalog for a folder of tables or a PostgreSQL database, or from a platform's preset."""
    if taken := [out / name for name in DRAFTS if (out / name).exists()]:
        raise Refused(f"{taken[0]} is there already; move it away, or give another --out")
    if site and not web_address(site):
        raise click.UsageError("--site must be a web address, like https://social.example")
    if platform:
        return _init_platform(platform, folder, out, site, list(automated), list(llm))
    if site or automated or llm:
        raise click.UsageError("--site, --automated and --llm go with --platform")
    return _init_tables(folder, out, settings)


@click.command()
@input_option
@day_options
@allow_empty_option
@configured
def check(
    input_folder: str | None,
    first: date | None,
    last: date | None,
    only: date | None,
    allow_empty: bool,
    settings: Settings,
) -> None:
    """Read the input, or that of some days, and show what a run would make of it. Writes nothing."""
    days = days_given(first, last, only) if first or last or only else None
    if days:
        require_begun(days.last)
    from uth_jobs.commands.check import check
    from uth_jobs.inputs import Inputs

    with spark_for(settings, folder=input_folder) as spark, Inputs(spark, input_folder, settings.inputs) as inputs:
        findings = check(inputs, settings, days, allow_empty=allow_empty)
    click.echo("\n".join(findings.lines()))
    for refusal in findings.refusals[:_MOST_REFUSALS]:
        click.echo(f"refused: {printable(refusal)}", err=True)
    if findings.refusals:
        raise Refused(f"a run would refuse this input, for {counted(len(findings.refusals), 'reason')}")
    click.echo("a run would accept this input")


COMMANDS = (init, check)
