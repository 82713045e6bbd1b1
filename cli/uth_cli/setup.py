"""The commands that lead from a platform's own tables to a first run."""

import shlex
from datetime import date
from pathlib import Path

import click

from uth_cli.options import allow_empty_option, configured, day_options, days_given, input_option, spark_for
from uth_idl.days import require_begun
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_idl.text import counted, printable

_MOST_REFUSALS = 100


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="Where to write. [default: here]"
)
@configured
def init(folder: str, out: Path, settings: Settings) -> None:
    """Look at a folder of tables, and draft uth.toml and a catalog for them."""
    from uth_jobs.drafting import guesses, tables, texts

    settings_file, catalog_file = out / texts.SETTINGS_FILE, out / texts.CATALOG_FILE
    if taken := [file for file in (settings_file, catalog_file) if file.exists()]:
        raise Refused(f"{taken[0]} is there already; move it away, or give another --out")
    with spark_for(settings, folder=folder) as spark:
        found = tables.tables_in(spark, folder, guesses.KNOWN_COLUMNS)
        guessed = guesses.guesses(found)
    if not guessed:
        raise Refused(f"nothing in {folder} looks like posts, accounts or a moderation log; see docs/your-platform.md")
    for table in found:
        used = [guess.dataset.name for guess in guessed if guess.table is table]
        click.echo(f"{printable(table.root.name)}: {' and '.join(used) or 'not used'}")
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
