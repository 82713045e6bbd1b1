"""The entry point: the commands, and one line on stderr for whatever goes wrong."""

import gc
import io
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import click

from uth_cli.tasks import TASKS, GroupByTask
from uth_idl.errors import UthError


@click.group(cls=GroupByTask, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="uth")
def cli() -> None:
    """Monthly reports of the labels put on a person's posts and account, and of who applied them.

    Start with `uth demo`. Exit status: 0 done, 1 failed, 2 wrong call or refused input, 3 no report for this user.
    """


for commands in TASKS.values():
    for command in commands:
        cli.add_command(command)


class _Terminated(KeyboardInterrupt):
    """SIGTERM. After any other kind of exception, py4j would go on using the connection that it cut short."""


def _explain(error: BaseException) -> tuple[str, int]:
    if isinstance(error, UthError):
        return str(error), error.exit_status
    if isinstance(error, click.UsageError):
        return error.format_message() + (f" (see `{error.ctx.command_path} --help`)" if error.ctx else ""), 2
    if isinstance(error, click.Abort):
        return ("terminated", 143) if isinstance(error.__cause__, _Terminated) else ("interrupted", 130)
    if isinstance(error, ModuleNotFoundError):
        return f"this needs the Python package {error.name}, which is not installed here", 1
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror or error) if part), 1
    return f"unexpected {type(error).__name__}; run again with --verbose to see where", 1


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    try:
        return cli.main(arguments, prog_name="uth", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except Exception as error:
        if logging.getLogger("uth_cli").isEnabledFor(logging.DEBUG):
            traceback.print_exception(error)
        message, status = _explain(error)
        click.echo(f"uth: {' '.join(message.splitlines())}", err=True)
        return status


def _stop(number: int, frame: object) -> NoReturn:
    """Unwinds, which frees the locks. By default a process would die on the spot."""
    signal.signal(number, signal.SIG_DFL)
    raise _Terminated


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _stop)
    gc.set_threshold(50_000)  # imports and decoded histories make many objects, and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    sys.exit(run(sys.argv[1:]))
