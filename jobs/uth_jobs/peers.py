"""How often similar accounts have each label. All sums are of whole numbers, so partitioning changes nothing."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, ALL, FOLLOWER_CLASSES, PERCENTILES, POST, POST_VOLUMES, SMALLEST_COHORT
from uth_idl.days import Month
from uth_idl.structs import rows
from uth_jobs.schemas import select_as
from uth_jobs.times import quotient
from uth_reporting.catalog import Catalog, Labels

_WHOLE = 10_000
_FINE = 10**12
"""The mean adds rates in these parts of one, rounded up, so that cutting it cannot fall just short of a figure."""
_COHORT = ("followers", "posts")


def _population(months: DataFrame, users: DataFrame) -> DataFrame:
    """Everyone who posted in the month and is still there, with `total` posts and a list of `cohorts`."""
    total = F.aggregate("eligiblePostAgg.count", F.lit(0).cast("long"), lambda so_far, count: so_far + count)
    is_gone = F.coalesce(F.greatest("suspended", "deactivated", "erased"), F.lit(False))
    present = months.withColumn("total", total).where(F.col("total") > 0).join(users, "userId", "left").where(~is_gone)
    own = F.coalesce(*(F.when(F.col("followers") >= least, name) for name, least in FOLLOWER_CLASSES.items()))
    volume = F.coalesce(*(F.when(F.col("total") > exceeded, exceeded) for exceeded in POST_VOLUMES.values()))
    return present.withColumns({"class": own, "volume": volume})


def _in_every_cohort(frame: DataFrame) -> DataFrame:
    volumes = F.array(*(F.when(F.col("volume") >= exceeded, name) for name, exceeded in POST_VOLUMES.items()))
    by_class = frame.withColumn("followers", F.explode(F.array_compact(F.array("class", F.lit(ALL)))))
    return by_class.withColumn("posts", F.explode(F.array_compact(volumes)))


def _name(labels: Labels, takedowns: Labels) -> Column:
    def look_up(names: Mapping[str, str]) -> Column:
        table = F.create_map(*(F.lit(text) for pair in names.items() for text in pair)).cast("map<string,string>")
        return F.try_element_at(table, F.lower(F.translate("label", "_", "")))

    return F.when(F.isnull("countryCodes"), look_up(labels.names)).otherwise(look_up(takedowns.names))


def _rates(people: DataFrame, catalog: Catalog) -> DataFrame:
    """`part` of `whole` for each (user, kind, name), by the rule of the by-label layout."""
    person = ("userId", "class", "volume", "whole")
    stored = people.select(*person[:3], F.col("total").alias("whole"), F.inline("postLabelAgg"))
    days = stored.select(*person, "label", _name(catalog.posts, catalog.takedowns).alias("name"), F.inline("days"))
    spellings = days.groupBy(*person, "name", "label", "dayOfMonth").agg(F.sum("carried").alias("part"))
    merged = spellings.groupBy(*person, "name", "dayOfMonth").agg(F.max("part").alias("part"))
    posts = merged.groupBy(*person, "name", F.lit(POST).alias("kind")).agg(F.sum("part").alias("part"))
    covered = F.col("daysIncluded.completeThroughDay") - F.col("daysIncluded.firstCoveredDay") + 1
    stored = people.select(*person[:3], covered.alias("whole"), F.inline("accountLabelAgg"))
    days = stored.select(*person, _name(catalog.accounts, catalog.takedowns).alias("name"), F.explode("activeDays"))
    accounts = days.groupBy(*person, "name", F.lit(ACCOUNT).alias("kind")).agg(F.count_distinct("col").alias("part"))
    return posts.unionByName(accounts).where(F.isnotnull("name"))


def _percentile(percent: int) -> Column:
    """By nearest rank, among all of the cohort: those without the label come first, with a rate of zero."""
    has_reached = (F.col("accounts") - F.col("above")) * 100 >= F.col("accounts") * percent
    zeros_reach = (F.col("accounts") - F.sum("n")) * 100 >= F.col("accounts") * percent
    return F.when(zeros_reach, 0).otherwise(F.min(F.when(has_reached, F.col("rate")))).alias(f"p{percent}")


def peer_rates(months: DataFrame, users: DataFrame, catalog: Catalog, month: Month) -> DataFrame:
    people = _population(months, users)
    sizes = _in_every_cohort(people.groupBy("class", "volume").count()).groupBy(*_COHORT)
    shown = sizes.agg(F.sum("count").alias("accounts")).where(F.col("accounts") >= SMALLEST_COHORT)
    part, whole = F.col("part").cast("decimal(20,0)"), F.col("whole")
    rates = _rates(people, catalog).groupBy(
        "class", "volume", "kind", "name", quotient(part * _WHOLE, whole).alias("rate")
    )
    fine = quotient(part * _FINE + whole - 1, whole).cast("decimal(28,0)")
    cells = _in_every_cohort(rates.agg(F.count("*").alias("n"), F.sum(fine).alias("fine")))
    key = (*_COHORT, "kind", "name")
    histogram = cells.groupBy(*key, "rate").agg(F.sum("n").alias("n"), F.sum("fine").alias("fine"))
    above = F.sum("n").over(Window.partitionBy(*key).orderBy(F.desc("rate"))) - F.col("n")
    ranked = histogram.withColumn("above", above).join(shown, list(_COHORT), "inner")
    mean = quotient(F.sum("fine"), F.col("accounts") * (_FINE // _WHOLE))
    found = ranked.groupBy(*key, "accounts").agg(mean.alias("mean"), *map(_percentile, PERCENTILES))
    return select_as(found, rows.UthPeerRates, monthBucket=month.bucket, label=F.col("name"))
