"""The last step of reading posts and events. Nothing private is left in the rows after it."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.sections import REASONS, REASONS_WITH_COUNTRIES
from uth_idl.settings.datasets import APPEAL_ACTIONS
from uth_idl.sources import ROLE, UNKNOWN
from uth_jobs.columns import sources
from uth_jobs.columns.faults import with_faults
from uth_jobs.columns.ids import text_of
from uth_jobs.inputs.layout import name_key, name_key_column

OTHER_ACTION = "otherAction"
OTHER_SOURCE = "otherSource"
MAY_BE_A_NAME = "other text, which may be names"
ACTION_WORD = r"^[\w #.:-]{1,40}$"
"""Anything else in the place of an action may be another column's content, which a message must not quote."""


def _other_action(is_other: Column) -> Column:
    word = F.when(F.col("actionType").rlike(ACTION_WORD), F.col("actionType"))
    return F.when(is_other, F.coalesce(word, F.lit("other text")))


def _lacks_subject() -> tuple[Column, str, str]:
    return F.isnull("tweetId") & F.isnull("userId"), "tweetId", "is missing, and so is userId"


def _action() -> dict[str, Column]:
    """For an action that is neither an apply nor a remove, `isApply` is null and OTHER_ACTION has its word."""
    action = F.lower("actionType")
    is_apply = F.when(action == "applied", True).when(action == "removed", False)
    return {"isApply": is_apply, OTHER_ACTION: _other_action(is_apply.isNull())}


def post(frame: DataFrame) -> DataFrame:
    if text_of("tweetId") not in frame.columns:
        return frame
    return with_faults(frame, [(F.isnull("createdAtMsec"), "createdAtMsec", "is missing, and a text id holds no time")])


def event(frame: DataFrame) -> DataFrame:
    """Swaps the action and the union for `isApply`, a stored `source`, `unmapped` and OTHER_SOURCE."""
    member = F.col("safetyLabelSource")
    source = F.when(member.isNull(), sources.cleaned(F.col("source"))).otherwise(sources.of_member(member))
    word = F.lower("source")
    is_other = member.isNull() & source.isNull() & (word != UNKNOWN)
    other = F.when(is_other, F.when(word.rlike(ROLE), word).otherwise(MAY_BE_A_NAME))
    found = frame.withColumns(_action() | {"source": source, OTHER_SOURCE: other})
    return found.withColumn("unmapped", member.isNotNull() & F.isnull("source")).drop("actionType", "safetyLabelSource")


def label_event(frame: DataFrame) -> DataFrame:
    time = F.coalesce("timestampMs", "createdAtMsec")
    checked = with_faults(frame, [(time.isNull(), "timestampMs", "is missing, and so is label.createdAtMsec")])
    return event(checked.withColumn("timestampMs", time).drop("createdAtMsec"))


def takedown_event(frame: DataFrame) -> DataFrame:
    reason = F.coalesce(*(F.when(name_key_column(F.col("reason")) == name_key(name), name) for name in REASONS))
    found = frame.withColumns({"reason": reason, "country": F.upper("country")} | _action())
    has_countries, country = F.col("reason").isin(*REASONS_WITH_COUNTRIES), F.col("country")
    checks = [
        _lacks_subject(),
        (F.isnull("reason"), "reason", f"is not one of {', '.join(REASONS)}"),
        (has_countries & country.isNull(), "country", "is missing; write xx for worldwide"),
        (has_countries & ~country.rlike("^[A-Z]{2}$"), "country", "is not a code of two letters"),
    ]
    return with_faults(found, checks).withColumn("country", F.when(has_countries, country)).drop("actionType")


def appeal_event(frame: DataFrame) -> DataFrame:
    """`action` is the word in lower case, or null if it is none of ours."""
    word = F.lower("actionType")
    action = F.when(word.isin(*map(str.lower, APPEAL_ACTIONS)), word)
    found = frame.withColumns({"action": action, OTHER_ACTION: _other_action(action.isNull())})
    return with_faults(found, [_lacks_subject()]).drop("actionType")
