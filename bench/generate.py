"""Seeded input of any size, as date-partitioned Parquet. Every value is a hash of the seed and a row number."""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb

from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, epoch_day, start_ms

_OTHER_LABELS = "['NSFW_HIGH_RECALL', 'NSFW_HIGH_PRECISION', 'NSFW_TEXT', 'SPAM', 'MALICIOUS_URL', 'FOSNR_ABUSE']"
_SOURCE = """CASE WHEN draw(n, 20) < 0.7 THEN {'botMakerAction': {'ruleId': 7}, 'toolAction': NULL, 'grokAnnotationAction': NULL}
    WHEN draw(n, 20) < 0.8 THEN {'botMakerAction': NULL, 'toolAction': {'agentTool': 'queue'}, 'grokAnnotationAction': NULL}
    WHEN draw(n, 20) < 0.95 THEN {'botMakerAction': NULL, 'toolAction': NULL, 'grokAnnotationAction': {'source': 'model'}}
    END"""  # noqa: E501


@dataclass(frozen=True)
class Shape:
    days: Days
    posts_a_day: int
    skewed: bool = False
    """One user writes 20% of the posts, and one post has an event for every five posts of a day."""
    seed: int = 1

    @property
    def users(self) -> int:
        return self.posts_a_day * 2 // 5

    @property
    def name(self) -> str:
        return f"{self.days.first}_{self.days.last}_{self.posts_a_day}_{self.seed}{'_skewed' * self.skewed}"


def _write(db: duckdb.DuckDBPyConnection, query: str, folder: Path, day: date | None = None) -> None:
    folder = folder / f"date={day}" if day else folder
    folder.mkdir(parents=True, exist_ok=True)
    db.sql(query).write_parquet(str(folder / "part.parquet"), row_group_size=1_000_000)


def _posts(shape: Shape, day: date) -> str:
    """2% are edits of a post of up to an hour before, 10% reposts, and 0.5% flagged."""
    first, hour = epoch_day(day) * shape.posts_a_day, max(1, shape.posts_a_day // 24)
    return f"""
        SELECT post_id(n) AS tweetId, author(coalesce(edited, n)) AS userId, post_id(edited) AS initialTweetId,
               CASE WHEN edited IS NULL AND draw(n, 3) < 0.1 THEN post_id(n - 1000) END AS shareSourceTweetId,
               draw(n, 4) < 0.002 AS nullcast, draw(n, 5) < 0.005 AS nsfwAdmin
        FROM (SELECT n, CASE WHEN draw(n, 1) < 0.02 THEN n - 1 - (draw(n, 2) * {hour})::BIGINT END AS edited
              FROM range({first}, {first + shape.posts_a_day}) t(n))"""


def _events(shape: Shape, day: date) -> str:
    """4% of posts get a label, most within minutes. A quarter of them get it again, and a quarter lose it."""
    first = epoch_day(day) * shape.posts_a_day
    return f"""
        WITH labelled AS (
            SELECT n, post_ms(n) + (pow(draw(n, 11), 12) * 9 * {DAY_MS})::BIGINT AS ms,
                   CASE WHEN draw(n, 12) < 0.6 THEN 'SPAM_HIGH_RECALL'
                        ELSE {_OTHER_LABELS}[1 + floor(draw(n, 13) * 6)::INT] END AS name
            FROM range({first}, {first + shape.posts_a_day}) t(n) WHERE draw(n, 10) < 0.04)
        SELECT n, post_id(n) AS post, name, 'Applied' AS action, ms FROM labelled
        UNION ALL SELECT -n, post_id(n), name, CASE WHEN draw(n, 14) < 0.25 THEN 'Removed' ELSE 'Applied' END,
                         ms + (draw(n, 15) * {DAY_MS})::BIGINT FROM labelled WHERE draw(n, 14) < 0.5"""


def _write_events(db: duckdb.DuckDBPyConnection, shape: Shape, folder: Path) -> None:
    db.execute("CREATE TABLE events (n BIGINT, post BIGINT, name TEXT, action TEXT, ms BIGINT)")
    for day in shape.days:
        db.execute(f"INSERT INTO events {_events(shape, day)}")
    if shape.skewed:
        first = epoch_day(shape.days.last) * shape.posts_a_day
        db.execute(
            f"""INSERT INTO events SELECT n, (SELECT min(tweetId) FROM ({_posts(shape, shape.days.last)})
                    WHERE initialTweetId IS NULL AND shareSourceTweetId IS NULL AND NOT nullcast),
                'SPAM', 'Applied', post_ms({first}) + 60000 + n FROM range({shape.posts_a_day // 5}) t(n)"""
        )
    for day in shape.days:
        rows = f"""SELECT post AS tweetId, name AS labelType, action AS actionType, ms AS timestampMs,
            {{'expiresAtMsec': CASE WHEN draw(n, 21) < 0.1 THEN ms + 2 * {DAY_MS} END, 'safetyLabelSource': {_SOURCE}}}
            AS label FROM events WHERE ms // {DAY_MS} = {epoch_day(day)} ORDER BY ms, n"""
        _write(db, rows, folder / "label_events", day)
        rows = f"""SELECT post AS tweetId, name AS labelType, ms AS createdAtMsec, NULL::BIGINT AS expiresAtMsec
            FROM events WHERE ms // {DAY_MS} = {epoch_day(day)} AND action = 'Applied' AND draw(n, 22) < 0.1"""
        _write(db, rows, folder / "label_snapshot", day)
        rows = f"""SELECT post AS tweetId, 'LegalRequest' AS reason, CASE WHEN n > 0 THEN 'DE' ELSE 'FR' END AS country,
            action AS actionType, ms AS timestampMs
            FROM events WHERE ms // {DAY_MS} = {epoch_day(day)} AND draw(abs(n), 23) < 0.01"""
        _write(db, rows, folder / "takedown_events", day)


def generate(shape: Shape, root: Path) -> Path:
    """The input folder of a shape. One that is already there is used again."""
    folder = root / shape.name
    if (folder / ".complete").exists():
        return folder
    db, start = duckdb.connect(), start_ms(shape.days.first)
    db.execute(
        f"""SET enable_progress_bar = false;
        CREATE MACRO draw(n, k) AS (hash(n * 64 + k + {shape.seed} * 1000000000000000) >> 11) / 9007199254740992;
        CREATE MACRO post_ms(n) AS n // {shape.posts_a_day} * {DAY_MS} + n % {shape.posts_a_day} * {DAY_MS}
            // {shape.posts_a_day};
        CREATE MACRO post_id(n) AS ((post_ms(n) - {SNOWFLAKE_EPOCH_MS}) << {SNOWFLAKE_SHIFT})
            + n * 2654435 % {1 << SNOWFLAKE_SHIFT};
        CREATE MACRO author(n) AS CASE WHEN draw(n, 6) < {0.2 * shape.skewed} THEN 1
            ELSE 1 + floor(pow(draw(n, 7), 3) * {shape.users})::BIGINT END"""
    )
    for day in shape.days:
        _write(db, _posts(shape, day), folder / "posts", day)
    _write_events(db, shape, folder)
    everyone = f"FROM range(1, {shape.users + 1}) t(n)"
    users = "SELECT n AS userId, 1500000000000 AS createdAtMsec, pow(10, 6 * pow(draw(n, 30), 2))::BIGINT AS followers"
    _write(db, f"{users} {everyone}", folder / "users")
    accounts = f"""SELECT n AS userId, 'SpamHighRecall' AS label, 'Applied' AS actionType,
        {start} + (draw(n, 31) * {len(shape.days) * DAY_MS})::BIGINT AS timestampMs,
        timestampMs + 7 * {DAY_MS} AS expiresAtMsec {everyone} WHERE draw(n, 32) < 0.02"""
    _write(db, accounts, folder / "account_label_events")
    (folder / ".complete").touch()
    return folder


def with_account_folders(parquet: Path, days: Days) -> Path:
    """The same input, but that each of the days has a folder of 20 account labels, which last a week."""
    folder, db = parquet.with_name(f"{parquet.name}_{len(days)}_folders"), duckdb.connect()
    if not folder.exists():
        shutil.copytree(parquet, folder, ignore=shutil.ignore_patterns("account_label_events"))
        for day in days:
            rows = f"""SELECT 1 + (n + {epoch_day(day)} * 20) % 800 AS userId, 'SpamHighRecall' AS label,
                'Applied' AS actionType, {start_ms(day)} + n * 3600000 AS timestampMs,
                timestampMs + 7 * {DAY_MS} AS expiresAtMsec FROM range(20) t(n)"""
            _write(db, rows, folder / "account_label_events", day)
    return folder


def as_text(parquet: Path, ending: str) -> Path:
    """The same input as `jsonl` or `csv`, where a nested field is a column of JSON."""
    folder = parquet.with_name(f"{parquet.name}_{ending}")
    for file in parquet.rglob("*.parquet"):
        target = folder / file.relative_to(parquet).with_suffix(f".{ending}")
        target.parent.mkdir(parents=True, exist_ok=True)
        is_nested = ending == "csv" and file.parents[1].name == "label_events"
        columns = "* REPLACE (to_json(label) AS label)" if is_nested else "*"
        rows = f"SELECT {columns} FROM read_parquet('{file}', hive_partitioning = false)"
        duckdb.execute(f"COPY ({rows}) TO '{target}' (FORMAT {'csv' if ending == 'csv' else 'json'})")
    return folder
