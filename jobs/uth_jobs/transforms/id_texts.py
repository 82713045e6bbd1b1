"""The texts that stored ids were made from, which a report and an export give back."""

from collections.abc import Iterable
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.structs import rows
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.lists import listed_post_ids, sorted_list
from uth_jobs.columns.schemas import record, select_as
from uth_jobs.columns.times import yyyymmdd_within
from uth_jobs.transforms.posts import logical_id_text


def of_users(inputs: Iterable[DataFrame]) -> DataFrame:
    """`userId` and `text`, from input rows."""
    pairs = (frame.select("userId", F.col(text_of("userId")).alias("text")) for frame in inputs)
    return reduce(DataFrame.union, pairs).where(F.isnotnull("userId")).distinct()


def of_posts(posts: DataFrame) -> DataFrame:
    """The logical `postId` and its `text`, for each row of the dataset `posts`."""
    return posts.select(
        F.coalesce("initialTweetId", "tweetId").alias("postId"),
        logical_id_text(posts).alias("text"),
    )


def as_input(months: DataFrame) -> DataFrame:
    """The users of `user_months` or of serving values, with their text where an input row has it."""
    return months.select("userId", F.col("idTexts.user").alias(text_of("userId")))


def clashes(user_texts: DataFrame) -> DataFrame:
    """Each `userId` that two texts lead to."""
    ends = user_texts.groupBy("userId").agg(F.min("text").alias("least"), F.max("text").alias("greatest"))
    return ends.where(F.col("least") != F.col("greatest")).select("userId")


def daily_id_texts(user_days: DataFrame, post_labels: DataFrame, user_texts: DataFrame, posts: DataFrame) -> DataFrame:
    """`user_days` has the `userId` and `dayYyyymmdd` of the other daily tables' rows."""
    users = user_days.distinct().join(user_texts, "userId", "inner")
    listed = post_labels.select(
        "userId", F.col("asOfYyyymmdd").alias("dayYyyymmdd"), F.explode("postIds").alias("postId")
    )
    named = listed.join(of_posts(posts), "postId", "inner").distinct()
    return select_as(users, rows.UthDailyIdText, postId=None).union(select_as(named, rows.UthDailyIdText))


def of_days(daily: DataFrame, days: Days) -> DataFrame:
    return daily.where(yyyymmdd_within(F.col("dayYyyymmdd"), days)).select("userId", "postId", "text").distinct()


def users_among(texts: DataFrame) -> DataFrame:
    return texts.where(F.isnull("postId")).select("userId", "text")


def with_id_texts(months: DataFrame, texts: DataFrame) -> DataFrame:
    """The rows of `user_months`, with the texts `of_days` that belong to them."""
    listed = months.select("userId", F.explode(listed_post_ids()).alias("postId"))
    post = record(rows.UthPostText, postId=F.col("postId"), text=F.col("text"))
    posts = texts.join(listed, ["userId", "postId"], "inner").groupBy("userId").agg(sorted_list(post).alias("posts"))
    users = users_among(texts).groupBy("userId").agg(F.min("text").alias("user"))
    joined = months.join(users, "userId", "left").join(posts, "userId", "left")
    both = record(rows.UthIdTexts, user=F.col("user"), posts=F.col("posts"))
    return select_as(joined, rows.UthUserMonthAggregateRow, idTexts=both)
