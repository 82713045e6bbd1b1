"""Options and set-up that the commands share."""

import functools
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

import click

from uth_idl.days import Days, Month, parse_day, parse_moment
from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.places import local_path
from uth_idl.settings import Settings, load_settings
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.shaping import require_none_used
from uth_reporting.language import speaking

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from uth_jobs.warehouse import Warehouse
    from uth_jobs.warehouse.manifest_storage import ManifestStorage

Command = Callable[..., Any]

_PACKAGES = ("uth_cli", "uth_jobs", "uth_reporting", "uth_importers", "uth_factcheck")


class Parsed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value.strip()) if isinstance(value, str) else value
        except Refused as error:
            self.fail(str(error), param, ctx)


DAY = Parsed("YYYY-MM-DD", parse_day)
MONTH = Parsed("YYYY-MM", Month.parse)
MOMENT = Parsed("ISO", parse_moment)
ID = Parsed("ID", parse_id)

warehouse_option = click.option("--warehouse", required=True, metavar="DIR", help="The folder of the Delta tables.")
input_option = click.option("--input", "input_folder", metavar="DIR", help="The folder of the input datasets.")
month_option = click.option("--month", required=True, type=MONTH, help="The month.")
user_option = click.option("--user", required=True, metavar="ID", help="The user's id, DID or @handle.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
allow_empty_option = click.option(
    "--allow-empty", is_flag=True, help="Go on though a required dataset has no data file, or no apply or remove."
)
accept_option = click.option("--accept", is_flag=True, help="Go on with a change that was held back.")
now_option = click.option(
    "--now",
    type=MOMENT,
    default=lambda: datetime.now(UTC),
    help="The time at which to choose the month and judge account age. [default: the present]",
)


def stored_id(text: str, settings: Settings) -> int:
    return parse_id(text.strip(), text_ids=settings.inputs.text_ids)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else "... "
        click.echo(prefix + record.getMessage(), err=True)


def summarize(text: str) -> None:
    """Prints what a command has done, unless it has --quiet. So cron mails only warnings and errors."""
    if logging.getLogger("uth_cli").isEnabledFor(logging.INFO):
        click.echo(text)


def configured(function: Command) -> Command:
    """Adds --config, --quiet and --verbose, and passes `settings`."""

    @click.option("--config", metavar="FILE", envvar="UTH_CONFIG", show_envvar=True, help="The settings, in TOML.")
    @click.option("--quiet", "-q", is_flag=True, help="Print no progress, and no summary of what was done.")
    @click.option(
        "--verbose", "-v", is_flag=True, help="Show tracebacks and Spark's log, which may quote a malformed row."
    )
    @functools.wraps(function)
    def command(config: str | None, quiet: bool, verbose: bool, **arguments: Any) -> Any:
        for name in _PACKAGES:
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [_Stderr()], False
            logger.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
        return function(settings=load_settings(config), **arguments)

    return command


def in_language(function: Command) -> Command:
    """Adds --language. It goes below `configured`."""

    @click.option("--language", metavar="CODE", help="The language of the words for the person, such as de, es or fr.")
    @functools.wraps(function)
    def command(language: str | None, settings: Settings, **arguments: Any) -> Any:
        if language is None:
            return function(settings=settings, **arguments)
        from uth_reporting.language.choice import languages

        with speaking(languages(settings.report.translations).named(language)):
            return function(settings=settings, **arguments)

    return command


def day_options(function: Command) -> Command:
    """Adds --from, --to and --date, and passes `first`, `last` and `only`."""
    function = click.option("--date", "only", type=DAY, help="One day, in place of --from and --to.")(function)
    function = click.option("--to", "last", type=DAY, help="The last day, which is included.")(function)
    return click.option("--from", "first", type=DAY, help="The first day.")(function)


def days_given(first: date | None, last: date | None, only: date | None) -> Days:
    if only and not (first or last):
        return Days(only, only)
    if first and last and not only:
        return Days(first, last)
    raise click.UsageError("give --from and --to, or --date alone")


def with_days(function: Command) -> Command:
    """Adds --from, --to and --date, and passes `days`."""

    @day_options
    @functools.wraps(function)
    def command(first: date | None, last: date | None, only: date | None, **arguments: Any) -> Any:
        return function(days=days_given(first, last, only), **arguments)

    return command


@contextmanager
def spark_for(settings: Settings, warehouse: str | None = None, folder: str | None = None) -> Iterator["SparkSession"]:
    """The command reads nothing but the warehouse, the folder, and what the settings name."""
    from uth_jobs.engine import small_runs
    from uth_jobs.engine.session import spark_session

    verbose, places = logging.getLogger("uth_cli").isEnabledFor(logging.DEBUG), list(filter(None, (warehouse, folder)))
    is_small, is_whole_run = bool(places) and small_runs.is_small(places, settings.inputs), bool(warehouse and folder)
    with spark_session(settings.spark, verbose=verbose, is_small=is_small, is_whole_run=is_whole_run) as spark:
        yield spark


@contextmanager
def opened(location: str, settings: Settings, *, input_folder: str | None = None) -> Iterator["Warehouse"]:
    """A warehouse, with Spark running."""
    Manifest.of_local(location)  # refuses a newer format without the wait for Spark
    from uth_jobs.warehouse import Warehouse

    with spark_for(settings, location, input_folder) as spark:
        yield Warehouse(spark, location, settings)


def config_given() -> str | None:
    return click.get_current_context().params.get("config")


def require_settings(location: str, manifest: Manifest | None, among: Collection[str] | None = None) -> None:
    """Refuses to write with no settings where settings were used before. `among` names the only ones that matter."""
    if manifest and not config_given():
        require_none_used(manifest, location, among)


@contextmanager
def opened_to_write(
    location: str, settings: Settings, among: Collection[str] | None = None, *, input_folder: str | None = None
) -> Iterator["Warehouse"]:
    require_settings(location, Manifest.of_local(location), among)  # without the wait for Spark, where that can be
    with opened(location, settings, input_folder=input_folder) as warehouse:
        require_settings(location, warehouse.manifest, among)
        yield warehouse


@contextmanager
def manifest_storage(location: str, settings: Settings) -> Iterator["ManifestStorage"]:
    """Spark is started only for a warehouse that is not on this machine."""
    if folder := local_path(location):
        from uth_jobs.warehouse.manifest_storage import LocalStorage

        yield LocalStorage(folder)
    else:
        with opened(location, settings) as warehouse:
            yield warehouse.storage
