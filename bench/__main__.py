import os
import platform
from pathlib import Path

import click

from bench import cold, load, oversight, platforms, refresh
from bench.scenarios import Bench
from uth_idl.settings import ENGINES

SCENARIOS = {
    run.__name__: run
    for run in (
        cold.cold_day,
        cold.cold_month,
        cold.demo,
        cold.text_formats,
        cold.publish,
        cold.routine_night,
        cold.folders,
        refresh.refresh,
        refresh.many_refreshes,
        platforms.platforms,
        cold.import_atproto,
        cold.ten_days_in_one,
        Bench.day,
        Bench.range,
        Bench.month,
        load.serve,
        Bench.sections,
        oversight.drift,
        oversight.audits,
    )
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option("--posts-a-day", default=5_000_000, show_default=True)
@click.option("--work", type=Path, default="build/bench", show_default=True, help="For the input and the output.")
@click.option("--engine", type=click.Choice(ENGINES), help="Time whole commands on this one alone.")
@click.option("--rounds", default=3, show_default=True, help="Of a whole command, the median of so many runs counts.")
def main(names: tuple[str, ...], posts_a_day: int, work: Path, engine: str | None, rounds: int) -> None:
    """Run the scenarios named, or all of them."""
    bench = Bench(work.absolute() / str(posts_a_day), posts_a_day, [engine] if engine else list(ENGINES), rounds)
    print(f"{posts_a_day:,} posts a day, {os.cpu_count()} cores, {platform.machine()}")
    for name in names or SCENARIOS:
        print(f"{name}: {SCENARIOS[name].__doc__}", flush=True)
        SCENARIOS[name](bench)


main()
