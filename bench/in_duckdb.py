"""The same results by hand-written DuckDB SQL, for the generator's input. It checks no row and accounts for none."""

from datetime import date
from pathlib import Path

import duckdb
from deltalake import DeltaTable

from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, Days, end_ms, start_ms, to_yyyymmdd

WINDOW = 7


def _files(folder: Path, dataset: str, days: Days) -> str:
    paths = [str(file) for day in days for file in (folder / dataset / f"date={day}").glob("*.parquet")]
    return f"read_parquet({paths}, hive_partitioning = false)"


def daily(folder: Path, day: date, out: Path) -> None:
    seen = Days(day, day).reaching_back(WINDOW)
    start, end, oldest, number = start_ms(day), end_ms(day), start_ms(seen.first), to_yyyymmdd(day)
    db = duckdb.connect()

    def posts(days: Days) -> str:
        return f"""(SELECT tweetId, userId, nsfwAdmin, coalesce(initialTweetId, tweetId) AS post,
            (post >> 22) + {SNOWFLAKE_EPOCH_MS} AS created FROM {_files(folder, "posts", days)}
            WHERE shareSourceTweetId IS NULL AND NOT nullcast AND created >= {start_ms(days.first)})"""

    db.execute(
        f"""CREATE TEMP TABLE written AS SELECT userId, count(*) AS count, count_if(flag)::BIGINT AS flagged
            FROM (SELECT userId, post, bool_or(nsfwAdmin) AS flag FROM {posts(Days(day, day))} GROUP BY ALL)
            GROUP BY ALL"""
    )
    eligible = f"SELECT userId, {number} AS authoredYyyymmdd, count FROM written"
    labels = f"""
        WITH actions AS (
            SELECT tweetId, labelType, timestampMs AS ms, actionType = 'Applied' AS applied,
                   label.expiresAtMsec AS expiry,
                   CASE WHEN NOT applied THEN NULL WHEN label.safetyLabelSource.toolAction IS NOT NULL THEN 3
                        WHEN label.safetyLabelSource.grokAnnotationAction IS NOT NULL THEN 2
                        WHEN label.safetyLabelSource.botMakerAction IS NOT NULL THEN 1 ELSE 0 END AS rank
            FROM {_files(folder, "label_events", seen)}
            UNION ALL SELECT tweetId, labelType, createdAtMsec, true, expiresAtMsec, NULL
            FROM {_files(folder, "label_snapshot", seen)} WHERE coalesce(expiresAtMsec > {oldest}, true)),
        decided AS (
            SELECT userId, post, labelType, created // {DAY_MS} AS day, bool_or(applied) AS carried,
                   max(ms * 4 + CASE WHEN NOT applied THEN 0
                       WHEN expiry < least(created + {WINDOW * DAY_MS}, {end}) THEN 1 ELSE 2 END) % 4 < 2 AS removed,
                   max(ms * 4 + rank) % 4 AS rank
            FROM {posts(seen)} JOIN actions USING (tweetId)
            WHERE ms >= created AND ms < least(created + {WINDOW * DAY_MS}, {end}) GROUP BY ALL),
        sums AS (
            SELECT userId, day, labelType, rank, count(*) AS carried, count_if(removed)::BIGINT AS removed
            FROM decided WHERE carried GROUP BY ALL)
        SELECT userId, strftime(DATE '1970-01-01' + day::INT, '%Y%m%d')::INT AS authoredYyyymmdd, labelType AS label,
               carried, removed, {number} AS asOfYyyymmdd, ({start // DAY_MS} - day)::INT AS observationAgeDays,
               observationAgeDays >= {WINDOW} AS isFinal, ['automated', 'llm', 'manual'][rank] AS source FROM sums
        UNION ALL SELECT userId, {number}, 'NSFW_ADMIN_STAMPED', flagged, 0, {number}, 0, true, NULL
        FROM written WHERE flagged > 0"""
    accounts = f"""SELECT userId, {number} AS dayYyyymmdd, label FROM '{folder}/account_label_events/*.parquet'
        WHERE timestampMs <= {start} GROUP BY ALL
        HAVING arg_max(actionType = 'Applied' AND expiresAtMsec > {start}, timestampMs)"""
    tables = {"daily_eligible_posts": eligible, "daily_post_labels": labels, "daily_account_labels": accounts}
    for name, query in tables.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        db.sql(query).write_parquet(str(out / name / "part.parquet"))


def table_sql(folder: Path) -> str:
    """Reads the live files of a Delta table, or a folder of Parquet."""
    is_delta = (folder / "_delta_log").exists()
    paths = DeltaTable(folder).file_uris() if is_delta else [str(folder / "*.parquet")]
    return f"read_parquet({paths}, hive_partitioning = true)"


def monthly(warehouse: Path, days: Days, out: Path) -> None:
    tables = {folder.name: table_sql(folder) for folder in warehouse.glob("daily_*")}
    covered = f"BETWEEN {to_yyyymmdd(days.first)} AND {to_yyyymmdd(days.last)}"
    query = f"""
        WITH eligible AS (
            SELECT userId, list_sort(list({{'dayOfMonth': authoredYyyymmdd % 100, 'count': count}})) AS eligiblePostAgg
            FROM {tables["daily_eligible_posts"]} WHERE authoredYyyymmdd {covered} GROUP BY ALL),
        known AS (SELECT * FROM {tables["daily_post_labels"]} WHERE authoredYyyymmdd {covered}),
        newest AS (SELECT userId, authoredYyyymmdd, label, max(asOfYyyymmdd) AS asOfYyyymmdd FROM known GROUP BY ALL),
        by_source AS (
            SELECT userId, label, source,
                   list_sort(list({{'dayOfMonth': authoredYyyymmdd % 100, 'carried': carried, 'removed': removed}})) AS days
            FROM known SEMI JOIN newest USING (userId, authoredYyyymmdd, label, asOfYyyymmdd) GROUP BY ALL),
        labels AS (
            SELECT userId, list_sort(list({{'label': label, 'source': coalesce(source, ''), 'days': days}})) AS postLabelAgg
            FROM by_source GROUP BY ALL),
        accounts AS (
            SELECT userId, list_sort(list({{'label': label, 'activeDays': days}})) AS accountLabelAgg
            FROM (SELECT userId, label, list_sort(list(dayYyyymmdd % 100)) AS days
                  FROM {tables["daily_account_labels"]} WHERE dayYyyymmdd {covered} GROUP BY ALL) GROUP BY ALL)
        FROM eligible FULL JOIN labels USING (userId) FULL JOIN accounts USING (userId)"""  # noqa: E501
    (out / "user_months").mkdir(parents=True, exist_ok=True)
    duckdb.connect().sql(query).write_parquet(str(out / "user_months" / "part.parquet"))
