"""The original's plan, written plainly on Spark: shuffle eight days of posts to de-duplicate them, then join."""

from datetime import date
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from bench.in_duckdb import WINDOW
from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, Days, end_ms, start_ms, to_yyyymmdd


def daily(spark: SparkSession, folder: Path, day: date, out: Path) -> None:
    seen = Days(day, day).reaching_back(WINDOW)
    start, end, oldest, number = start_ms(day), end_ms(day), start_ms(seen.first), to_yyyymmdd(day)

    def read(dataset: str) -> DataFrame:
        return spark.read.parquet(str(folder / dataset)).where(F.col("date").between(seen.first, seen.last))

    posts = (
        read("posts")
        .where("shareSourceTweetId IS NULL AND NOT nullcast")
        .selectExpr("tweetId", "userId", "nsfwAdmin", "coalesce(initialTweetId, tweetId) AS post")
        .withColumn("created", F.shiftright("post", 22) + SNOWFLAKE_EPOCH_MS)
        .where(F.col("created") >= oldest)
        .distinct()
    )
    events = read("label_events").selectExpr(
        *("tweetId", "labelType", "timestampMs AS ms", "actionType = 'Applied' AS applied"),
        "label.expiresAtMsec AS expiry",
        """CASE WHEN actionType <> 'Applied' THEN NULL WHEN label.safetyLabelSource.toolAction IS NOT NULL THEN 3
           WHEN label.safetyLabelSource.grokAnnotationAction IS NOT NULL THEN 2
           WHEN label.safetyLabelSource.botMakerAction IS NOT NULL THEN 1 ELSE 0 END AS rank""",
    )
    snapshot = read("label_snapshot").where(f"coalesce(expiresAtMsec > {oldest}, true)")
    actions = events.union(
        snapshot.selectExpr("tweetId", "labelType", "createdAtMsec", "true", "expiresAtMsec", "NULL")
    )
    deadline = f"least(created + {WINDOW * DAY_MS}, {end})"
    labels = (
        posts.join(actions.hint("merge"), "tweetId", "inner")
        .where(f"ms >= created AND ms < {deadline}")
        .groupBy("userId", "post", "labelType", F.expr(f"int(created div {DAY_MS})").alias("day"))
        .agg(
            F.max("applied").alias("carried"),
            F.expr(f"max(ms * 4 + if(NOT applied, 0, if(expiry < {deadline}, 1, 2))) % 4 < 2").alias("removed"),
            F.expr("int(max(ms * 4 + rank) % 4)").alias("rank"),
        )
        .where("carried")
        .groupBy("userId", "day", "labelType", F.expr("get(array('automated', 'llm', 'manual'), rank - 1) AS source"))
        .agg(F.count("*").alias("carried"), F.count_if("removed").alias("removed"))
        .selectExpr(
            *("userId", "int(date_format(date_from_unix_date(day), 'yyyyMMdd')) AS authoredYyyymmdd"),
            *("labelType AS label", "carried", "removed", f"{number} AS asOfYyyymmdd"),
            *(f"{start // DAY_MS} - day AS observationAgeDays", f"observationAgeDays >= {WINDOW} AS isFinal", "source"),
        )
    )
    new = posts.where(F.col("created") >= start)
    eligible = new.groupBy("userId", F.lit(number).alias("authoredYyyymmdd")).agg(
        F.count_distinct("post").alias("count")
    )
    flagged = new.where("nsfwAdmin").groupBy("userId").agg(F.count_distinct("post").alias("n"))
    flags = flagged.selectExpr(*f"userId,{number},'NSFW_ADMIN_STAMPED',n,0,{number},0,true,NULL".split(","))
    accounts = (
        spark.read.parquet(str(folder / "account_label_events"))
        .where(F.col("timestampMs") <= start)
        .groupBy("userId", F.lit(number).alias("dayYyyymmdd"), "label")
        .agg(F.expr(f"max_by(actionType = 'Applied' AND expiresAtMsec > {start}, timestampMs) AS active"))
        .where("active")
    )
    tables = {"daily_eligible_posts": eligible, "daily_post_labels": labels.union(flags)}
    for name, frame in (tables | {"daily_account_labels": accounts}).items():
        frame.write.format("delta").mode("overwrite").save(str(out / name))
