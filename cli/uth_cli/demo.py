"""`uth demo`: the whole pipeline on a made-up month."""

import json
import logging
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from uth_cli import demo_data
from uth_cli.options import configured, opened
from uth_cli.reports import show
from uth_idl.errors import Refused
from uth_idl.settings import Settings, load_settings
from uth_reporting.serving import Reporter
from uth_reporting.store import open_store

log = logging.getLogger(__name__)

_MARKER = ".uth-demo"
# So little data is done before compiling or re-planning could pay for itself.
_QUICK_SPARK = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
}


def _claim(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise Refused(f"{folder} is not empty; give the demo a folder of its own")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


def _build(input_folder: str, warehouse: str, settings: Settings) -> None:
    from uth_jobs import daily, monthly, publish, user_datasets
    from uth_jobs.inputs import Inputs

    with opened(warehouse, settings) as house, Inputs(house.spark, input_folder, settings.inputs) as inputs:
        daily.run_daily(house, input_folder, demo_data.DAYS)
        monthly.run_monthly(house, demo_data.MONTH, demo_data.DAYS.last)
        publish.publish(house, [demo_data.MONTH], user_datasets.read_checked(inputs))


@click.command()
@click.option("--out", type=Path, metavar="DIR", help="Keep the input, the settings and the warehouse in this folder.")
@click.option("--format", "style", type=click.Choice(["json", "text"]), default="json", show_default=True)
@configured
def demo(out: Path | None, style: str, settings: Settings) -> None:
    """Make up a month, run everything on it, and print one user's report."""
    # Only Spark's settings carry over, so the demo can never reach a real input or store.
    from uth_jobs.engine.session import remote_of

    spark = (
        settings.spark
        if remote_of(settings.spark)
        else replace(settings.spark, conf=_QUICK_SPARK | settings.spark.conf)
    )
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="uth-demo-")))
        _claim(folder)
        demo_data.write_input(folder / "input")
        settings = replace(load_settings(demo_data.write_settings(folder)), spark=spark)
        _build(str(folder / "input"), str(folder / "warehouse"), settings)
        with open_store(str(folder / "warehouse"), settings.store) as store:
            holdings = store.read(demo_data.USER)
        answer = Reporter(settings.report).answer(holdings, datetime.now(UTC), demo_data.MONTH)
    log.info("the report of user %d for %s:", demo_data.USER, demo_data.MONTH.title)
    if style == "json":
        click.echo(json.dumps(answer.require_report(), indent=2, ensure_ascii=False))
    else:
        show(answer.require_report(), style, settings)


COMMANDS = (demo,)
