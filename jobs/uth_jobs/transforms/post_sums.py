"""From labelled posts to the rows of `daily_post_labels`."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.sections import MAX_POST_IDS, Section
from uth_idl.settings import Settings
from uth_idl.structs import rows
from uth_jobs.columns import sources
from uth_jobs.columns.buckets import AUTHOR_AND_DAY
from uth_jobs.columns.lists import field_of_each, greatest_few
from uth_jobs.columns.schemas import select_as
from uth_jobs.columns.times import yyyymmdd


def _newest_posts() -> list[Column]:
    newest = greatest_few(F.struct("createdMs", "logicalId"), MAX_POST_IDS)
    return [
        field_of_each(newest, "logicalId").alias("postIds"),
        field_of_each(newest, "createdMs").alias("postTimesMs"),
    ]


def daily_post_labels(posts: DataFrame, days: Days, settings: Settings, *, is_final: bool = False) -> DataFrame:
    """Sums `labelled_posts`, or rows of its shape."""
    key, unset = [*AUTHOR_AND_DAY, "label", "sourceRank", "asOf"], []
    if "countryCodes" in posts.columns:  # only takedowns have them
        key.append("countryCodes")
    else:
        unset.append("countryCodes")
    values = [F.count("*").alias("carried"), F.count_if("isRemoved").alias("removed")]
    if Section.POST_IDS in settings.report.sections:
        values += _newest_posts()
    else:
        unset += ["postIds", "postTimesMs"]
    age, window = F.col("asOf") - F.col("day"), settings.posts.observation_days
    return select_as(
        posts.groupBy(*key).agg(*values),
        rows.UthDailyPostLabel,
        authoredYyyymmdd=yyyymmdd(F.col("day"), days.reaching_back(window)),
        asOfYyyymmdd=yyyymmdd(F.col("asOf"), days),
        observationAgeDays=age,
        isFinal=is_final or age >= window,
        postObservationDays=window,
        source=sources.of_rank(F.col("sourceRank")),
        **dict.fromkeys(unset),
    )
