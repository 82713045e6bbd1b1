"""The commands that show operators how the figures came about."""

import json
from typing import Any

import click

from uth_cli.options import (
    configured,
    input_option,
    json_option,
    month_option,
    opened,
    spark_for,
    stored_id,
    warehouse_option,
)
from uth_idl.days import Month
from uth_idl.settings import Settings
from uth_idl.tabular import as_csv, as_table
from uth_idl.text import printable


def _explanation(found: dict[str, Any]) -> str:
    def outcome(action: dict[str, Any]) -> str:
        return f"{action['fate']}, and decided the source" if action["decidedSource"] else str(action["fate"])

    eligible = "" if found["eligible"] else ", not eligible (a repost or a nullcast)"
    head = f"post {printable(found['post'])} by user {printable(found['user'])}, created {found['created']}{eligible}"
    columns = ["time", "version", "label", "action", "source", "expires", "outcome"]
    if len(found["versions"]) == 1:
        columns.remove("version")
    actions = as_table(columns, [action | {"outcome": outcome(action)} for action in found["actions"]])
    labels = as_table(["label", "source", "removed"], found["labels"]) if found["labels"] else "no label"
    return f"{head}\n\n{actions if found['actions'] else 'no action'}\n\nas of {found['asOf']}:\n{labels}"


@click.command()
@click.option("--post", required=True, metavar="ID", help="The id of any version of the post, or its at:// URI.")
@input_option
@json_option
@configured
def explain(post: str, input_folder: str | None, as_json: bool, settings: Settings) -> None:
    """Show a post's actions in order, which of them counted, and which decided the source."""
    post_id = stored_id(post, settings)
    from uth_jobs.commands import explain
    from uth_jobs.inputs import Inputs

    with spark_for(settings, folder=input_folder) as spark, Inputs(spark, input_folder, settings.inputs) as inputs:
        found = explain.explain(inputs, post_id, settings)
    click.echo(json.dumps(found, indent=2) if as_json else _explanation(found))


@click.command()
@warehouse_option
@month_option
@click.option("--input", "input_folder", metavar="DIR", help="For the delays. [default: what the daily jobs read]")
@click.option("--format", "style", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
@json_option
@configured
def summary(
    warehouse: str, month: Month, input_folder: str | None, style: str, as_json: bool, settings: Settings
) -> None:
    """Show what a month's reports add up to: its labelled posts by label and source, and the median delays.

    A post counts under the last source that applied the label inside its window, and is removed if the label was lifted
    or ran out there. So this does not tell how often a source is wrong: `uth decisions` does.
    """
    from uth_jobs.commands import summary

    with opened(warehouse, settings) as house:
        rows = summary.summary(house, month, input_folder)
    if as_json or style == "json":
        click.echo(json.dumps(rows, indent=2))
    elif style == "csv":
        click.echo(as_csv(summary.COLUMNS, rows), nl=False)
    else:
        click.echo(as_table(summary.COLUMNS, rows))


COMMANDS = (explain, summary)
