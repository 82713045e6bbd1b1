"""The rows that become serving values: a built month, with its peer rates and its links."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.caveats import Caveat
from uth_idl.structs import COVERAGE_USER_ID, rows
from uth_jobs.columns.lists import listed_post_ids, sorted_list
from uth_jobs.columns.schemas import record, select_values


def with_post_urls(months: DataFrame, links: DataFrame) -> DataFrame:
    ids = months.select("userId", F.explode(listed_post_ids()).alias("tweetId"))
    listed = links.join(ids, ["userId", "tweetId"], "inner")
    urls = sorted_list(record(rows.UthPostUrl, postId=F.col("tweetId"), url=F.col("url")))
    return months.join(listed.groupBy("userId").agg(urls.alias("postUrls")), "userId", "left")


def with_peers(months: DataFrame, rates: DataFrame) -> DataFrame:
    """The rates go into the coverage row, which every reader has at hand."""
    is_coverage = F.col("userId") == COVERAGE_USER_ID
    listed = rates.select(sorted_list(F.struct(*rates.columns)).alias("peers"))
    return months.where(~is_coverage).unionByName(months.where(is_coverage).crossJoin(listed), allowMissingColumns=True)


def serving_values(
    months: DataFrame, rates: DataFrame | None, links: DataFrame | None, caveats: Sequence[Caveat] = ()
) -> DataFrame:
    """`userId` and the fields of `UthUserMonthAggregate`."""
    if caveats:
        listed = F.array(*(F.lit(caveat.value) for caveat in caveats))
        months = months.withColumn("caveats", F.when(F.col("userId") == COVERAGE_USER_ID, listed))
    if rates is not None:
        months = with_peers(months, rates)
    if links is not None:
        months = with_post_urls(months, links)
    return select_values(months, rows.UthUserMonthAggregate)
