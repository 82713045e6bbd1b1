"""The rules of decisions: from actions to the unbroken stretches in which a label was in force."""

from collections.abc import Callable
from datetime import date
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.days import end_ms, to_yyyymmdd
from uth_idl.decisions import IN_FORCE_YYYYMMDD, Action, Ending
from uth_idl.sources import MANUAL
from uth_idl.structs import rows
from uth_jobs.columns import sources
from uth_jobs.columns.actions import NEVER, is_apply, precedence
from uth_jobs.columns.hashes import exact_hash_of
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.lists import sorted_list
from uth_jobs.columns.schemas import record, select_as, select_or_null
from uth_jobs.columns.times import day_of, yyyymmdd_of_any

LABEL_ON_SUBJECT = ("userId", "postId", "label", "scope", "isTakedown")
"""Each is replayed by itself."""
DECISION_KEY = (*LABEL_ON_SUBJECT, "startedMs", "endedAs")

_BUCKETS = 1_024
_OF_THE_SUBJECT = ("userIdText", "postIdText", "postCreatedMs", "postKind")
_OF_THE_SOURCE = ("reason", "detector")
"""At one millisecond, these come only from the source that wins."""
_OF_THE_START = (*_OF_THE_SOURCE, "url", "ledBy")
_OF_A_STEP = ("timeMs", "isApply", "expiresMs", "source", "mayStart")
_STEP_COLUMNS = (*LABEL_ON_SUBJECT, *_OF_THE_SUBJECT, *_OF_THE_START, *_OF_A_STEP)


def _edits(actions: DataFrame, decisions: DataFrame) -> DataFrame:
    """`userId`, `postId` and `versionKey` of each edit that either knows of."""
    logged = actions.where(F.isnotnull("postId") & F.isnotnull("versionKey")).select("userId", "postId", "versionKey")
    return logged.union(decisions.select("userId", "postId", F.explode("versionKeys").alias("versionKey")))


def with_subjects(actions: DataFrame, log: DataFrame, decisions: DataFrame) -> DataFrame:
    """Those whose post was not found get the one that `log` or `decisions` has for its id, or are left out."""
    unplaced = actions.where(F.isnull("userId") & F.isnotnull("versionKey"))
    posts = decisions.select("userId", "postId").union(actions.where("mayStart").select("userId", "postId"))
    first_versions = posts.withColumn("versionKey", version_key(F.col("postId")))
    wanted = F.broadcast(unplaced.select("versionKey"))
    known = first_versions.union(_edits(log, decisions)).join(wanted, "versionKey", "left_semi").distinct()
    placed = unplaced.drop("userId", "postId").join(known, "versionKey", "inner")
    return actions.where(F.isnotnull("userId")).unionByName(placed)


def _steps_of_actions(actions: DataFrame, *kinds: Action) -> DataFrame:
    on_labels = actions.where(F.col("action").isin(*(kind.value for kind in kinds)))
    return on_labels.withColumn("isApply", F.col("action") != Action.REMOVE.value).select(*_STEP_COLUMNS)


def _steps_of_decisions(decisions: DataFrame, end: int) -> DataFrame:
    steps = decisions.select(*LABEL_ON_SUBJECT, *_OF_THE_SUBJECT, *_OF_THE_START, F.inline("steps"))
    return steps.where(F.col("timeMs") < end).withColumn("mayStart", F.col("isApply")).select(*_STEP_COLUMNS)


def _removes_by_snapshots(steps: DataFrame, actions: DataFrame) -> DataFrame:
    """A snapshot removes every label with no scope. Those that it has are applied at the same time, which wins."""
    is_plain = F.isnull("postId") & F.isnull("scope") & F.isnull("isTakedown")
    labels = steps.where(is_plain).select(*LABEL_ON_SUBJECT, *_OF_THE_SUBJECT).distinct()
    marks = actions.where(F.col("action") == Action.SNAPSHOT.value)
    removes = labels.crossJoin(F.broadcast(marks.select("timeMs", "expiresMs", "source", *_OF_THE_START).distinct()))
    return removes.withColumns({"isApply": F.lit(False), "mayStart": F.lit(False)}).select(*_STEP_COLUMNS)


def _winners(steps: DataFrame) -> DataFrame:
    """One for each millisecond. `untilMs` is when the label ends unless more happens, which for a remove is at once."""
    rank = sources.rank(F.col("source"))
    found = steps.groupBy(*LABEL_ON_SUBJECT, "timeMs").agg(
        F.max(precedence()).alias("winner"),
        F.coalesce(F.max(F.when(F.col("isApply"), rank)), F.max(rank)).alias("rank"),  # among those of its kind
        F.bool_or("mayStart").alias("mayStart"),
        *(F.max(F.concat(rank.cast("string"), name)).alias(name) for name in _OF_THE_SOURCE),
        *(F.max(name).alias(name) for name in ("url", "ledBy")),
        *(F.min(name).alias(name) for name in _OF_THE_SUBJECT),
    )
    winning = F.col("rank").cast("string")
    return found.select(
        *(*LABEL_ON_SUBJECT, *_OF_THE_SUBJECT, "timeMs", "mayStart", "url", "ledBy"),
        *(F.when(F.substring(name, 1, 1) == winning, F.substr(name, F.lit(2))).alias(name) for name in _OF_THE_SOURCE),
        is_apply(F.col("winner")).alias("isApply"),
        F.greatest("winner", "timeMs").alias("untilMs"),
        sources.of_rank(F.col("rank")).alias("source"),
    )


def _steps_that_count(winners: DataFrame) -> DataFrame:
    """Those that start a decision or change one. `chain` tells the decisions of one label on one subject apart.

    A chain is a run of actions, each of which comes before the label of the one before it has ended. It has a decision
    from its first apply that may start one.
    """
    time, until, place = F.col("timeMs"), F.col("untilMs"), F.col("place")
    # Many subjects share a partition, since Sail takes longer over each partition than over its few rows.
    in_order = Window.partitionBy("bucket").orderBy(*LABEL_ON_SUBJECT, "timeMs")
    earlier = {f"earlier_{name}": F.lag(name).over(in_order) for name in (*LABEL_ON_SUBJECT, "untilMs")}
    linked = winners.withColumn("bucket", F.pmod(F.hash("userId"), _BUCKETS)).withColumns(
        earlier | {"place": F.row_number().over(in_order)}
    )
    is_same = reduce(and_, (F.col(name).eqNullSafe(F.col(f"earlier_{name}")) for name in LABEL_ON_SUBJECT))
    can_start = F.col("mayStart") & (until > time)
    chained = linked.withColumns(
        {
            "chain": F.max(F.when(~(is_same & (F.col("earlier_untilMs") > time)), place)).over(
                in_order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
            ),
            "earlierStart": F.max(F.when(can_start, place)).over(in_order.rowsBetween(Window.unboundedPreceding, -1)),
        }
    )
    is_in_force = (F.col("earlierStart") >= F.col("chain")).eqNullSafe(True)
    changes_it = (until != F.col("earlier_untilMs")) | (F.col("source") == MANUAL)
    counting = chained.where(F.when(is_in_force, changes_it).otherwise(can_start))
    return counting.withColumns({name: F.when(~is_in_force, F.col(name)) for name in _OF_THE_START})


def _step() -> Column:
    applies, until = F.col("isApply"), F.col("untilMs")
    expiry = F.when(applies & (until != NEVER), until)
    return record(
        rows.UthDecisionStep, timeMs=F.col("timeMs"), isApply=applies, expiresMs=expiry, source=F.col("source")
    )


def replay(steps: DataFrame, end: int) -> DataFrame:
    """The decisions as of the millisecond before `end`, without their `versionKeys`."""
    time, applies = F.col("timeMs"), F.col("isApply")
    chains = (
        _steps_that_count(_winners(steps))
        .groupBy(*LABEL_ON_SUBJECT, "chain")
        .agg(
            sorted_list(_step()).alias("steps"),
            F.max(F.when(applies & (F.col("source") == MANUAL), time)).alias("manualMs"),
            *(F.min(name).alias(name) for name in (*_OF_THE_SUBJECT, *_OF_THE_START)),
        )
    )
    first, last = F.element_at("steps", 1), F.element_at("steps", -1)
    is_removed, has_expired = ~last["isApply"], last["expiresMs"] < end
    ended = F.when(is_removed, last["timeMs"]).when(has_expired, last["expiresMs"])
    return select_as(
        chains,
        rows.UthDecision,
        source=first["source"],
        startedMs=first["timeMs"],
        expiresMs=F.when(~has_expired, last["expiresMs"]),
        isConfirmed=(F.col("manualMs") > first["timeMs"]).eqNullSafe(True),
        endedMs=ended,
        endedYyyymmdd=F.coalesce(yyyymmdd_of_any(day_of(ended)), F.lit(IN_FORCE_YYYYMMDD)),
        endedAs=F.when(is_removed, Ending.REMOVED.value).when(has_expired, Ending.EXPIRED.value),
        endedBy=F.when(is_removed, last["source"]),
        versionKeys=None,
        confirmedMs=None,
    )


def _notes(actions: DataFrame) -> DataFrame:
    time = F.col("timeMs")
    times = {"startedMs": time, "endedMs": time, "endedYyyymmdd": yyyymmdd_of_any(day_of(time))}
    state = {"endedAs": Ending.NOTED.value, "isConfirmed": False, "steps": F.array(_step())}
    return select_or_null(_winners(_steps_of_actions(actions, Action.NOTE)), rows.UthDecision, **times, **state)


def _with_confirmations(decisions: DataFrame, confirmations: DataFrame) -> DataFrame:
    """Each has `timeMs`, and is of the decision that is in force after that millisecond's actions."""
    key, ended = exact_hash_of(LABEL_ON_SUBJECT).alias("key"), F.coalesce("endedMs", F.lit(NEVER))
    times = confirmations.groupBy(key).agg(F.collect_list("timeMs").alias("times"))
    first = F.array_min(F.filter("times", lambda time: (F.col("startedMs") <= time) & (time < ended)))
    found = decisions.select("*", key).join(times, "key", "left").withColumn("confirmedMs", first)
    return select_as(found, rows.UthDecision, isConfirmed=F.col("isConfirmed") | F.isnotnull("confirmedMs"))


def _confirmations(decisions: DataFrame, actions: DataFrame, start: int) -> DataFrame:
    held = decisions.where(F.col("confirmedMs") < start).select(*LABEL_ON_SUBJECT, F.col("confirmedMs").alias("timeMs"))
    return held.union(actions.where(F.col("action") == Action.CONFIRM.value).select(*held.columns))


def _with_version_keys(decisions: DataFrame, edits: DataFrame) -> DataFrame:
    keys = (
        edits.select("postId", "versionKey")
        .distinct()
        .groupBy("postId")
        .agg(sorted_list("versionKey").alias("versionKeys"))
    )
    return select_as(decisions.drop("versionKeys").join(keys, "postId", "left"), rows.UthDecision)


def ended_after(day: date) -> Column:
    """Also those that have not ended."""
    return F.col("endedYyyymmdd") > to_yyyymmdd(day)


def _in_force_at_end_of(decisions: DataFrame, day: date) -> DataFrame:
    return decisions.where(ended_after(day) & (F.col("startedMs") < end_ms(day)))


def new_actions(decisions: DataFrame, log: DataFrame, sound_through: date, as_of: date) -> DataFrame:
    """Those of `log` between the two days' ends, each with its subject, and the marks of snapshots."""
    new = log.where(F.col("timeMs").between(end_ms(sound_through), end_ms(as_of) - 1))
    marks = new.where(F.col("action") == Action.SNAPSHOT.value)
    return with_subjects(new, log, _in_force_at_end_of(decisions, sound_through)).unionByName(marks)


def _changes_only_by_a_new_action(start: int, end: int) -> Column:
    """One on an account may also be ended by a snapshot that does not name it."""
    still_holds = F.isnull("endedMs") & (F.coalesce("expiresMs", F.lit(NEVER)) >= end)
    has_no_later_step = F.greatest(F.element_at("steps", -1)["timeMs"], "confirmedMs") < start
    return F.isnotnull("postId") & still_holds & has_no_later_step


def as_known_at(decisions: DataFrame, ms: int) -> DataFrame:
    """A day that runs before it has ended is judged at its end. What runs out after `ms` is still in force then."""
    is_early = (F.col("endedAs") == Ending.EXPIRED.value) & (F.col("endedMs") > ms)
    values = {"expiresMs": F.col("endedMs"), "endedMs": None, "endedAs": None, "endedYyyymmdd": IN_FORCE_YYYYMMDD}
    return decisions.withColumns({name: F.when(is_early, one).otherwise(F.col(name)) for name, one in values.items()})


def what_may_change(decisions: DataFrame, new: DataFrame, sound_through: date, as_of: date) -> DataFrame:
    """`userId` and `postCreatedMs` of every subject for which `advance` may give other decisions than these."""
    held, subject = decisions.where(ended_after(sound_through)), ("userId", "postCreatedMs")
    by_itself = held.where(~_changes_only_by_a_new_action(end_ms(sound_through), end_ms(as_of))).select(*subject)
    touched = held.join(new.select("postId"), "postId", "left_semi").select(*subject)
    return by_itself.union(touched).union(new.where(F.isnotnull("userId")).select(*subject))


def advance(
    decisions: DataFrame,
    new: DataFrame,
    log: DataFrame,
    sound_through: date,
    as_of: date,
    until_ms: int = NEVER,
    keep: Callable[[DataFrame], DataFrame] = lambda frame: frame,
) -> DataFrame:
    """The decisions that had not ended by `sound_through`, and the later ones, as of a day or a millisecond in it.

    `decisions` may be as of any day from `sound_through` on. Only the subjects on which something has happened since
    are replayed, from their stored steps and the `new_actions`. Theirs are used many times, and go through `keep`.
    """
    start, end = end_ms(sound_through), min(end_ms(as_of) - 1, until_ms) + 1
    held = _in_force_at_end_of(decisions, sound_through)
    touched = new.where(F.isnotnull("postId")).select("postId").distinct().withColumn("isTouched", F.lit(True))
    marked = held.join(touched, "postId", "left")
    is_unchanged = F.isnull("isTouched") & _changes_only_by_a_new_action(start, end)
    changed = keep(marked.where(~is_unchanged))
    steps = _steps_of_decisions(changed, start).union(_steps_of_actions(new, Action.APPLY, Action.REMOVE))
    replayed = replay(steps.union(_removes_by_snapshots(steps, new)), end)
    confirmed = _with_confirmations(replayed, _confirmations(changed, new, start))
    unchanged = select_as(marked.where(is_unchanged), rows.UthDecision)
    edits = _edits(log, changed).join(steps.select("postId"), "postId", "left_semi")
    return unchanged.union(_with_version_keys(confirmed, edits)).union(_notes(new))
