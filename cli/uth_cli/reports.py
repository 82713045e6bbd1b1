"""The commands that give reports."""

import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from uth_cli.options import (
    MONTH,
    configured,
    in_language,
    month_option,
    now_option,
    opened_to_write,
    stored_id,
    user_option,
    warehouse_option,
)
from uth_idl.days import Month
from uth_idl.sections import Section
from uth_idl.settings import ReportSettings, Settings
from uth_idl.text import counted
from uth_reporting.catalog import load_catalog
from uth_reporting.language import _
from uth_reporting.report import compact_json
from uth_reporting.serving import Reporter, final_months, require_kind_of_ids
from uth_reporting.store import Holdings, open_store

if TYPE_CHECKING:
    from uth_reporting.page.parts import View
    from uth_reporting.page.reading import Report


def _print(view: "View", style: str) -> None:
    from uth_reporting.page import html, text

    click.echo(html.as_html(view) if style == "html" else text.as_text(view), nl=False)


def show(report: "Report | dict[str, Any]", style: str, settings: Settings) -> None:
    """A report of which nothing else is known. X's links to X, and ours only to a site that the settings name."""
    from uth_reporting.page import background, reading, view

    found, of_x = reading.Report.model_validate(report), ReportSettings.post_url
    own_site = "" if settings.report.post_url == of_x else settings.report.post_url
    shown = replace(settings.report, post_url=own_site if found.is_ours else of_x)
    _print(view.view_of_report(found, shown.post_url, background.Background(shown, load_catalog(shown.catalog))), style)


def show_served(
    user: str, holdings: Holdings, month: Month | None, now: datetime, style: str, settings: Settings
) -> None:
    """The service's page. Refuses someone who has neither a report nor a standing."""
    from uth_reporting.page import background, view

    reporter = Reporter.for_page(settings.report)
    answer = reporter.answer(holdings, now, month)
    known = background.background_of(holdings, reporter, answer, now, stored_id(user, settings))
    if known.standing is None:
        answer.require_report()
    shown = view.view_of_answer(answer, final_months(holdings), settings.report.post_url, known)
    _print(replace(shown, person=_("account {id}", id=user)), style)


@click.command()
@warehouse_option
@user_option
@click.option("--month", type=MONTH, help="The month. [default: the newest that is due and final]")
@now_option
@click.option("--format", "style", type=click.Choice(["json", "text", "html"]), default="json", show_default=True)
@configured
@in_language
def report(warehouse: str, user: str, month: Month | None, now: datetime, style: str, settings: Settings) -> None:
    """Print one user's report: reportJson, a terminal view, or the page as one file. Needs no Java."""
    with_decisions = style != "json" and Section.DECISIONS in settings.report.sections
    user_id = stored_id(user, settings)
    with open_store(warehouse, settings.store) as store:
        holdings = store.read(user_id, with_history=with_decisions)
    require_kind_of_ids(holdings, settings.inputs.text_ids)
    if style == "json":
        click.echo(compact_json(Reporter(settings.report).answer(holdings, now, month).require_report()))
    else:
        show_served(user.strip(), holdings, month, now, style, settings)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--format", "style", type=click.Choice(["text", "html"]), default="text", show_default=True)
@configured
@in_language
def view(file: Path, style: str, settings: Settings) -> None:
    """Show any reportJson file in plain words, also one that was downloaded from X."""
    from uth_reporting.page.reading import read_report

    show(read_report(file), style, settings)


@click.command()
@warehouse_option
@month_option
@now_option
@click.option("--to-table", is_flag=True, help="Render on Spark's executors, into the Delta table `reports`.")
@configured
def export(warehouse: str, month: Month, now: datetime, to_table: bool, settings: Settings) -> None:
    """Print a line {"userId", "reportJson"} for each eligible user, in order of id."""
    if to_table:
        from uth_jobs.commands.export_table import write_reports

        with opened_to_write(warehouse, settings) as house:
            return click.echo(
                f"the table reports holds {counted(write_reports(house, month, now), 'report')} for {month}"
            )
    with open_store(warehouse, settings.store) as store:
        for user, text in Reporter(settings.report).export_as_named(store, month, now):
            sys.stdout.write(compact_json({"userId": user, "reportJson": text}) + "\n")


COMMANDS = (report, view, export)
