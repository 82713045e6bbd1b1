"""Every command, under the task that it serves in `uth --help`."""

import click

from uth_cli import (
    decisions,
    demo,
    factcheck,
    imports,
    insight,
    jobs,
    oversight,
    refresh,
    regulator,
    reports,
    serve,
    setup,
    upkeep,
)

TASKS: dict[str, tuple[click.Command, ...]] = {
    "Getting started": (*demo.COMMANDS, *setup.COMMANDS),
    "Running": (*jobs.COMMANDS, *refresh.COMMANDS),
    "Giving people their reports": (*reports.COMMANDS, decisions.standing, decisions.history, *serve.COMMANDS),
    "Looking into the figures": (*insight.COMMANDS, *decisions.COMMANDS, *oversight.COMMANDS),
    "Reporting to the EU": regulator.COMMANDS,
    "Looking after a warehouse": upkeep.COMMANDS,
    "Label sources": (*imports.COMMANDS, *factcheck.COMMANDS),
}


class GroupByTask(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command is listed once: under the first task that has it, or else at the end."""
        unlisted = {command: name for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, self.commands))
        room = formatter.width - width - 6
        for task, commands in (TASKS | {"Other commands": tuple(unlisted)}).items():
            named = [(unlisted.pop(command), command) for command in commands if command in unlisted]
            if rows := [(name.ljust(width), command.get_short_help_str(room)) for name, command in named]:
                with formatter.section(task):
                    formatter.write_dl(rows)
