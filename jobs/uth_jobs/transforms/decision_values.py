"""The serving values of decisions: what is in force, the history, and the states of a month's posts."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, Days, Month
from uth_idl.decisions import IN_FORCE_YYYYMMDD, KINDS_APART, Ending, Listing
from uth_idl.sections import MAX_POST_IDS
from uth_idl.settings import PostSettings
from uth_idl.sources import MANUAL
from uth_idl.structs import rows
from uth_jobs.columns.hashes import exact_hash_of, hash_of
from uth_jobs.columns.lists import greatest_few, sorted_list
from uth_jobs.columns.schemas import column_or_null, record, schema_of, select_values
from uth_jobs.columns.times import ms_within
from uth_jobs.transforms.decisions import LABEL_ON_SUBJECT

_SERVED = schema_of(rows.UthServedDecision).names
_CHANGE_KEYS = ("startKey", "endKey", "closingKey", "newEndKey")


def with_urls(decisions: DataFrame, links: DataFrame | None) -> DataFrame:
    """A decision that has no `url` of its own takes that of `post_links`. From there it gets `isDeleted` too."""
    if links is None:
        return decisions.withColumn("isDeleted", F.lit(None).cast("boolean"))
    is_deleted = F.when(column_or_null(links, "isDeleted", "boolean"), True).alias("isDeleted")
    linked = links.select("userId", F.col("tweetId").alias("postId"), F.col("url").alias("linked"), is_deleted)
    joined = decisions.join(linked, ["userId", "postId"], "left")
    return joined.withColumn("url", F.coalesce("url", "linked")).drop("linked")


def _served() -> Column:
    return F.struct(*_SERVED)


def _by_user(frame: DataFrame) -> DataFrame:
    """Before lists are collected. Else each partition would first collect its own, which makes nothing smaller."""
    return frame.repartition("userId")


def _values(listed: DataFrame, *more_keys: Column) -> DataFrame:
    """From `userId`, `listing`, `label`, `isTakedown` and `decision` to `userId` and `UthUserDecisions`."""
    newest = greatest_few(F.col("decision"), MAX_POST_IDS)
    lists = (
        _by_user(listed)
        .groupBy("userId", "listing", "label", "isTakedown", F.col("decision.scope"), *more_keys)
        .agg(
            F.count("*").alias("count"),
            newest.alias("decisions"),
            sorted_list("decision.expiresMs").alias("expiriesMs"),
        )
    )
    label = F.struct(*schema_of(rows.UthLabelDecisions).names)
    users = lists.groupBy("userId").agg(F.collect_list(label).alias("labels"))
    return select_values(users, rows.UthUserDecisions)


def standing_values(decisions: DataFrame) -> DataFrame:
    listing = F.when(F.isnull("postId"), Listing.ACCOUNT.value).otherwise(Listing.POSTS.value).alias("listing")
    in_force = decisions.where(F.col("endedYyyymmdd") == IN_FORCE_YYYYMMDD)
    apart = F.when(F.col("postKind").isin(*KINDS_APART), F.col("postKind")).alias("apart")
    listed = in_force.select("userId", listing, "label", "isTakedown", _served().alias("decision"), apart, "isDeleted")
    return _values(listed, F.col("apart"), F.col("isDeleted"))  # a label does the same to all that one list has


def _new_end() -> Column:
    """The last step by which a person gave a decision another end than its first, if there is one."""
    first = F.element_at("steps", 1)["expiresMs"]
    by_people = F.filter("steps", lambda step: step["isApply"] & (step["source"] == MANUAL))
    last = F.try_element_at(by_people, F.lit(-1))
    return F.when(~last["expiresMs"].eqNullSafe(first), last)


def _with_change_keys(decisions: DataFrame) -> DataFrame:
    """Adds `newEndMs` and `_CHANGE_KEYS`. Stores keep those, to tell news from what was known: never change them."""
    decision, is_noted = exact_hash_of((*LABEL_ON_SUBJECT, "startedMs")), F.col("endedAs") == Ending.NOTED.value
    start, new_end = F.col("startKey"), F.col("newEnd")
    first = {
        "startKey": hash_of(decision, is_noted.eqNullSafe(True)),
        "newEnd": F.when(F.size("steps") > 1, _new_end()),
    }
    return decisions.withColumns(first).withColumns(
        {
            "endKey": F.when(~is_noted, hash_of(start, "endedMs")),
            "closingKey": F.when(F.isnotnull("closedMs"), hash_of(start, "openedMs", "isGranted")),
            "newEndKey": F.when(new_end["timeMs"].isNotNull(), hash_of(start, F.lit("until"), new_end["expiresMs"])),
            "newEndMs": new_end["timeMs"],
        }
    )


def history_values(decisions: DataFrame) -> DataFrame:
    """From decisions `with_newest_appeals` to `userId` and the fields of `UthUserHistory`."""
    own = {name: F.col(name) for name in ("label", "isTakedown", "endedBy", "isConfirmed", "newEndMs", *_CHANGE_KEYS)}
    appeal = {"appealOpenedMs": "openedMs", "appealClosedMs": "closedMs", "isAppealGranted": "isGranted"}
    entry = record(
        rows.UthHistoryEntry, decision=_served(), **own, **{name: F.col(one) for name, one in appeal.items()}
    )
    by_user = _by_user(_with_change_keys(decisions)).groupBy("userId")
    return by_user.agg(F.collect_list(entry).alias("entries"), F.min("userIdText").alias("userIdText"))


def change_key_values(decisions: DataFrame) -> DataFrame:
    """From the same to `userId` and the fields of `UthUserChanges`."""
    keys = _with_change_keys(decisions).select("userId", F.explode(F.array(*_CHANGE_KEYS)).alias("key")).dropna()
    return _by_user(keys).groupBy("userId").agg(sorted_list("key").alias("keys"))


def days_of_listed_posts(month: Month, settings: PostSettings) -> Days:
    """When the posts were written that a month's report can list."""
    return Days(month.first, month.last).reaching_back(settings.late_days)


def post_state_values(decisions: DataFrame, month: Month, settings: PostSettings) -> DataFrame:
    """The latest decision on each post that was written in the month, or got its label late in it."""
    days, created, first = Days(month.first, month.last), F.col("decision.postCreatedMs"), F.col("firstMs")
    latest = (
        decisions.where(ms_within(F.col("postCreatedMs"), days_of_listed_posts(month, settings)))
        .where(~F.col("endedAs").eqNullSafe(Ending.NOTED.value))
        .groupBy("userId", "postId", "label", "isTakedown", "scope")
        .agg(F.max_by(_served(), "startedMs").alias("decision"), F.min("startedMs").alias("firstMs"))
    )
    is_late = ms_within(first, days) & (first >= created + settings.observation_days * DAY_MS)
    listings = F.array(F.when(ms_within(created, days), Listing.POSTS.value), F.when(is_late, Listing.LATE_POSTS.value))
    listed = latest.select("userId", F.explode(listings).alias("listing"), "label", "isTakedown", "decision")
    return _values(listed.where(F.isnotnull("listing")), F.col("decision.source"))  # a report lists 500 for each source
