"""Which decisions an appeal belongs to, and how it ended."""

from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.days import end_ms
from uth_idl.decisions import APPEALS, CLOSINGS, Action, Ending
from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.hashes import exact_hash_of
from uth_jobs.columns.times import quotient
from uth_jobs.transforms.decisions import DECISION_KEY, with_subjects

_GRACE_MS = 60_000
"""A removal this soon after an appeal was resolved still belongs to it."""
_OF_THE_EVENT = {name: f"event_{name}" for name in ("userId", "postId", "label", "scope", "decidedMs")}


def is_appeal() -> Column:
    """An opening or a closing."""
    return F.col("action").isin(*(action.value for action in APPEALS))


def as_events(actions: DataFrame) -> DataFrame:
    """Each appeal action once, with no column that a decision has too."""
    found = actions.where(is_appeal()).select(*_OF_THE_EVENT, "action", "timeMs").distinct()
    return found.withColumnsRenamed(_OF_THE_EVENT)


def is_about_it() -> Column:
    """For a decision and one of `as_events`. A closing that names no decision is about all those of its subject."""
    event, time = {name: F.col(own) for name, own in _OF_THE_EVENT.items()}, F.col("timeMs")
    is_on_subject = (F.col("userId") == event["userId"]) & F.col("postId").eqNullSafe(event["postId"])
    fits = {name: event[name].isNull() | event[name].eqNullSafe(F.col(name)) for name in ("label", "scope")}
    # To the second, as a history gives it.
    is_named = fits["label"] & (quotient(event["decidedMs"], 1000) == quotient(F.col("startedMs"), 1000))
    is_in_force = (F.col("startedMs") <= time) & (F.isnull("endedMs") | (time < F.col("endedMs")))
    is_meant = F.when(event["decidedMs"].isNotNull(), is_named).otherwise(
        (F.col("action") != Action.OPENED.value) | (fits["label"] & is_in_force)
    )
    return is_on_subject & fits["scope"] & is_meant


def appeals(decisions: DataFrame, log: DataFrame, as_of: date) -> DataFrame:
    """A row for each appeal and each of its decisions: the decision's columns, `openedMs`, `closedMs`, `isGranted`."""
    events = as_events(with_subjects(log.where(is_appeal() & (F.col("timeMs") < end_ms(as_of))), log, decisions))
    words, kinds = [word.value for word in reversed(CLOSINGS)], len(CLOSINGS)
    precedence = first_that_holds((F.col("action") == word, place) for place, word in enumerate(words))
    # Its frame also has those of the same time.
    from_now_on = Window.partitionBy(exact_hash_of(DECISION_KEY)).orderBy(F.desc("timeMs"))
    next_closing = F.min(F.col("timeMs") * kinds + precedence).over(from_now_on)
    pairs = decisions.join(events, is_about_it(), "inner").withColumn("next", next_closing)
    opened, closed, ended = F.col("timeMs"), quotient(F.col("next"), kinds), F.col("endedMs")
    closing = F.get(F.array(*map(F.lit, words)), (F.col("next") % kinds).cast("int"))
    was_removed = (F.col("endedAs") == Ending.REMOVED.value) & ended.between(opened, closed + _GRACE_MS)
    is_granted = (closing == Action.GRANTED.value) | ((closing == Action.RESOLVED.value) & was_removed)
    return pairs.where(F.col("action") == Action.OPENED.value).select(
        *decisions.columns,
        opened.alias("openedMs"),
        closed.alias("closedMs"),
        is_granted.eqNullSafe(True).alias("isGranted"),
    )


def with_newest_appeals(decisions: DataFrame, appealed: DataFrame) -> DataFrame:
    """Adds `openedMs`, `closedMs` and `isGranted` of each decision's newest appeal, and the first `grantedMs`."""
    key = exact_hash_of(DECISION_KEY).alias("key")
    newest = appealed.groupBy(key).agg(
        F.max(F.struct("openedMs", "closedMs", "isGranted")).alias("newest"),
        F.min(F.when(F.col("isGranted"), F.col("closedMs"))).alias("grantedMs"),
    )
    return decisions.select("*", key).join(newest.select("key", "newest.*", "grantedMs"), "key", "left").drop("key")
