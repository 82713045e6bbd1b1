"""Times whole processes, start-up included, as a scheduler runs them."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import release
from bench.measure import memory_of, step, timed
from uth_idl.days import Days


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s, {self.peak_bytes / 1e9:.1f} GB"


def uth(engine: str, *words: object, source: Path | None = None, until: Callable[[], bool] = lambda: False) -> Cost:
    """`source` is that of a release, which then runs in place of this code. The clock stops once `until` holds."""
    began, peak = time.perf_counter(), 0
    command, env = [sys.executable, "-m", "uth_cli", *map(str, words), "--quiet"], os.environ | {"UTH_ENGINE": engine}
    if source:
        env["PYTHONPATH"] = release.python_path(source)
    process = psutil.Popen(command, env=env, stdout=subprocess.DEVNULL)
    while process.poll() is None and not until():
        with suppress(psutil.Error):
            peak = max(peak, memory_of(process))
        time.sleep(0.1)
    seconds = time.perf_counter() - began
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, peak)


def peer(engine: str, job: str, days: Days, out: Path, folder: Path) -> Cost:
    (found,) = timed(engine, [step(job, days, out, input=folder)])
    return Cost(found.start_up + found.seconds, found.peak_bytes)


def side_by_side(rounds: int, contenders: Mapping[str, Callable[[], Cost]], ratios: Sequence[tuple[str, str]]) -> None:
    """Prints each one's median. They take turns, so that a slow spell of the machine meets them all."""
    runs = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    costs = {name: Cost(*map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in contenders}
    for name, cost in costs.items():
        print(f"  {name:<24} {cost}")
    for one, other in ratios:
        print(f"  {one} takes {costs[one].seconds / costs[other].seconds:.2f}x the time of {other}", flush=True)
