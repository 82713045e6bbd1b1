"""Whole processes, start-up included, as a scheduler runs them."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import imports, release
from bench.generate import Shape, as_text, generate
from bench.measure import require_equal, step, timed
from bench.scenarios import ALL_DAYS, DAY, MONTH, MONTH_COLUMNS, Bench, require_same_day
from tests.postgres import postgres_server
from uth_idl.batches import in_batches
from uth_idl.days import Days
from uth_idl.formats import FILE_NAME
from uth_idl.settings import ENGINES, StoreSettings
from uth_jobs.planning.manifest import Manifest
from uth_reporting.store import DEFAULT_FILE, open_store

_ROOMY = '[spark]\ndriver_memory = "16g"'


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s, {self.peak_bytes / 1e9:.1f} GB"


def uth(engine: str, *words: object, **variables: str) -> Cost:
    began, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "uth_cli", *map(str, words), "--quiet"]
    process = psutil.Popen(command, env=os.environ | {"UTH_ENGINE": engine} | variables, stdout=subprocess.DEVNULL)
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


def _settings(bench: Bench, name: str, text: str) -> Path:
    bench.work.mkdir(parents=True, exist_ok=True)
    (bench.work / f"{name}.toml").write_text(text)
    return bench.work / f"{name}.toml"


def cold_day(bench: Bench) -> None:
    """A routine day on each engine, against the original's plan on Spark and against DuckDB."""
    folder = generate(Shape(DAY.reaching_back(7), bench.posts_a_day), bench.work)
    out = {name: bench.fresh(f"cold-{name}") for name in (*ENGINES, "original", "duckdb")}
    costs = {name: uth(name, "daily", "--input", folder, "--warehouse", out[name], "--date", DAY) for name in ENGINES}
    costs["original"] = _peer("spark", "original", DAY, out["original"], folder)
    costs["duckdb"] = _peer("duckdb", "daily", DAY, out["duckdb"], folder)
    require_same_day(*out.values())
    _print(costs, [("sail", "duckdb"), ("original", "sail"), ("original", "spark")])


def ten_days_in_one(bench: Bench) -> None:
    """A day of ten times as many posts on Sail, with the default memory."""
    folder, out = generate(Shape(DAY.reaching_back(7), 10 * bench.posts_a_day), bench.work), bench.fresh("cold-sail")
    costs = {"sail": uth("sail", "daily", "--input", folder, "--warehouse", out, "--date", DAY)}
    costs["duckdb"] = _peer("duckdb", "daily", DAY, bench.fresh("cold-duckdb"), folder)
    require_same_day(out, bench.work / "cold-duckdb")
    _print(costs, [("sail", "duckdb")])


def text_formats(bench: Bench) -> None:
    """A day on a fiftieth of the posts, as Parquet, JSON Lines and CSV."""
    parquet = generate(Shape(DAY.reaching_back(7), bench.posts_a_day // 50), bench.work)
    folders = {"parquet": parquet} | {ending: as_text(parquet, ending) for ending in ("jsonl", "csv")}
    for engine in ENGINES:
        out = {name: bench.fresh(f"cold-{name}") for name in folders}
        costs = {
            f"{name} on {engine}": uth(engine, "daily", "--input", folder, "--warehouse", out[name], "--date", DAY)
            for name, folder in folders.items()
        }
        require_same_day(*out.values())
        _print(costs, [(f"{name} on {engine}", f"parquet on {engine}") for name in ("jsonl", "csv")])


def late_labels(bench: Bench) -> None:
    """A routine day with that section and without, on input that reaches 30 days back."""
    settings = {
        "off": _settings(bench, "off", ""),
        "on": _settings(bench, "on", '[report]\nsections = ["late_labels"]'),
    }
    for engine in ENGINES:
        out, day = {name: bench.fresh(f"cold-{name}") for name in settings}, ("--input", bench.input(), "--date", DAY)
        costs = {
            f"{name}, {engine}": uth(engine, "daily", *day, "--warehouse", out[name], "--config", file)
            for name, file in settings.items()
        }
        require_same_day(*out.values())
        _print(costs, [(f"on, {engine}", f"off, {engine}")])


def decisions(bench: Bench) -> None:
    """A routine day with that section and without, after 30 days with it; then the standing, and `uth decisions`."""
    section = '[report]\nsections = ["decisions"]\n'
    settings = {"off": _settings(bench, "off", ""), "on": _settings(bench, "on", section)}
    earlier, roomy = bench.work / "cold-decided", _settings(bench, "roomy-on", section + _ROOMY)
    _run_days(bench, earlier, Days(ALL_DAYS.first, DAY.first - timedelta(1)), roomy)
    uth("sail", "publish", "--standing", "--warehouse", earlier, "--config", roomy)
    for engine in ENGINES:
        out = {name: _copy(earlier, bench, f"cold-{name}") for name in settings}
        own = {name: ("--warehouse", out[name], "--config", file) for name, file in settings.items()}
        day = ("--input", bench.input(), "--date", DAY)
        costs = {f"{name}, {engine}": uth(engine, "daily", *day, *own[name]) for name in settings}
        require_same_day(*out.values())
        costs["standing"] = uth(engine, "publish", "--standing", *own["on"])
        costs["figures"] = uth(engine, "decisions", "--from", MONTH.first, "--to", MONTH.last, *own["on"])
        _print(costs, [(f"on, {engine}", f"off, {engine}")])


def _run_days(bench: Bench, house: Path, days: Days, settings: Path) -> None:
    """Those that an earlier benchmark has run there are used again."""
    manifest = Manifest.of_local(str(house))
    for some in in_batches((day for day in days if not (manifest and manifest.has_run(day))), 5):
        run = ("--from", some[0], "--to", some[-1], "--config", settings)
        uth("sail", "daily", "--input", bench.input(), "--warehouse", house, *run)


def _every_day(bench: Bench) -> Path:
    """A warehouse with the daily rows alone."""
    _run_days(bench, bench.work / "cold-daily", ALL_DAYS, _settings(bench, "roomy", _ROOMY))
    return bench.work / "cold-daily"


def _copy(house: Path, bench: Bench, name: str) -> Path:
    """Delta never changes a file, so they are shared. The manifest is replaced whole."""

    def share(file: str, target: str) -> None:
        (shutil.copy if DEFAULT_FILE in file else os.link)(file, target)

    return Path(shutil.copytree(house, bench.fresh(name), copy_function=share))


def _monthly(engine: str, house: Path) -> Cost:
    return uth(engine, "monthly", "--warehouse", house, "--month", MONTH, "--as-of", ALL_DAYS.last)


def cold_month(bench: Bench) -> None:
    """The monthly job on Sail against DuckDB."""
    daily, out = _every_day(bench), bench.fresh("cold-duckdb")
    house = _copy(daily, bench, "cold-built")
    costs = {"sail": _monthly("sail", house)}
    costs["duckdb"] = _peer("duckdb", "monthly", Days(MONTH.first, MONTH.last), out, daily)
    require_equal("user_months", MONTH_COLUMNS, house, out, where="userId <> -1")
    _print(costs, [("sail", "duckdb")])


def _served(house: Path, url: str | None = None) -> tuple[int, bytes]:
    """The month's users, and a digest of everything that is held for each."""
    digest = hashlib.sha256()
    with open_store(str(house), StoreSettings(url)) as store:
        for user_id, held in store.scan(MONTH):
            digest.update(b"%d %b %b" % (user_id, held.user or b"", held.months[MONTH].value or b""))
        return store.publications()[0].users, digest.digest()


def publish(bench: Bench) -> None:
    """A first publish of the month and `users`: to SQLite on each engine and by the release, and to PostgreSQL."""
    built = bench.work / "cold-built"
    if not ((earlier := Manifest.of_local(str(built))) and earlier.is_final(MONTH)):
        _monthly("sail", _copy(_every_day(bench), bench, built.name))
    houses = {name: _copy(built, bench, f"cold-{name}") for name in (*ENGINES, release.FIRST, "postgres")}
    manifest = houses[release.FIRST] / FILE_NAME
    manifest.unlink()
    manifest.write_text(json.dumps(json.loads((built / FILE_NAME).read_text()) | {"format_version": 1}))

    def run(engine: str, name: str, *more: object, **variables: str) -> Cost:
        words = ("--warehouse", houses[name], "--month", MONTH, "--input", bench.input(), *more)
        return uth(engine, "publish", *words, **variables)

    costs = {engine: run(engine, engine) for engine in ENGINES}
    source = release.unpacked(bench.fresh("release"), release.FIRST)
    costs[release.FIRST] = run("spark", release.FIRST, PYTHONPATH=release.python_path(source))
    served = {_served(houses[name]) for name in costs}
    with postgres_server() as url:
        costs["postgres"] = run("sail", "postgres", "--config", _settings(bench, "pg", f'[store]\nurl = "{url}"'))
        served.add(_served(houses["postgres"], url))
    if len(served) != 1:
        raise SystemExit("the contenders disagree on the serving values")
    print(f"  {served.pop()[0]:,} users; PostgreSQL is loaded from Sail")
    _print(costs, [(release.FIRST, engine) for engine in ENGINES])


def import_atproto(bench: Bench) -> None:
    """As many labels as a fifth of a day's posts, and then one more, against the release. In core-seconds."""
    source = release.unpacked(bench.fresh("release"), release.FIRST)
    for name, times in imports.import_times(bench.work, source, bench.posts_a_day // 5).items():
        print(f"  {name:<16} {times}")


def demo(bench: Bench) -> None:
    """`uth demo` on each engine."""
    _print({name: uth(name, "demo") for name in ENGINES}, [("spark", "sail")])
