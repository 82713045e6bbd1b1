"""The commands about decisions: for the person and for the operator."""

import json
from datetime import datetime
from typing import Any

import click

from uth_cli.options import (
    Parsed,
    configured,
    in_language,
    now_option,
    opened,
    require_settings,
    stored_id,
    user_option,
    warehouse_option,
    with_days,
)
from uth_idl.days import Days
from uth_idl.decisions import GROUPINGS
from uth_idl.settings import Settings
from uth_idl.tabular import as_csv, as_table
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.shaping import STORE_URL
from uth_reporting.decisions import figures
from uth_reporting.decisions.history import history_of
from uth_reporting.decisions.standing import standing_of
from uth_reporting.oversight import listing
from uth_reporting.report import compact_json
from uth_reporting.serving import Reporter, require_kind_of_ids
from uth_reporting.store import open_store


@click.command()
@warehouse_option
@user_option
@now_option
@click.option("--format", "style", type=click.Choice(["json", "text"]), default="json", show_default=True)
@configured
def standing(warehouse: str, user: str, now: datetime, style: str, settings: Settings) -> None:
    """Print what is in force on one user's account and posts, as of the last run or refresh. Needs no Java."""
    user_id = stored_id(user, settings)
    with open_store(warehouse, settings.store) as store:
        holdings = store.read(user_id, with_decisions=True)
    require_kind_of_ids(holdings, settings.inputs.text_ids)
    found = standing_of(holdings, Reporter(settings.report), now)
    click.echo(compact_json(found.as_json()) + "\n" if style == "json" else found.as_text(), nl=False)


@click.command()
@warehouse_option
@user_option
@now_option
@click.option("--format", "style", type=click.Choice(["json", "text"]), default="json", show_default=True)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="For an access request: every row about the user in the warehouse and the stores, as JSON. Starts the engine.",
)
@configured
@in_language
def history(warehouse: str, user: str, now: datetime, style: str, everything: bool, settings: Settings) -> None:
    """Print every decision about one user, newest first, with its reason and its appeal. Needs no Java."""
    user_id = stored_id(user, settings)
    if everything:
        if style != "json":
            raise click.UsageError("--all prints JSON only")
        from uth_jobs.commands.access_request import everything_about

        require_settings(warehouse, Manifest.of_local(warehouse), [STORE_URL])
        with opened(warehouse, settings) as house:
            found = everything_about(house, user_id)
        return click.echo(json.dumps({"user": user.strip()} | found, indent=2, ensure_ascii=False))
    with open_store(warehouse, settings.store) as store:
        holdings = store.read(user_id, with_history=True)
    require_kind_of_ids(holdings, settings.inputs.text_ids)
    reporter = Reporter(settings.report)
    told = history_of(user_id, holdings, reporter, now)
    if style == "json":
        return click.echo(compact_json(told.as_json()))
    from uth_reporting.page import background, decisions, text

    known = background.Background(settings.report, reporter.catalog, now.date(), history_length=len(told.entries) + 1)
    click.echo(text.as_text(decisions.view_of_history(told, known)), nl=False)


@click.command()
@warehouse_option
@with_days
@click.option(
    "--by",
    type=Parsed("KEYS", figures.parse_grouping),
    default="source",
    show_default=True,
    help=f"What to count by, with commas: {', '.join(GROUPINGS)}.",
)
@click.option(
    "--format", "style", type=click.Choice(["table", "csv", "json", "html"]), default="table", show_default=True
)
@click.option("--list", "one_by_one", is_flag=True, help="Print the decisions themselves, and not their counts.")
@click.option("--detector", metavar="NAME", help="With --list, only those of this detector.")
@click.option("--label", help="With --list, only those with this label.")
@configured
def decisions(
    warehouse: str,
    days: Days,
    by: tuple[str, ...],
    style: str,
    settings: Settings,
    one_by_one: bool = False,
    **only: str | None,
) -> None:
    """Show how often each source is wrong: the decisions that started in the days, who ended them, and their appeals.

    A decision stays with the source that began it, and is followed to its end. For what a month's reports tell people,
    see `uth summary`.
    """
    given = {name: value for name, value in only.items() if value is not None}
    if (given and not one_by_one) or (one_by_one and style == "html"):
        raise click.UsageError("--detector and --label go with --list, and that with any format but html")
    from uth_jobs.commands.decision_figures import decision_figures, listed_decisions
    from uth_jobs.running import oversight

    with opened(warehouse, settings) as house:
        if one_by_one:
            return _print_listed(list(map(listing.for_operator, listed_decisions(house, days, given))), style)
        if style == "html":
            return click.echo(oversight.page(house, days, by)[0])
        (rows,), as_of = decision_figures(house, days, [by])
    if style == "json":
        click.echo(json.dumps([row.for_programs() for row in rows], indent=2))
    elif style == "csv":
        click.echo(as_csv([*by, *figures.NUMBER_COLUMNS], [row.for_programs() for row in rows]), nl=False)
    else:
        table = as_table([*by, *figures.READABLE], [row.group | row.for_people() for row in rows])
        click.echo(f"Decisions that started {days}, as of {as_of}\n\n{table}\n\n{figures.FLOOR}\n{figures.LEGEND}")


def _print_listed(rows: list[dict[str, Any]], style: str) -> None:
    if style == "csv":
        click.echo(as_csv(listing.COLUMNS, rows), nl=False)
    else:
        click.echo(json.dumps(rows, indent=2) if style == "json" else as_table(listing.COLUMNS, rows))


COMMANDS = (standing, history, decisions)
