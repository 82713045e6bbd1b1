"""The presets, and datasets in PostgreSQL."""

import os
import re
import shutil
from dataclasses import replace
from datetime import timedelta
from importlib import resources
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.command import attempt, contents, table, uth
from tests.platforms import grant, make_database, set_up, sql
from tests.platforms.filling import fill, posts_read
from tests.processes import in_process_of_its_own
from uth_idl.days import DAY_MS, Days, today
from uth_idl.settings import load_settings
from uth_jobs.drafting.preset import platform_with, presets_named
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.database import with_variables
from uth_jobs.inputs.folder import InputFolder

pytestmark = pytest.mark.postgres

JULY = {"from_": "2026-07-01", "to": "2026-08-07"}
BOUNDS = {"from": "'2026-07-01'", "until": "'2026-08-01'"}
TOLD = {
    "mastodon": [
        "11 post removed llm 07-05 inForce Purged since",
        "11 post sensitive manual 07-06 lifted 07-08 Only one has media granted",
        "12 account silenced automated 07-07 lifted 07-10 First granted",
        "12 account disabled unknown 07-11 lifted 07-12 Its moderator has left",
        "11 account silenced unknown 07-13 inForce",
        "12 account sensitive manual 07-15 lifted 07-20 Undone in a console",
    ],
    "discourse": [
        "11 post deleted llm 07-02 lifted 07-03",
        "11 account suspended manual 07-06 expired 07-10 For a day",
        "11 account suspended manual 07-10 inForce For good & ever",
        "12 post hidden automated 07-02 inForce",
        "12 post hidden llm 07-08 inForce",
        "12 account silenced llm 07-08 inForce Spam",
        "11 account silenced unknown 07-04 lifted 07-05 Triage or a rule",
        "12 account suspended unknown 07-15 expired 07-17",
    ],
    "lemmy-0.19": [
        "11 comment removed automated 07-03 inForce A link",
        "11 account banned far.example manual 07-08 inForce Elsewhere",
        "11 account banned cats@far.example manual 07-09 inForce Their cats",
        "12 account banned manual 07-05 expired 07-07 With all posts",
        "12 post removed manual 07-03 lifted 07-04 Once",
        "12 post removed manual 07-05 inForce With all posts",
        "12 comment removed manual 07-05 lifted 07-06 With all posts",
    ],
    "lemmy-1.0": [
        "11 post warned manual 07-05 noted Be kind",
        "12 comment removed automated 07-03 lifted 07-04 A link",
        "12 account banned cats manual 07-06 inForce Fights",
    ],
}
DETECTORS = {
    "mastodon": {"bot 2": 1, "bot 3": 1},
    "discourse": {"flags": 1, "spam model 7": 2, "triage": 1},
    "lemmy-0.19": {"bot 2": 1},
    "lemmy-1.0": {"bot 2": 1},
}


def told(house):
    for user in (11, 12):
        for one in uth("history", user=user, **house).json["decisions"]:
            days = {name: one[name][5:10] for name in ("since", "ended") if name in one}
            parts = one | days | {"user": str(user), "appeal": one.get("appeal", {}).get("state")}
            names = ("user", "kind", "label", "scope", "source", "since", "state", "ended", "reason", "appeal")
            yield " ".join(filter(None, map(parts.get, names)))


@pytest.mark.parametrize("name", [pytest.param("lemmy-1.0", marks=pytest.mark.on_spark), *list(TOLD)[:3]])
def test_a_preset_tells_each_decision_with_only_the_rights_that_it_asks_for(spark, postgres_url, tmp_path, name):
    house = set_up(name, postgres_url, tmp_path, "--llm", "3" if name == "mastodon" else "99")
    assert "left out" not in uth("run", **JULY, **house).err
    assert sorted(told(house)) == sorted(TOLD[name])
    assert uth("standing", user=11, **house).json["caveats"] == ["hiddenLabels"] * ("lemmy" not in name)
    counts = {
        row["detector"]: row["decisions"]
        for row in uth("decisions", by="detector", format="json", **JULY, **house).json
    }
    assert counts.pop(None) and counts == DETECTORS[name]
    everything = "".join(contents(tmp_path))
    assert "secret" not in everything and "hunter2" not in everything
    posts = uth("report", user=11, month="2026-07", **house).json["postCount"]
    assert posts == {"mastodon": "3", "discourse": "2", "lemmy-0.19": "2", "lemmy-1.0": "1"}[name]


@pytest.mark.parametrize("name", TOLD)
def test_every_column_that_a_preset_asks_for_is_needed(postgres_url, tmp_path, name):
    house = set_up(name, postgres_url, tmp_path)
    (preset,), inputs = presets_named(name), load_settings(house["config"]).inputs
    variables = inputs.variables | BOUNDS
    queries = [preset.facts.moderators, *filter(None, (inputs.of(dataset.name).query for dataset in datasets.ALL))]
    for number, query in enumerate(queries):
        sql(postgres_url, f"CREATE VIEW v{number} AS {with_variables(query, variables)}")
    used = sql(postgres_url, "SELECT table_name, column_name FROM information_schema.view_column_usage")
    assert preset.lacking(set(used)) == []


@pytest.mark.parametrize(("name", "notice"), list(zip(TOLD, ["9", "1", "comment 1", "comment 1"], strict=True)))
def test_reports_become_notices_only_when_the_operator_says_so(postgres_url, tmp_path, name, notice):
    file = set_up(name, postgres_url, tmp_path)["config"]

    def named():
        inputs = load_settings(file).inputs
        queries = (
            with_variables(inputs.of(one).query, inputs.variables | BOUNDS) for one in ("notices", "label_events")
        )
        return [
            {row[0] for row in sql(inputs.url, f'SELECT "noticeId" FROM ({query}) q')} - {None} for query in queries
        ]

    assert named() == [set(), set()]
    file.write_text(re.sub(r"(?m)^notices = .*", 'notices = "{reports}"', file.read_text()))
    grant(postgres_url, urlsplit(load_settings(file).inputs.url).username, file.read_text())
    notices, of_events = named()
    assert notice in notices and of_events == {notice}


def test_init_lists_the_bots_and_refuses_a_schema_by_the_column_that_it_lacks(postgres_url, tmp_path):
    set_up("mastodon", postgres_url, tmp_path)
    printed = uth("init", postgres_url, platform="mastodon", out=tmp_path / "again").out
    assert "2 (automod) counts as automated\n  3 (triage_ai) counts as manual" in printed and "kim" not in printed
    assert "UTH_DB_PASSWORD" in printed and "hunter2" not in printed
    sql(postgres_url, "ALTER TABLE appeals DROP COLUMN rejected_at")
    refusal = attempt("init", postgres_url, platform="mastodon", out=tmp_path / "never").refusal()
    assert refusal.endswith("is not a database of Mastodon 4: it lacks appeals.rejected_at")
    assert "rejected_at" in attempt("check", config=tmp_path / "uth.toml").err and not (tmp_path / "never").exists()


@pytest.mark.parametrize("name", TOLD)
def test_a_platform_is_known_by_its_columns(postgres_url, name):
    make_database(name, postgres_url)
    columns = set(sql(postgres_url, "SELECT table_name, column_name FROM information_schema.columns"))
    assert platform_with(columns) == name.partition("-")[0]
    assert platform_with({one for one in columns if one[0] in ("users", "posts", "person", "post")}) is None


def test_a_copy_of_a_preset_is_a_preset(postgres_url, tmp_path):
    set_up("lemmy-1.0", postgres_url, tmp_path)
    own = shutil.copytree(resources.files("uth_jobs.drafting") / "presets" / "lemmy-1.0", tmp_path / "piefed")
    (own / "catalog.toml").write_text("# Mine")
    uth("init", postgres_url, platform=own, out=tmp_path / "out")
    assert (tmp_path / "out" / "catalog.toml").read_text() == "# Mine"


def test_a_row_that_commits_after_a_later_one_is_taken_in_and_a_quiet_refresh_starts_no_engine(
    spark, postgres_url, tmp_path
):
    house = set_up("lemmy-1.0", postgres_url, tmp_path)
    uth("run", catch_up=True, from_=today() - timedelta(2), **house)
    ban = "INSERT INTO modlog VALUES (now(), 'AdminBan', false, 1, 'Live', {})"
    with psycopg.connect(postgres_url) as slow:
        slow.execute(ban.format(11))
        sql(postgres_url, ban.format(12))
        uth("refresh", **house)
        assert [line[:2] for line in told(house) if "Live" in line] == ["12"]
    uth("refresh", **house)
    assert [line[:2] for line in told(house) if "Live" in line] == ["11", "12"]
    sql(postgres_url, "INSERT INTO post VALUES (9, 11, now())")
    no_engine = os.environ | {"UTH_ENGINE": "spark", "JAVA_HOME": "/none"}
    in_process_of_its_own("refresh", env=no_engine, **house).require_success()


def test_a_bot_that_is_named_late_is_warned_of_until_its_old_decisions_have_run_again(spark, postgres_url, tmp_path):
    house = set_up("mastodon", postgres_url, tmp_path)
    uth("run", catch_up=True, from_="2026-07-01", to="2026-09-30", **house)
    house["config"].write_text(re.sub(r"(?m)^llm = .*", 'llm = "ARRAY[3]::bigint[]"', house["config"].read_text()))
    advice = re.search(
        r"`uth (run --catch-up --from \S+)` takes", uth("run", catch_up=True, to="2026-09-30", **house).err
    )
    assert "hiddenLabels" in (caveats := uth("standing", user=11, **house).json["caveats"]) and len(caveats) == 2
    uth(*advice[1].split(), to="2026-09-30", **house)
    assert sorted(told(house)) == sorted(TOLD["mastodon"])
    assert uth("standing", user=11, **house).json["caveats"] == ["hiddenLabels"]


def test_a_refresh_asks_only_for_the_old_posts_that_its_actions_name(spark, postgres_url, tmp_path):
    house = set_up("lemmy-1.0", postgres_url, tmp_path)
    uth("run", catch_up=True, from_=today() - timedelta(2), **house)
    sql(
        postgres_url,
        "INSERT INTO post VALUES (7, 11, now() - interval '30 days'), (8, 11, now() - interval '300 days')",
    )
    sql(postgres_url, "INSERT INTO modlog VALUES (now(), 'ModRemovePost', false, 1, 'Old', 11, 8)")
    with Inputs(spark, None, load_settings(house["config"]).inputs) as inputs:
        assert [row.tweetIdText for row in inputs.read(datasets.POSTS, post_ids=[8, 9]).rows.collect()] == ["8"]
    sql(postgres_url, "INSERT INTO post SELECT n, 12, now() FROM generate_series(100, 9999) n; ANALYZE post")
    before = posts_read(postgres_url)
    uth("refresh", **house)
    assert posts_read(postgres_url) - before < 100
    (action,) = table(house["warehouse"], "recent_actions")
    assert (action["postIdText"], (action["timeMs"] - action["postCreatedMs"]) // DAY_MS) == ("8", 300)


@pytest.mark.parametrize("name", TOLD)
def test_what_a_refresh_asks_reads_few_posts_with_only_the_platforms_indexes(postgres_url, tmp_path, name):
    inputs = load_settings(set_up(name, postgres_url, tmp_path)["config"]).inputs
    fill(name, postgres_url, 20_000)
    before, recent = posts_read(postgres_url), Days(today(), today()).reaching_back(60)
    with InputFolder(None, None, inputs) as folder:
        for dataset in (datasets.LABEL_EVENTS, datasets.ACCOUNT_LABEL_EVENTS, datasets.APPEAL_EVENTS):
            for part in folder.parts(dataset) if inputs.of(dataset.name).query else []:
                folder.relation(part).digests(recent)
        posts = folder.relation(*folder.parts(datasets.POSTS))
        replace(posts, only=("tweetId", [1012])).digests(datasets.ALL_DAYS)
    assert 0 < posts_read(postgres_url) - before < 1_000


def test_a_post_that_is_hidden_with_no_review_is_found_by_the_index_that_init_prints(postgres_url, tmp_path):
    inputs = load_settings(set_up("discourse", postgres_url, tmp_path)["config"]).inputs
    query = with_variables("SELECT id FROM ({ever_hidden}) hidden", inputs.variables)
    assert sql(inputs.url, query) == [(5,)]
    sql(postgres_url, "DROP INDEX uth_hidden_posts; INSERT INTO reviewables VALUES (2, 'ReviewableFlaggedPost', 5)")
    assert sql(inputs.url, query) == [(5,)]


def test_a_post_that_either_of_two_moderators_bans_may_have_removed_has_no_source(postgres_url, tmp_path):
    inputs = load_settings(set_up("lemmy-0.19", postgres_url, tmp_path)["config"]).inputs
    sql(postgres_url, "INSERT INTO mod_ban VALUES ('2026-07-20Z', 2, 12, 'Again', true)")
    events = with_variables(inputs.of("label_events").query, inputs.variables | BOUNDS)
    latest = f'SELECT source, "publicReason" FROM ({events}) events ORDER BY "timestampMs" DESC LIMIT 1'
    assert sql(inputs.url, latest) == [(None, None)]


def test_a_decision_stays_when_the_platform_purges_its_post_and_its_log(spark, postgres_url, tmp_path):
    house = set_up("lemmy-1.0", postgres_url, tmp_path)
    uth("run", catch_up=True, from_="2026-07-01", to="2026-07-10", **house)
    sql(postgres_url, "DELETE FROM comment; DELETE FROM modlog WHERE target_comment_id = 1")
    assert "has lost rows" in uth("run", catch_up=True, to="2026-08-07", **house).err
    assert sorted(told(house)) == sorted(TOLD["lemmy-1.0"])
    assert uth("report", user=12, month="2026-07", **house).json["postCount"] == "1"


def settings(folder, url, **queries):
    lines = [
        f'[inputs]\nurl = "{url.replace(":hunter2", "")}"',
        *(f"{name} = {given}" for name, given in queries.items()),
    ]
    (folder / "uth.toml").write_text("\n".join(lines))
    return folder / "uth.toml"


def test_a_run_reads_one_snapshot_and_every_text_as_it_is(spark, postgres_url, tmp_path):
    reasons = ["null", "", 'a "b",\r\n\\N ü', None]
    sql(
        postgres_url, "CREATE TABLE log (user_id int, public_reason text, at timestamptz, expires timestamp, note text)"
    )
    with psycopg.connect(postgres_url) as connection:
        for user, reason in enumerate(reasons):
            connection.execute("INSERT INTO log VALUES (%s, %s, '2026-07-01 09:00+09', 'infinity')", [user, reason])
    columns = """{ label = "'A'", actionType = "'Applied'", timestampMs = "at", expiresAtMsec = "expires" }"""
    given = {"account_label_events": f'{{ table = "log", partition = "at", columns = {columns} }}'}
    given["users"] = """{ query = "SELECT user_id, at AS created_at_msec FROM log; " }"""
    with Inputs(spark, None, load_settings(settings(tmp_path, postgres_url, **given)).inputs) as inputs:
        events = inputs.read(datasets.ACCOUNT_LABEL_EVENTS).valid.orderBy("userId").collect()
        sql(postgres_url, "DELETE FROM log")
        assert inputs.read(datasets.USERS).valid.count() == 4
    assert [row.publicReason for row in events] == ["null", None, reasons[2], None]
    assert {(row.timestampMs, row.expiresAtMsec) for row in events} == {(1782864000000, None)}


@pytest.mark.parametrize(
    ("posts", "cause"),
    [
        ('{ table = "nowhere" }', '[inputs.posts] cannot be read: relation "nowhere" does not exist'),
        ('{ query = "SELECT name::int AS tweet_id FROM names" }', "failed on a row's value: InvalidTextRepresentation"),
        ('{ query = "SELECT 1 AS tweet_id", partition = "tweet_id" }', "partition must be a date or a time"),
        ('{ table = "names" }', "has no column that names a field"),
        ('{ table = "names", url = "postgresql://uth:hunter2@127.0.0.1/x" }', "put that in UTH_DB_PASSWORD"),
        (
            '{ table = "names", url = "postgresql://uth@127.0.0.1:1/x" }',
            "the database postgresql://127.0.0.1:1/x failed",
        ),
    ],
)
def test_a_failure_names_its_cause_and_no_value_or_password(spark, postgres_url, tmp_path, monkeypatch, posts, cause):
    monkeypatch.setenv("UTH_DB_PASSWORD", "hunter2")
    sql(postgres_url, "CREATE TABLE names AS SELECT 'secret-name' AS name")
    config = settings(tmp_path, postgres_url, posts=posts, label_events=posts)
    result = attempt("run", date="2026-07-01", warehouse=tmp_path / "warehouse", config=config)
    assert result.status and cause in result.err and "secret" not in result.err and "hunter2" not in result.err
