"""The presets on a live database: the schemas of the tests, with the platforms' indexes and a year of posts."""

import shutil
from datetime import timedelta

from bench.processes import uth
from bench.scenarios import Bench
from tests.platforms import set_up, sql
from tests.platforms.filling import NEW_ACTIONS, fill, posts_read
from tests.postgres import postgres_server
from uth_idl.days import today

_BUSY_SECONDS = "SELECT active_time / 1000 FROM pg_stat_database WHERE datname = current_database()"


def _time(title: str, url: str, *words: object) -> None:
    posts, seconds = posts_read(url), sql(url, _BUSY_SECONDS)[0][0]
    cost = uth("sail", *words)
    posts, seconds = posts_read(url) - posts, sql(url, _BUSY_SECONDS)[0][0] - seconds
    print(f"  {title:<40} {cost}; in the database {seconds:6.2f} s, {posts:>11,} posts read", flush=True)


def platforms(bench: Bench) -> None:
    """Runs and refreshes on Sail, with PostgreSQL's share. The database has twice --posts-a-day posts in all."""
    for name, new_actions in NEW_ACTIONS.items():
        folder = bench.work / name
        shutil.rmtree(folder, ignore_errors=True)
        with postgres_server() as url:
            house = [word for key, value in set_up(name, url, folder).items() for word in (f"--{key}", value)]
            fill(name, url, 2 * bench.posts_a_day)
            _time(f"{name}, first run", url, "run", "--catch-up", "--from", today() - timedelta(2), *house)
            _time(f"{name}, first refresh of a day", url, "refresh", *house)
            _time(f"{name}, quiet refresh", url, "refresh", *house)
            sql(url, new_actions)
            _time(f"{name}, refresh with 3 actions", url, "refresh", *house)
            _time(f"{name}, hourly catch-up", url, "run", "--catch-up", *house)
