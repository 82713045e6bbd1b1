"""The rows that become serving values: a built month, with its peer rates and its links."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Month
from uth_idl.sections import Section
from uth_idl.structs import COVERAGE_USER_ID, rows
from uth_jobs import tables
from uth_jobs.monthly import month_rows
from uth_jobs.months import sorted_list
from uth_jobs.peers import peer_rates
from uth_jobs.schemas import record, schema_of
from uth_jobs.warehouse import Warehouse
from uth_reporting.catalog import load_catalog


def with_post_urls(months: DataFrame, links: DataFrame) -> DataFrame:
    ids = F.array_distinct(F.flatten(F.array_compact("postLabelAgg.postIds")))
    listed = links.join(months.select("userId", F.explode(ids).alias("tweetId")), ["userId", "tweetId"], "inner")
    urls = sorted_list(record(rows.UthPostUrl, postId=F.col("tweetId"), url=F.col("url")))
    return months.join(listed.groupBy("userId").agg(urls.alias("postUrls")), "userId", "left")


def with_peers(months: DataFrame, rates: DataFrame) -> DataFrame:
    """The rates go into the coverage row, which every reader has at hand."""
    is_coverage = F.col("userId") == COVERAGE_USER_ID
    listed = rates.select(sorted_list(F.struct(*rates.columns)).alias("peers"))
    return months.where(~is_coverage).unionByName(months.where(is_coverage).crossJoin(listed), allowMissingColumns=True)


def month_values(warehouse: Warehouse, month: Month) -> DataFrame:
    """`userId` and the fields of `UthUserMonthAggregate`. Writes `peer_rates`, which depends on the present `users`."""
    settings, found = warehouse.settings.report, month_rows(warehouse, month)
    if Section.PEERS in settings.sections:
        rates = peer_rates(found, warehouse.read(tables.USERS), load_catalog(settings.catalog), month)
        warehouse.replace(tables.PEER_RATES, rates, month.bucket, month.bucket)
        found = with_peers(found, warehouse.read(tables.PEER_RATES).where(F.col("monthBucket") == month.bucket))
    if Section.POST_IDS in settings.sections and warehouse.has(tables.POST_LINKS):
        found = with_post_urls(found, warehouse.read(tables.POST_LINKS))
    absent = [field for field in schema_of(rows.UthUserMonthAggregate) if field.name not in found.columns]
    return found.withColumns({field.name: F.lit(None).cast(field.dataType) for field in absent})
