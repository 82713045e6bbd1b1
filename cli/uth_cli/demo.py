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
from uth_idl.errors import Refused
from uth_idl.settings import Settings, load_settings
from uth_reporting.serving import Reporter
from uth_reporting.store import open_store

log = logging.getLogger(__name__)

_MARKER = ".uth-demo"
# So little data is done before the JVM's optimising compiler could pay for itself.
QUICK_SPARK = {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1", "spark.sql.shuffle.partitions": "2"}


def _claim(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise Refused(f"{folder} is not empty; give the demo a folder of its own")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


@click.command()
@click.option("--out", type=Path, metavar="DIR", help="Keep the input, the settings and the warehouse in this folder.")
@configured
def demo(out: Path | None, settings: Settings) -> None:
    """Make up a month, run everything on it, and print one user's report."""
    from uth_jobs import pipeline

    # Only Spark's settings carry over, so the demo can never reach a real input or store.
    spark = replace(settings.spark, conf=QUICK_SPARK | settings.spark.conf)
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="uth-demo-")))
        _claim(folder)
        demo_data.write_input(folder / "input")
        settings = replace(load_settings(demo_data.write_settings(folder)), spark=spark)
        with opened(str(folder / "warehouse"), settings) as house:
            pipeline.run(house, str(folder / "input"), demo_data.DAYS, lambda _: None)
        with open_store(house.location, settings.store) as store:
            holdings = store.read(demo_data.USER)
        answer = Reporter(settings.report).answer(holdings, datetime.now(UTC), demo_data.MONTH)
    log.info("the report of user %d for %s:", demo_data.USER, demo_data.MONTH.title)
    click.echo(json.dumps(answer.require_report(), indent=2, ensure_ascii=False))


COMMANDS = (demo,)
