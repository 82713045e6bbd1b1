"""What a routine night costs, in counts that no machine changes. A feature that raises one must say so here."""

import re
from collections import Counter

import pytest
from deltalake import DeltaTable
from pyspark.sql import is_remote

from tests.nightly import FIRST, KEPT, OLD, SETTINGS, Platform
from tests.world import RULE, at
from uth_jobs.engine import engine_of
from uth_reporting.store.sqlite import SqliteStore

EVERY_SECTION = (
    '["decisions", "late_labels", "post_ids", "takedowns", "removals", "account_detail", "appeals", "peers"]'
)


def after_a_first_night(folder, sections):
    platform = Platform(folder)
    waiting = "[publish]\nwait_until_final = true"
    platform.house["config"].write_text(SETTINGS.replace('["decisions"]', sections) + waiting)
    platform.catch_up(from_=FIRST)
    return platform


@pytest.fixture
def work(spark, monkeypatch):
    """Counts the actions, the commits, and the scans of the input's posts that they make."""
    if not is_remote():
        pytest.skip("it reads the plans that a Connect client sends")
    counts, engine = Counter(), engine_of(spark)
    scans = type(engine.scans)
    read, folders = scans._one_scan, []

    def noting_posts(self, paths, schema):
        frame = read(self, paths, schema)
        if "/posts/" in paths[0]:
            folders.append(re.search(r'paths: "(.*)"', str(frame._plan.to_proto(spark.client)))[1])
        return frame

    def counting(owner, name, kind):
        method = getattr(owner, name)

        def counted(*arguments):
            frame = next(one for one in arguments if hasattr(one, "_plan"))
            plan = str(frame._plan.to_proto(spark.client))
            counts.update({kind: 1, "scans of posts": sum(plan.count(f'"{folder}"') for folder in folders)})
            return method(*arguments)

        monkeypatch.setattr(owner, name, counted)

    monkeypatch.setattr(scans, "_one_scan", noting_posts)
    counting(type(spark.range(1)), "collect", "actions")
    counting(type(spark.range(1)), "count", "actions")
    counting(type(engine), "keep", "actions")
    counting(type(engine), "encoded_pairs", "loads")
    counting(type(engine.tables), "write", "commits")
    return counts


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ("[]", {"scans of posts": 3, "actions": 8, "commits": 4}),  # one scan is the survey's, of the new rows
        (EVERY_SECTION, {"scans of posts": 5, "actions": 29, "commits": 9, "loads": 4}),
    ],
    ids=["no section", "every section"],
)
def test_a_routine_night_makes_so_many_scans_actions_and_commits(work, tmp_path, sections, expected):
    platform = after_a_first_night(tmp_path, sections)
    platform.world.apply(platform.world.post(1, at(34)), at(34, 1), RULE)
    platform.world.apply(KEPT, at(34, 2), RULE, "NSFW_TEXT")
    work.clear()
    platform.catch_up(to="2026-08-03")
    assert dict(work) == expected


def test_only_the_standings_that_may_have_changed_are_written(spark, tmp_path, monkeypatch):
    platform, loaded, load = Platform(tmp_path), set(), SqliteStore.load
    platform.house["config"].write_text(SETTINGS)
    posts = {user: platform.world.post(user, at(30)) for user in (3, 4, 5)}
    for user, post in posts.items():
        platform.world.user(user)
        platform.world.apply(post, at(30, 1), RULE, expires=at(34, 5) if user == 5 else None)
    platform.catch_up(from_=FIRST)

    def noting(store, version, values):
        values = dict(values)
        loaded.update(values)
        load(store, version, values.items())

    monkeypatch.setattr(SqliteStore, "load", noting)
    platform.house["config"].write_text(SETTINGS + "[publish]\nwait_until_final = true")
    platform.world.remove(posts[4], at(34))
    platform.catch_up(to="2026-08-03")
    assert loaded == {-1, 2, 4, 5}  # 2 has a label on their account, which a snapshot could have ended
    assert [platform.in_force(user) for user in posts] == [{("SPAM", posts[3])}, set(), set()]
    assert platform.standing(3)["asOf"] == "2026-08-03"


@pytest.mark.on_spark
def test_a_file_of_decisions_stays_while_none_on_the_posts_of_its_weeks_changes(spark, tmp_path):
    platform = Platform(tmp_path)
    platform.house["config"].write_text(SETTINGS + "[publish]\nwait_until_final = true")
    del platform.world.rows["account_label_snapshot"]
    platform.catch_up(from_="2026-08-03", to="2026-08-03")
    before = set(DeltaTable(platform.house["warehouse"] / "decisions").file_uris())
    new = platform.world.post(1, at(37))
    platform.world.apply(new, at(37, 1), RULE)
    platform.catch_up(to="2026-08-06")
    assert before < set(DeltaTable(platform.house["warehouse"] / "decisions").file_uris())
    platform.world.remove(OLD, at(38), "NSFW_TEXT")
    platform.catch_up(to="2026-08-07")
    assert platform.in_force() == {("SPAM", KEPT), ("SPAM", new)}
