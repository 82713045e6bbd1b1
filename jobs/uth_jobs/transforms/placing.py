"""Gives each action on a post its author: from `posts`, from what was recorded of the post, or from the events."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS
from uth_idl.decisions import Action, LeftOut
from uth_idl.settings import PostSettings
from uth_idl.structs import rows
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.schemas import schema_of, select_with_nulls
from uth_jobs.transforms.appeals import is_appeal
from uth_jobs.transforms.daily_actions import SHAPE, day_of_ms
from uth_jobs.transforms.post_labels import POST_COLUMNS, is_before_post
from uth_jobs.transforms.posts import rows_disagree

_OF_THE_POST = ("userId", "userIdText", "postId", "postIdText", "postCreatedMs")


def with_other_authors(events: DataFrame, posts: DataFrame) -> DataFrame:
    """`tweetId` and `postAuthorId` of the events that name another author than `posts`, which has `userId`."""
    named = events.select("tweetId", "postAuthorId").join(posts.select("tweetId", "userId"), "tweetId", "inner")
    return named.where(F.col("postAuthorId") != F.col("userId")).drop("userId")


def facts_of(versions: DataFrame) -> DataFrame:
    """All that an action needs of its post."""
    return versions.select("tweetId", *POST_COLUMNS, "postIdText", "authorText")


def with_found_posts(actions: DataFrame, versions: DataFrame, settings: PostSettings) -> DataFrame:
    """An action belongs to the day on which its version was written, if that is later than its own."""
    facts = [F.min(name).alias(name) for name in (*POST_COLUMNS, "postIdText", "authorText")]
    grouped = versions.groupBy("tweetId").agg(*facts, rows_disagree().alias("isDisputed")).where(~F.col("isDisputed"))
    posts = grouped.withColumnsRenamed({"tweetId": "foundId", "userId": "author", "postIdText": "text"})
    created, is_to_place = F.col("createdMs"), F.isnotnull("foundId") & F.isnull("leftOut")
    is_its_post, time = F.col("tweetId") == F.col("foundId"), F.coalesce("timeMs", created)
    if settings.search_days:
        is_its_post &= time < created + settings.search_days * DAY_MS
    why = F.when(F.col("userId") != F.col("author"), LeftOut.OTHER_AUTHOR.value)
    values = {
        "leftOut": F.coalesce("leftOut", why.when(is_before_post(settings) & ~is_appeal(), LeftOut.BEFORE_POST.value)),
        "timeMs": time,
        "dayYyyymmdd": F.when(is_to_place, day_of_ms(F.greatest(time, created, "ownMs"))).otherwise(
            F.col("dayYyyymmdd")
        ),
        "userId": F.coalesce("userId", "author"),
        "userIdText": F.coalesce("userIdText", "authorText"),
        "postId": F.coalesce("logicalId", F.when(F.isnotnull("userId"), F.col("tweetId"))),
        "postIdText": F.coalesce("text", "postIdText"),
        "postCreatedMs": created,
    }
    return actions.join(posts, is_its_post, "left").withColumns(values).select(*SHAPE.names)


def lacks_its_post() -> Column:
    return F.isnotnull("tweetId") & F.isnull("postCreatedMs") & F.isnull("leftOut")


def records_of_actions(actions: DataFrame) -> DataFrame:
    """What stored or placed actions say of their posts since their day, under the `key` of each id."""
    keys = F.array(version_key(F.col("postId")), F.col("versionKey"))
    placed = actions.where(F.isnotnull("postId") & F.isnotnull("userId"))
    return placed.select(F.explode(keys).alias("key"), "dayYyyymmdd", *_OF_THE_POST)


def records_of_decisions(decisions: DataFrame) -> DataFrame:
    """The same from decisions, which outlive their actions."""
    versions = decisions.withColumn("versionKey", F.explode_outer("versionKeys"))
    return records_of_actions(versions.withColumn("dayYyyymmdd", day_of_ms(F.col("startedMs"))))


def _with_earliest_records(actions: DataFrame, records: DataFrame) -> DataFrame:
    """Adds `record`, the earliest of its post, to each action that lacks its post."""
    keyed = actions.withColumn("key", F.when(lacks_its_post(), version_key(F.col("tweetId"))))
    earliest = F.min(F.struct("dayYyyymmdd", *_OF_THE_POST)).alias("record")
    posts = records.join(keyed.select("key").dropna(), "key", "left_semi").groupBy("key").agg(earliest)
    return keyed.join(posts, "key", "left")


def _as_recorded(is_known: Column) -> dict[str, Column]:
    return {name: F.when(is_known, F.col("record")[name]).otherwise(F.col(name)) for name in _OF_THE_POST}


def with_lost_posts(actions: DataFrame, records: DataFrame, is_keeping: Column) -> DataFrame:
    """An action that lacks its post takes it as an earlier day recorded it.

    One whose day `is_keeping` what the input has lost takes any record, and is then marked by `isKept`.
    """
    recorded_on = F.col("record.dayYyyymmdd")
    is_earlier = recorded_on < F.col("dayYyyymmdd")
    is_kept = recorded_on.isNotNull() & ~is_earlier & is_keeping
    values = _as_recorded(is_earlier | is_kept) | {"isKept": is_kept & F.isnull("userId")}
    return _with_earliest_records(actions, records).withColumns(values).select(*actions.columns)


def with_named_authors(actions: DataFrame, records: DataFrame) -> DataFrame:
    """An action that lacks its post takes the author who was named first. One that names another is left out."""
    # What only an event says is known from its day on, so that one day's run gives what a range would.
    is_known = F.col("record.dayYyyymmdd") <= F.col("dayYyyymmdd")
    found = _with_earliest_records(actions, records).withColumns(_as_recorded(is_known) | {"named": F.col("userId")})
    why = F.coalesce("leftOut", F.when(F.col("named") != F.col("userId"), LeftOut.OTHER_AUTHOR.value))
    return found.withColumns({"leftOut": why, "userId": F.coalesce("named", "userId")}).select(*actions.columns)


def without_erased_posts(actions: DataFrame, erased: DataFrame) -> DataFrame:
    keyed = actions.withColumn("postKey", F.when(lacks_its_post(), version_key(F.col("tweetId"))))
    return keyed.join(erased, "postKey", "left_anti").select(*actions.columns)


def with_unplaced_marked(actions: DataFrame) -> DataFrame:
    """An unplaced action keeps nothing that an erasure would have to find: of its post, only a hash of the id."""
    is_unplaced = F.isnotnull("tweetId") & (F.isnull("userId") | F.isnull("timeMs"))
    values = {name: F.when(~is_unplaced, F.col(name)) for name in ("userIdText", "postIdText", "reason", "url")} | {
        "leftOut": F.coalesce("leftOut", F.when(is_unplaced, LeftOut.UNPLACED.value)),
        "versionKey": F.when(~F.col("tweetId").eqNullSafe(F.col("postId")), version_key(F.col("tweetId"))),
        "mayStart": (F.col("action") == Action.APPLY.value) & ~is_unplaced,
    }
    return actions.withColumns(values)


def as_stored(actions: DataFrame) -> DataFrame:
    """The rows of `daily_actions`."""
    is_stored = F.isnull("leftOut") | ((F.col("leftOut") == LeftOut.UNPLACED.value) & F.isnotnull("timeMs"))
    return select_with_nulls(actions.where(is_stored), schema_of(rows.UthDailyAction))
