"""Runs `uth` in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import click
import pyarrow.parquet as pq
from deltalake import DeltaTable

from uth_cli.main import run


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def require_success(self):
        assert self.status == 0, self.err
        return self

    @property
    def json(self):
        return json.loads(self.require_success().out)

    def refusal(self, status=2):
        """The one line that names the cause."""
        (line,) = [line for line in self.err.splitlines() if not line.startswith(("... ", "warning: "))]
        assert (self.status, line[:5]) == (status, "uth: "), self.err
        return line


def command_line(*words, **options):
    """`command_line("daily", as_of=x, json=True)` is `uth daily --as-of x --json`."""
    arguments = list(map(str, words))
    for name, value in options.items():
        arguments += ["--" + name.strip("_").replace("_", "-")] + ([] if value is True else [str(value)])
    return arguments


def attempt(*words, **options):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run(command_line(*words, **options))
    return Result(status, out.getvalue(), err.getvalue())


def uth(*words, **options):
    return attempt(*words, **options).require_success()


def commands_of(group, name):
    for word, command in group.commands.items():
        yield from commands_of(command, f"{name} {word}") if isinstance(command, click.Group) else [f"{name} {word}"]


def table(warehouse, name):
    """A table's rows in a fixed order, as a program without Spark reads them."""
    return sorted(DeltaTable(warehouse / name).to_pyarrow_table(engine="datafusion").to_pylist(), key=repr)


def contents(folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        yield str(pq.ParquetFile(file).read().to_pylist()) if file.suffix == ".parquet" else file.read_text("latin-1")
