"""Whole processes, start-up included, as a scheduler runs them."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.generate import Shape, generate
from bench.measure import require_equal, step, timed
from bench.scenarios import ALL_DAYS, DAY, MONTH, MONTH_COLUMNS, Bench, require_same_day
from uth_idl.days import Days
from uth_idl.settings import ENGINES, StoreSettings
from uth_reporting.store import open_store


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s, {self.peak_bytes / 1e9:.1f} GB"


def uth(engine: str, *words: object) -> Cost:
    began, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "uth_cli", *map(str, words), "--quiet"]
    process = psutil.Popen(command, env=os.environ | {"UTH_ENGINE": engine}, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - began, peak)


def _peer(engine: str, job: str, days: Days, out: Path, folder: Path) -> Cost:
    (found,) = timed(engine, [step(job, days, out, input=folder)])
    return Cost(found.start_up + found.seconds, found.peak_bytes)


def _print(costs: dict[str, Cost], ratios: Sequence[tuple[str, str]]) -> None:
    for name, cost in costs.items():
        print(f"  {name:<16} {cost}")
    for one, other in ratios:
        print(f"  {one} takes {costs[one].seconds / costs[other].seconds:.1f}x the time of {other}", flush=True)


def cold_day(bench: Bench) -> None:
    """A routine day on each engine, against the original's plan on Spark and against DuckDB."""
    folder = generate(Shape(DAY.reaching_back(7), bench.posts_a_day), bench.work)
    out = {name: bench.fresh(f"cold-{name}") for name in (*ENGINES, "original", "duckdb")}
    costs = {name: uth(name, "daily", "--input", folder, "--warehouse", out[name], "--date", DAY) for name in ENGINES}
    costs["original"] = _peer("spark", "original", DAY, out["original"], folder)
    costs["duckdb"] = _peer("duckdb", "daily", DAY, out["duckdb"], folder)
    require_same_day(*out.values())
    _print(costs, [("sail", "duckdb"), ("original", "sail"), ("original", "spark")])


def cold_month(bench: Bench) -> None:
    """The monthly job on each engine against DuckDB, and a first publish to SQLite, with `users`."""
    daily, out = bench.fresh("cold-daily"), bench.fresh("cold-duckdb")
    uth(
        "sail", "daily", "--input", bench.input(), "--warehouse", daily, "--from", ALL_DAYS.first, "--to", ALL_DAYS.last
    )
    houses = {name: shutil.copytree(daily, bench.fresh(f"cold-{name}")) for name in ENGINES}
    month = {name: ("--warehouse", house, "--month", MONTH) for name, house in houses.items()}
    costs = {name: uth(name, "monthly", *month[name], "--as-of", ALL_DAYS.last) for name in ENGINES}
    costs["duckdb"] = _peer("duckdb", "monthly", Days(MONTH.first, MONTH.last), out, daily)
    require_equal("user_months", MONTH_COLUMNS, *houses.values(), out, where="userId <> -1")
    _print(costs, [(name, "duckdb") for name in ENGINES])
    for name, house in houses.items():
        cost = uth(name, "publish", *month[name], "--input", bench.input())
        with open_store(str(house), StoreSettings()) as store:
            print(f"  publish of {store.publications()[0].users:,} users on {name}: {cost}", flush=True)


def demo(bench: Bench) -> None:
    """`uth demo` on each engine."""
    _print({name: uth(name, "demo") for name in ENGINES}, [("spark", "sail")])
