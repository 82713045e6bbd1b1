"""Posts: which are eligible, which logical post each row is a version of, and how many each user wrote."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, end_ms, start_ms
from uth_idl.structs import fields, inputs, rows
from uth_jobs.columns.buckets import AUTHOR_AND_DAY, by_author_and_day
from uth_jobs.columns.faults import GIVEN_FIRST_ID
from uth_jobs.columns.hashes import hash_of
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.schemas import column_or_null, select_as
from uth_jobs.columns.times import day_of, first_snowflake, ms_within, snowflake_ms, yyyymmdd

EDIT_DAYS = 30
"""How far back an edit that has `createdAtMsec` looks for the earlier versions of its post."""


def _logical_id() -> Column:
    return F.coalesce("initialTweetId", "tweetId")


def logical_id_text(posts: DataFrame) -> Column:
    """Null unless ids are text."""
    return F.coalesce(*(column_or_null(posts, text_of(name)) for name in ("initialTweetId", "tweetId")))


def own_ms() -> Column:
    """When this version was written."""
    return F.coalesce("createdAtMsec", snowflake_ms(F.col("tweetId")))


def _is_edit() -> Column:
    return F.isnotnull("initialTweetId") & (F.col("initialTweetId") != F.col("tweetId"))


def is_dated_edit() -> Column:
    return F.isnotnull("createdAtMsec") & _is_edit()


def _first_version_times(posts: DataFrame, history: DataFrame) -> DataFrame:
    edits = posts.where(is_dated_edit()).select(_logical_id().alias("logicalId"), "createdAtMsec").distinct()
    earlier = history.select(_logical_id().alias("logicalId"), F.col("createdAtMsec").alias("earlierMs"))
    in_reach = (F.col("createdAtMsec") - F.col("earlierMs")).between(0, EDIT_DAYS * DAY_MS)
    chains = edits.join(earlier, "logicalId", "inner").where(in_reach)
    return chains.groupBy("logicalId", "createdAtMsec").agg(F.min("earlierMs").alias("firstMs"))


def versions(posts: DataFrame, history: DataFrame | None = None) -> DataFrame:
    """Each row of `posts` with `logicalId`, `createdMs`, its own time `ownMs`, and `isEligible`.

    An edit's `createdAtMsec` is the time of the edit. `history` holds the rows in which to find when its post was
    first written, and may be left out if no edit has that field.
    """
    frame = posts.withColumn("logicalId", _logical_id())
    created = F.coalesce("createdAtMsec", snowflake_ms(F.col("logicalId")))
    if history is not None:
        frame = frame.join(_first_version_times(posts, history), ["logicalId", "createdAtMsec"], "left")
        created = F.coalesce("firstMs", created)
    given, is_repost = posts.columns, F.isnotnull("shareSourceTweetId")
    if "isRepost" in given:
        is_repost |= F.col("isRepost").eqNullSafe(True)
    return frame.select(
        *(field.name for field in fields(inputs.Post) if field.name in given),
        F.col(GIVEN_FIRST_ID if GIVEN_FIRST_ID in given else "initialTweetId").alias(GIVEN_FIRST_ID),
        "logicalId",
        logical_id_text(posts).alias("postIdText"),
        column_or_null(posts, text_of("userId")).alias("authorText"),
        created.alias("createdMs"),
        own_ms().alias("ownMs"),
        (~is_repost & ~F.col("nullcast").eqNullSafe(True)).alias("isEligible"),
    )


def _has_id_from(start: int) -> Column:
    """It names plain columns, so Parquet can skip the row groups of older posts."""
    first_id = first_snowflake(start)
    return (F.col("tweetId") >= first_id) | (F.col(GIVEN_FIRST_ID) >= first_id)


def may_be_created_in(days: Days) -> Column:
    """True of all that are `created_in` them. Where the input has no times, `isnotnull` leaves the test of the ids."""
    start = start_ms(days.first)
    return _has_id_from(start) | (F.isnotnull("createdAtMsec") & (F.col("createdAtMsec") >= start))


def is_recent(days: Days, seen: Days) -> Column:
    """For a row of the input: whether it may be a post or an edit of `days`, or may dispute one."""
    is_dated_in_window = F.isnotnull("createdAtMsec") & ms_within(F.col("createdAtMsec"), seen)
    return (_has_id_from(start_ms(days.first)) & (own_ms() < end_ms(days.last))) | is_dated_in_window


def created_in(post_versions: DataFrame, days: Days) -> DataFrame:
    """The versions that the last of `days` sees, of the posts created in those days, with that `day`."""
    start, end, created = start_ms(days.first), end_ms(days.last), F.col("createdMs")
    seen = post_versions.where(may_be_created_in(days) & (created >= start) & (F.greatest(created, "ownMs") < end))
    return seen.withColumn("day", day_of(created))


def created_before(post_versions: DataFrame, end: int) -> DataFrame:
    first_id, dated = first_snowflake(end), F.isnotnull("createdAtMsec")
    may_be = (F.col("tweetId") < first_id) | (F.col(GIVEN_FIRST_ID) < first_id) | dated  # as above
    return post_versions.where(may_be & (F.col("createdMs") < end))


def written_in(post_versions: DataFrame, days: Days) -> DataFrame:
    may_be = (F.col("tweetId") >= first_snowflake(start_ms(days.first))) | F.isnotnull("createdAtMsec")  # as above
    return post_versions.where(may_be & ms_within(F.col("ownMs"), days))


def edits_made_in(post_versions: DataFrame, days: Days) -> DataFrame:
    return written_in(post_versions, days).where(_is_edit())


def rows_disagree() -> Column:
    """For the rows of one `tweetId`: whether they would count as more than one post."""
    facts = hash_of("userId", "logicalId", "ownMs")
    return F.min(facts) != F.max(facts)


def disputed_ids(post_versions: DataFrame, days: Days, seen: Days) -> DataFrame:
    """Each `tweetId` of `days` whose rows disagree. Only with `createdAtMsec` can one id be on another day too."""
    suspects = created_in(post_versions, seen).where(_has_id_from(start_ms(days.first)) | F.isnotnull("createdAtMsec"))
    eligible = suspects.where("isEligible").repartition("tweetId")  # ids seldom repeat, so grouping first saves nothing
    ids = eligible.groupBy("tweetId").agg(rows_disagree().alias("isDisputed"))
    return ids.where("isDisputed").select("tweetId")


def counts_on_its_day() -> Column:
    """Whether a version is eligible, and the day on which its post was created sees it."""
    return F.col("isEligible") & (day_of(F.col("ownMs")) <= F.col("day"))


def daily_eligible_posts(post_versions: DataFrame, days: Days, buckets: int = 1) -> DataFrame:
    new = created_in(post_versions, days).where(counts_on_its_day()).select("userId", "day", "logicalId")
    counts = by_author_and_day(new, buckets).distinct().groupBy(*AUTHOR_AND_DAY).count()
    return select_as(counts, rows.UthDailyEligiblePost, authoredYyyymmdd=yyyymmdd(F.col("day"), days))
