"""Column expressions and transforms that the jobs no longer use."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.structs import rows
from uth_jobs.columns.actions import Outcome, has_outcome
from uth_jobs.columns.faults import FAULT, IS_BAD, with_more_faults
from uth_jobs.columns.hashes import hash_of
from uth_jobs.columns.schemas import schema_of
from uth_jobs.columns.times import day_of, ms_within
from uth_jobs.transforms.lost_rows import subject_key

_ACTION_COLUMNS = ("action", "timeMs", "label", "source", "expiresMs")


def with_faults(frame: DataFrame, checks: Sequence[tuple[Column, str, str]]) -> DataFrame:
    return with_more_faults(frame if IS_BAD in frame.columns else frame.withColumn(IS_BAD, F.isnotnull(FAULT)), checks)


def standing_key(expired: Column, before_post: Column | None = None) -> Column:
    is_early = F.lit(False) if before_post is None else before_post
    outcome = F.when(~F.col("isApply"), Outcome.REMOVED.value).when(is_early, Outcome.EXPIRED_BEFORE_POST.value)
    return F.col("timeMs") * len(Outcome) + outcome.when(expired, Outcome.EXPIRED.value).otherwise(
        Outcome.IN_FORCE.value
    )


def stands_as(key: Column, *standings: Outcome) -> Column:
    return has_outcome(key, *standings)


def missing_from(actions: DataFrame, stored: DataFrame) -> DataFrame:
    """Those that are not stored, or only without the post that they have now."""
    identity, is_placed = hash_of(subject_key(), *_ACTION_COLUMNS), F.isnotnull("userId")
    held = stored.select(identity.alias("identity"), is_placed.alias("wasPlaced"))
    keyed = actions.withColumn("ownIdentity", identity)
    is_held = (F.col("ownIdentity") == F.col("identity")) & (F.col("wasPlaced") | ~is_placed)
    return keyed.join(held, is_held, "left_anti").drop("ownIdentity")


def comparable(actions: DataFrame) -> DataFrame:
    """The rows that a range and its single days agree on, and that depend on the input of earlier days."""
    return actions.where(F.col("mayStart") & F.isnotnull("postId"))


def digests_by_day(decisions: DataFrame, days: Days) -> DataFrame:
    """For each `day` on which posts were written, a `digest` of the decisions on them."""
    on_posts = decisions.where(ms_within(F.col("postCreatedMs"), days))
    served = (name for name in schema_of(rows.UthServedDecision).names if name != "isDeleted")
    digest = F.bit_xor(hash_of("label", *served))
    return on_posts.groupBy(day_of(F.col("postCreatedMs")).alias("day")).agg(digest.alias("digest"))


def day_digests(rows: DataFrame, day_column: str) -> DataFrame:
    """For each `yyyymmdd` of a daily table, a `digest` that no order of its rows changes."""
    # As text, since a hash passes over a null, and so could not tell which column it was in.
    whole_row = F.concat_ws("|", *(F.coalesce(F.col(name).cast("string"), F.lit("")) for name in sorted(rows.columns)))
    hashed = rows.select(F.col(day_column).alias("yyyymmdd"), hash_of(whole_row).alias("hash"))
    return hashed.groupBy("yyyymmdd").agg(F.bit_xor("hash").alias("digest"))
