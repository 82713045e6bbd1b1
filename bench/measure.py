"""Times contenders, and checks that they agree."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import duckdb
import psutil

from bench.in_duckdb import table_sql
from uth_idl.days import Days


@dataclass
class Timing:
    start_up: float
    seconds: float
    stages: list[dict[str, Any]]
    peak_bytes: int
    """Of the contender's processes together, over all of its steps."""
    python_peak_bytes: int

    @property
    def shuffle_bytes(self) -> int:
        return sum(stage["shuffle_bytes"] for stage in self.stages)


def step(job: str, days: Days, out: Path, **more: Any) -> dict[str, Any]:
    return {"job": job, "first": days.first, "last": days.last, "out": out} | more


def memory_of(process: psutil.Process) -> int:
    """With its largest child. A JVM's own children briefly show its memory as theirs."""
    children = (child.memory_info().rss for child in process.children(recursive=True))
    return int(process.memory_info().rss + max(children, default=0))


def timed(engine: str, steps: list[dict[str, Any]]) -> list[Timing]:
    """The steps run one after another in one new process, so the first is cold and the rest are warm."""
    peak = python_peak = 0
    with TemporaryFile() as printed:
        worker = psutil.Popen(
            [sys.executable, "-m", "bench.worker", engine, json.dumps(steps, default=str)], stdout=printed
        )
        while worker.poll() is None:
            with suppress(psutil.Error):
                peak, python_peak = max(peak, memory_of(worker)), max(python_peak, worker.memory_info().rss)
            time.sleep(0.25)
        if worker.returncode:
            raise subprocess.CalledProcessError(worker.returncode, engine)
        printed.seek(0)
        return [Timing(**json.loads(line), peak_bytes=peak, python_peak_bytes=python_peak) for line in printed]


def require_equal(table: str, columns: str, *folders: Path, where: str = "true") -> None:
    """By the number of rows and the sum of their hashes."""
    query = "SELECT count(*), sum(hash(row({})::TEXT)) FROM {} WHERE {}"
    found = {duckdb.sql(query.format(columns, table_sql(folder / table), where)).fetchall()[0] for folder in folders}
    if len(found) != 1 or (0, None) in found:
        raise SystemExit(f"the contenders disagree on {table}: {found}")


def print_profile(timing: Timing) -> None:
    busy = sum(stage["core_seconds"] for stage in timing.stages)
    print(f"  profile: {busy:.0f} core-seconds in {len(timing.stages)} stages, of which:")
    for stage in (stage for stage in timing.stages if stage["core_seconds"] > busy / 40):
        print(f"    {stage['core_seconds']:6.1f}  {stage['rows_in']:>12,} rows in  {stage['rows_out']:>12,} out")
