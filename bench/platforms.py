"""The presets on a live database: the schemas of the tests, with the platforms' indexes and 10M posts."""

import shutil
import time
from datetime import timedelta

from bench.processes import uth
from bench.scenarios import Bench
from tests.platforms import set_up, sql
from tests.postgres import postgres_server
from uth_idl.days import today

_POSTS = (
    "generate_series(1000, 10000999) n, LATERAL (SELECT now()::timestamp(0) - (10001000 - n) * interval '3 s') t (at)"
)
_PEOPLE = "generate_series(100, 100099) n"
_AUTHOR = "100 + n % 100000"
_FILLING = {
    "mastodon": f"""
        INSERT INTO accounts (id) SELECT n FROM {_PEOPLE};
        INSERT INTO statuses SELECT at, {_AUTHOR}, id_at(at) + 1 FROM {_POSTS};
        INSERT INTO account_warnings SELECT id, created_at, 1, account_id, 1500, 'Spam', ARRAY[id] FROM statuses
            WHERE account_id % 500 = 100;
        INSERT INTO admin_action_logs SELECT created_at, 1, 'destroy', 'Status', id FROM account_warnings WHERE id > 99;
        CREATE INDEX ON account_warnings (target_account_id);
        CREATE INDEX ON admin_action_logs (target_type, target_id)""",
    "discourse": f"""
        INSERT INTO users (id) SELECT n FROM {_PEOPLE};
        INSERT INTO posts SELECT n, {_AUTHOR}, 1, n, at, at, CASE WHEN n % 500 = 0 THEN at END FROM {_POSTS};
        INSERT INTO user_histories SELECT created_at, 17, 1, NULL, id FROM posts WHERE id % 500 = 0;
        CREATE INDEX ON posts (user_id, created_at); CREATE INDEX ON posts (topic_id, post_number)""",
    "lemmy-0.19": f"""
        INSERT INTO person SELECT n, 'name', true, false, 1 FROM {_PEOPLE};
        INSERT INTO comment SELECT n, {_AUTHOR}, at, n % 500 = 0 FROM {_POSTS};
        INSERT INTO mod_remove_comment SELECT published, 1, id, 'Spam', true FROM comment WHERE id % 500 = 0;
        CREATE INDEX ON comment (published); CREATE INDEX ON comment (creator_id)""",
}


def _busy_seconds(url: str) -> float:
    time.sleep(1)  # a connection reports its time when it has ended
    return float(sql(url, "SELECT active_time / 1000 FROM pg_stat_database WHERE datname = current_database()")[0][0])


def platforms(bench: Bench) -> None:
    """A first run and a quiet refresh on Sail, with the time that PostgreSQL spent on their queries."""
    for name, filling in _FILLING.items():
        folder = bench.work / name
        shutil.rmtree(folder, ignore_errors=True)
        with postgres_server() as url:
            house = [word for key, value in set_up(name, url, folder).items() for word in (f"--{key}", value)]
            sql(url, filling)
            sql(url, "VACUUM ANALYZE")
            first = ["run", "--catch-up", "--from", today() - timedelta(2)]
            for title, words in (("first run", first), ("first refresh", ["refresh"]), ("quiet refresh", ["refresh"])):
                before, cost = _busy_seconds(url), uth("sail", *words, *house)
                print(f"  {name}, {title}: {cost}; in the database {_busy_seconds(url) - before:.2f} s", flush=True)
