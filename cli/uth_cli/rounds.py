"""Runs `uth` commands again and again.

Each is a process of its own. So no memory, file or port outlasts its work, a crash costs one round, and changed
settings hold from the next one.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import click

from uth_idl.days import iso_seconds, now_ms

HOUR, DAY = 3_600, 86_400


@dataclass
class Task:
    arguments: list[str]
    period: int
    """In seconds, by the UTC clock: a daily task is due at midnight."""
    until_it_has_worked: list[str] = field(default_factory=list)
    """More arguments."""
    due: float = 0
    failures: int = 0
    """Since it last worked."""
    said: frozenset[str] = frozenset()
    """The lines of its last run."""

    def ended(self, started: float, now: float, shortest_wait: int, *, has_worked: bool) -> None:
        """After a failure it is tried sooner, and then less and less often."""
        self.due = (started // self.period + 1) * self.period
        self.failures = 0 if has_worked else self.failures + 1
        if has_worked:
            self.until_it_has_worked = []
        else:
            self.due = min(self.due, now + min(shortest_wait * 2 ** (self.failures - 1), HOUR))


def _call(arguments: Sequence[str]) -> tuple[int, list[str]]:
    """The exit status, and what it printed."""
    command = [sys.executable, "-P", "-m", "uth_cli", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    ) as process:
        try:
            printed = process.communicate()[0]
        except KeyboardInterrupt:
            process.send_signal(signal.SIGTERM)  # on which it frees its locks
            process.communicate()
            raise
    return process.returncode, printed.splitlines()


def _run(task: Task, shortest_wait: int) -> None:
    """Prints only what its last run did not, so that a lasting warning is said once."""
    started, name = time.time(), task.arguments[0]
    status, lines = _call([*task.arguments, *task.until_it_has_worked])
    if status:
        lines.append(f"it failed with status {status}, and will be tried again")
    elif task.failures:
        lines.append("it works again")
    for line in lines:
        if line not in task.said:
            click.echo(f"{iso_seconds(now_ms())} {name}: {line}", err=True)
    task.said = frozenset(lines)
    task.ended(started, time.time(), shortest_wait, has_worked=not status)


def keep_running(tasks: Sequence[Task], shortest_wait: int) -> NoReturn:
    """Those that are due together run in their order."""
    while True:
        for task in tasks:
            if task.due <= time.time():
                _run(task, shortest_wait)
        time.sleep(min(max(min(task.due for task in tasks) - time.time(), 0), shortest_wait))
