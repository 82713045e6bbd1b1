"""How often similar accounts have each label. All sums are of whole numbers, so partitioning changes nothing."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, ALL, FOLLOWER_CLASSES, PERCENTILES, POST, POST_VOLUMES, SMALLEST_COHORT
from uth_idl.days import Month
from uth_idl.labels import MERGES
from uth_idl.structs import rows
from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.lists import field_of_each, post_count
from uth_jobs.columns.schemas import select_as
from uth_jobs.columns.times import quotient
from uth_reporting.catalog import Catalog, Labels

_WHOLE = 10_000
_FINE = 10**12
"""The mean adds rates in these parts of one, rounded up, so that cutting it cannot fall just short of a figure."""
_COHORT = ("followers", "posts")
_PERSON = ("userId", "class", "volume")


def _population(months: DataFrame, users: DataFrame) -> DataFrame:
    """Everyone who posted in the month and is still there, with `total` posts and a list of `cohorts`."""
    is_gone = F.coalesce(F.greatest("suspended", "deactivated", "erased"), F.lit(False))
    present = (
        months.withColumn("total", post_count()).where(F.col("total") > 0).join(users, "userId", "left").where(~is_gone)
    )
    own = first_that_holds((F.col("followers") >= least, name) for name, least in FOLLOWER_CLASSES.items())
    volume = first_that_holds((F.col("total") > exceeded, exceeded) for exceeded in POST_VOLUMES.values())
    return present.withColumns({"class": own, "volume": volume})


def _in_every_cohort(frame: DataFrame) -> DataFrame:
    volumes = F.array(*(F.when(F.col("volume") >= exceeded, name) for name, exceeded in POST_VOLUMES.items()))
    by_class = frame.withColumn("followers", F.explode(F.array_compact(F.array("class", F.lit(ALL)))))
    return by_class.withColumn("posts", F.explode(F.array_compact(volumes)))


def _shown_name(months: DataFrame, column: str, labels: Labels, takedowns: Labels) -> Column:
    """The catalog's name for a stored row of that column. The catalog itself matches the few labels that occur."""
    stored = [
        row.label
        for row in months.select(F.explode(field_of_each(column, "label")).alias("label")).distinct().collect()
    ]

    def look_up(known: Labels) -> Column:
        cases = [(F.col("label") == label, name) for label in stored if (name := known.name_of(label))]
        return first_that_holds(cases) if cases else F.lit(None).cast("string")

    return F.when(F.isnull("countryCodes"), look_up(labels)).otherwise(look_up(takedowns)).alias("name")


def _posts_by_name(people: DataFrame, name: Column) -> DataFrame:
    stored = people.select(*_PERSON, F.col("total").alias("whole"), F.inline("postLabelAgg"))
    days = stored.select(*_PERSON, "whole", name, "label", "source", F.inline("days"))
    key = [*_PERSON, "whole", "name", "dayOfMonth", "label", "source"]
    for merged_away, how in MERGES:
        key.remove(merged_away)
        days = days.groupBy(*key).agg(F.call_function(how, F.col("carried")).alias("carried"))
    return days.groupBy(*_PERSON, "whole", "name").agg(F.sum("carried").alias("part"))


def _days_by_name(people: DataFrame, name: Column) -> DataFrame:
    covered = F.col("daysIncluded.completeThroughDay") - F.col("daysIncluded.firstCoveredDay") + 1
    stored = people.select(*_PERSON, covered.cast("long").alias("whole"), F.inline("accountLabelAgg"))
    days = stored.select(*_PERSON, "whole", name, F.explode("activeDays").alias("day"))
    return days.groupBy(*_PERSON, "whole", "name").agg(F.count_distinct("day").alias("part"))


def _rates(months: DataFrame, people: DataFrame, catalog: Catalog) -> DataFrame:
    """`part` of `whole` for each (user, kind, name), as the by-label layout counts them."""
    posts = _posts_by_name(people, _shown_name(months, "postLabelAgg", catalog.posts, catalog.takedowns))
    accounts = _days_by_name(people, _shown_name(months, "accountLabelAgg", catalog.accounts, catalog.takedowns))
    both = posts.withColumn("kind", F.lit(POST)).unionByName(accounts.withColumn("kind", F.lit(ACCOUNT)))
    within_the_whole = F.least("part", "whole")  # imported days may have more labelled posts than posts
    return both.where(F.isnotnull("name")).withColumn("part", within_the_whole)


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
    rates = _rates(months, people, catalog).groupBy(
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
