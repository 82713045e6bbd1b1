import re

import click

from tests.command import uth
from uth_cli import jobs
from uth_cli.main import cli


def listed():
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", uth("--help").out, re.MULTILINE)
    return {task: re.findall(r"^  (\S+)", lines, re.MULTILINE) for task, lines in sections if task != "Options"}


def test_every_command_is_listed_once_under_a_task():
    tasks = listed()
    assert sorted(name for names in tasks.values() for name in names) == sorted(cli.commands)
    assert "Other commands" not in tasks
    assert tasks["Running"] == [*(command.name for command in jobs.COMMANDS), "refresh"]
    assert "standing" in tasks["Giving people their reports"]


def test_a_command_that_has_no_task_is_listed_all_the_same(monkeypatch):
    monkeypatch.setitem(cli.commands, "new", click.Command("new", help="Do something new."))
    assert listed()["Other commands"] == ["new"]
