"""Actions, which are events and snapshot rows in one shape, and how a group of them is decided.

Each decision is the greatest of a key that packs an action's time above a two-bit rank. So no order, partitioning
or duplicate can change it, and Spark can use its hash aggregate, which the greatest of a struct rules out.
"""

from enum import IntEnum

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns import sources
from uth_jobs.columns.faults import FAULT
from uth_jobs.columns.schemas import column_or_null

UNDATED = -(2**60)
"""The time of a snapshot row that has none: before everything else."""

_RANKS = 4

NEVER = 2**63 - 1
"""The expiry of an apply that has none."""
_REMOVE = -(2**63)


class Outcome(IntEnum):
    """Where an action leaves a label, in the order of `precedence`."""

    REMOVED = 0
    EXPIRED_BEFORE_POST = 1
    EXPIRED = 2
    IN_FORCE = 3


def as_actions(events: DataFrame, snapshot: DataFrame, subject: str, label: str, snapshot_time: Column) -> DataFrame:
    """Columns: the subject's id, `label`, `timeMs`, `expiresMs`, `isEvent` and `isApply`.

    Events also have `source`, `unmapped`, `scope`, and whether their action `isUnderstood`.
    """
    shared = [F.col(subject), F.col(label).alias("label"), F.col("expiresAtMsec").alias("expiresMs"), F.col(FAULT)]
    from_events = events.select(
        *shared,
        F.col("timestampMs").alias("timeMs"),
        F.lit(True).alias("isEvent"),
        *("isApply", "source", "unmapped"),
        column_or_null(events, "action").isNotNull().alias("isUnderstood"),
        column_or_null(events, "labelScope").alias("scope"),
    )
    taken_at = ["snapshotAtMsec"] if "snapshotAtMsec" in snapshot.columns else []
    from_snapshot = snapshot.select(
        *shared,
        snapshot_time.alias("timeMs"),
        F.lit(False).alias("isEvent"),
        F.lit(True).alias("isApply"),
        F.lit(False).alias("unmapped"),
        *taken_at,
    )
    return from_events.unionByName(from_snapshot, allowMissingColumns=True)


def _key(rank: Column) -> Column:
    return F.col("timeMs") * _RANKS + rank


def _rank(key: Column) -> Column:
    return key.bitwiseAND(_RANKS - 1)


def precedence() -> Column:
    """Of the actions at one millisecond, the greatest wins: an apply beats a remove, and then the later expiry.

    For an apply it is the expiry itself.
    """
    return F.when(F.col("isApply"), F.coalesce("expiresMs", F.lit(NEVER))).otherwise(_REMOVE)


def is_apply(winner: Column) -> Column:
    """Of the greatest `precedence`."""
    return winner != _REMOVE


def outcome_key(judged_at: Column, created: Column | None = None) -> Column:
    """The greatest of these belongs to the last action. A label has expired if it did so before `judged_at`."""
    outcome = F.when(~is_apply(precedence()), Outcome.REMOVED.value)
    if created is not None:
        outcome = outcome.when(precedence() < created, Outcome.EXPIRED_BEFORE_POST.value)
    return _key(outcome.when(precedence() < judged_at, Outcome.EXPIRED.value).otherwise(Outcome.IN_FORCE.value))


def has_outcome(key: Column, *outcomes: Outcome) -> Column:
    return _rank(key).isin(*(outcome.value for outcome in outcomes))


def source_key() -> Column:
    """The greatest of these belongs to the latest apply event. Snapshot rows and removes have none."""
    return F.when(F.col("isEvent") & F.col("isApply"), _key(sources.rank(F.col("source"))))


def source_rank(key: Column) -> Column:
    return F.coalesce(_rank(key), F.lit(0))
