"""The scenarios of `uth refresh`. Their input ends at the moment at which they run."""

import os
import shutil
import statistics
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
from deltalake import DeltaTable

from bench import release
from bench.generate import Shape, generate
from bench.processes import Cost, side_by_side, uth
from bench.scenarios import Bench
from uth_idl.batches import in_batches
from uth_idl.days import SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, now_ms, today
from uth_idl.decisions import IN_FORCE_YYYYMMDD
from uth_idl.settings import StoreSettings
from uth_jobs.planning.manifest import Manifest
from uth_reporting.store import open_store

_SETTINGS = '[report]\nsections = ["decisions"]\n[spark]\ndriver_memory = "16g"\n'
_TIMES = {
    "posts": f"(tweetId >> {SNOWFLAKE_SHIFT}) + {SNOWFLAKE_EPOCH_MS}",
    "label_events": "timestampMs",
    "label_snapshot": "createdAtMsec",
    "account_label_events": "timestampMs",
}


class _Platform:
    """So many days through yesterday, and today so far."""

    def __init__(self, bench: Bench, days: int, posts_a_day: int) -> None:
        yesterday = today() - timedelta(1)
        self.days = Days(yesterday - timedelta(days - 1), yesterday)
        self.input = generate(Shape(Days(self.days.first, today()), posts_a_day), bench.work)
        self.settings, self._rounds = bench.work / "refresh.toml", count()
        self.settings.write_text(_SETTINGS)
        if (self.input / "takedown_events").exists():  # else an earlier benchmark has done this
            self._drop_the_future()
            shutil.rmtree(self.input / "takedown_events")

    def _drop_the_future(self) -> None:
        for dataset, time in _TIMES.items():
            *_, file = sorted((self.input / dataset).rglob("*.parquet"))
            rows = f"FROM read_parquet('{file}', hive_partitioning = false) WHERE {time} < {now_ms()}"
            duckdb.execute(f"COPY ({rows}) TO '{file}'")

    def run(self, engine: str, house: Path, *words: object, **how: Any) -> Cost:
        reading = () if "--standing" in words else ("--input", self.input)
        return uth(engine, *words, *reading, "--warehouse", house, "--config", self.settings, **how)

    def fill(self, house: Path, source: Path | None = None) -> None:
        manifest = Manifest.of_local(str(house))
        for some in in_batches((day for day in self.days if not (manifest and manifest.has_run(day))), 5):
            self.run("sail", house, "daily", "--from", some[0], "--to", some[-1], source=source)
        self.run("sail", house, "publish", "--standing", source=source)

    def label(self, posts: int) -> tuple[str, list[int]]:
        """Adds a file that gives a new label to posts as old as those of yesterday's events. Gives their authors."""
        now, events = now_ms(), self.input / "label_events"
        name = f"BENCH_{now}"
        chosen = f"""SELECT DISTINCT tweetId FROM '{events}/date={self.days.last}/part.parquet'
            ORDER BY hash(tweetId + {next(self._rounds)}) LIMIT {posts}"""
        rows = f"""SELECT tweetId, '{name}' AS labelType, 'Applied' AS actionType, {now} AS timestampMs,
            'manual' AS source FROM ({chosen})"""
        duckdb.execute(f"COPY ({rows}) TO '{events}/date={today()}/{now}.parquet'")
        authors = (
            f"SELECT userId FROM '{self.input}/posts/date={self.days.last}/*.parquet' JOIN ({chosen}) USING (tweetId)"
        )
        return name, [user for (user,) in duckdb.sql(authors).fetchall()]

    def refresh(self, engine: str, house: Path, actions: int, *, until_served: bool = False) -> Cost:
        name, authors = self.label(actions)
        with open_store(str(house), StoreSettings()) as store:

            def is_served(user: int) -> bool:
                standing = store.read(user, with_decisions=True).standing
                return bool(standing and name.encode() in (standing.value or b""))

            cost = self.run(engine, house, "refresh", until=lambda: until_served and is_served(authors[0]))
            if not all(map(is_served, authors)):
                raise SystemExit("a new label is not in its person's standing")
        return cost


def _in_force(house: Path) -> int:
    files = DeltaTable(house / "decisions").file_uris([("endedYyyymmdd", "=", str(IN_FORCE_YYYYMMDD))])
    return duckdb.read_parquet(files).count("*").fetchall()[0][0]


def refresh(bench: Bench) -> None:
    """1,000 new actions, and none, after 24 days and today so far. Against the last release's `publish --standing`."""
    platform, source = _Platform(bench, 24, bench.posts_a_day), release.unpacked(bench.fresh("release"), release.LAST)
    ours, theirs = (bench.work / f"refresh-{today()}-{name}" for name in ("ours", release.LAST))
    platform.fill(ours)
    platform.fill(theirs, source)
    platform.run("sail", ours, "refresh")
    print(f"  {_in_force(ours):,} decisions in force")
    for engine in bench.engines:
        contenders = {
            f"1,000 actions, {engine}": partial(platform.refresh, engine, ours, 1_000),
            f"until served, {engine}": partial(platform.refresh, engine, ours, 1_000, until_served=True),
            f"no action, {engine}": partial(platform.run, engine, ours, "refresh"),
            release.LAST: partial(platform.run, engine, theirs, "publish", "--standing", source=source),
        }
        side_by_side(bench.rounds, contenders, [(f"until served, {engine}", release.LAST)])


def _files(house: Path) -> str:
    sizes = [file.stat().st_size for file in house.rglob("*") if file.is_file()]
    return f"{len(sizes):,} files, {sum(sizes) / 1e6:.1f} MB"


def _in_core_seconds(run: Callable[[], Cost]) -> Cost:
    """So long a scenario may share the machine."""
    before, cost, after = os.times(), run(), os.times()
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return cost._replace(seconds=spent)


def many_refreshes(bench: Bench) -> None:
    """2,000 refreshes of a small platform on Sail, of which every tenth finds 20 new actions. In core-seconds."""
    platform, house = _Platform(bench, 10, 2_000), bench.fresh("many-refreshes")
    platform.fill(house)
    with_actions, quiet = partial(platform.refresh, "sail", house, 20), partial(platform.run, "sail", house, "refresh")
    for rounds in in_batches(range(1, 2_001), 200):
        costs = [_in_core_seconds(quiet if number % 10 else with_actions) for number in rounds]
        medians = (Cost(*map(statistics.median, zip(*some, strict=True))) for some in (costs[9::10], costs))
        print("  through {:>5,}: with actions {}; quiet {}; {}".format(rounds[-1], *medians, _files(house)), flush=True)
    shutil.rmtree(platform.input)
