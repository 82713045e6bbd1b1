"""`uth demo`: the whole pipeline on a made-up month."""

import csv
import json
import logging
import shlex
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from uth_cli import demo_data
from uth_cli.options import configured, opened
from uth_cli.reports import show_served
from uth_idl.days import Days, end_ms, from_ms
from uth_idl.errors import Refused
from uth_idl.settings import Settings, load_settings
from uth_idl.tabular import as_csv
from uth_reporting.oversight.sheets import read_sheet
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings, open_store

if TYPE_CHECKING:
    from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)

_MARKER = ".uth-demo"
_AUDIT_SIZE = 600


def _claim(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise Refused(f"{folder} is not empty; give the demo a folder of its own")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


def _audit(house: "Warehouse", input_folder: str, sheet: Path) -> None:
    """Draws one, fills its sheet in as a judge would, and scores it. That also publishes the operator's page."""
    from uth_jobs.commands import audit

    month = Days(demo_data.MONTH.first, demo_data.MONTH.last)
    blank = audit.draw(house, input_folder, month, demo_data.AUDITED_LABEL, _AUDIT_SIZE, seed=0)[1]
    rows = [row | {"verdict": demo_data.verdict_on(row["postId"])} for row in csv.DictReader(blank.splitlines())]
    sheet.write_text(as_csv(list(rows[0]), rows), encoding="utf-8", newline="")
    audit.score(house, [read_sheet(sheet)])


def _build(input_folder: str, warehouse: str, settings: Settings, sheet: Path | None) -> None:
    from uth_jobs.commands.publish import publish_months, run_monthly
    from uth_jobs.commands.run import run_daily
    from uth_jobs.running.publish import Review

    with opened(warehouse, settings, input_folder=input_folder) as house:
        run_daily(house, input_folder, demo_data.DAYS)
        run_monthly(house, demo_data.MONTH, demo_data.DAYS.last)
        publish_months(house, [demo_data.MONTH], input_folder, Review())
        if sheet:
            _audit(house, input_folder, sheet)


def _next_commands(folder: Path | None) -> str:
    if folder is None:
        return "Nothing was kept. To try the page and the other commands on this data, run:\n  uth demo --out demo"
    user, days = demo_data.USER, demo_data.DAYS
    commands = {
        "serve --demo": "the page, at http://127.0.0.1:8000/, and the operator's at /operator",
        f"standing --user {user} --format text": "what is in force now",
        f"history --user {user} --format text": "every decision, with its reason and its appeal",
        f"decisions --from {days.first} --to {days.last}": "how often each source is wrong",
        "drift": "which model has gone bad, and since when",
        f"report --user {user} --month {demo_data.MONTH}": "the report as JSON",
    }
    warehouse = shlex.quote(str(folder / "warehouse"))
    lines = ["Next, try:", f"  export UTH_CONFIG={shlex.quote(str(folder / 'uth.toml'))}"]
    for command, gives in commands.items():
        lines += [f"  # {gives}", f"  uth {command} --warehouse {warehouse}"]
    return "\n".join(lines)


def _print_report(holdings: Holdings, style: str, kept_in: Path | None, settings: Settings) -> None:
    now = from_ms(end_ms(demo_data.DAYS.last))
    if style == "json":
        report = Reporter(settings.report).answer(holdings, now, demo_data.MONTH).require_report()
        click.echo(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        show_served(str(demo_data.USER), holdings, demo_data.MONTH, now, style, settings)
        click.echo(f"\n{_next_commands(kept_in)}")


@click.command()
@click.option("--out", type=Path, metavar="DIR", help="Keep the input, the settings and the warehouse in this folder.")
@click.option("--format", "style", type=click.Choice(["json", "text"]), help="[default: text on a terminal, else json]")
@configured
def demo(out: Path | None, style: str | None, settings: Settings) -> None:
    """Make up a month, run everything on it, and print one user's report."""
    # Only Spark's settings carry over, so the demo can never reach a real input or store.
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="uth-demo-")))
        _claim(folder)
        demo_data.write_input(folder / "input")
        settings = replace(load_settings(demo_data.write_settings(folder)), spark=settings.spark)
        _build(str(folder / "input"), str(folder / "warehouse"), settings, out and out / "audit.csv")
        with open_store(str(folder / "warehouse"), settings.store) as store:
            holdings = store.read(demo_data.USER, with_history=True)
        log.info("the report of user %d for %s:", demo_data.USER, demo_data.MONTH.title)
        _print_report(holdings, style or ("text" if sys.stdout.isatty() else "json"), out, settings)


COMMANDS = (demo,)
