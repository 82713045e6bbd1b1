"""The last step of reading events. Nothing private is left in the rows after it."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.sections import REASONS, REASONS_WITH_COUNTRIES
from uth_jobs import sources
from uth_jobs.inputs.layout import name_key, name_key_column, with_faults


def _is_apply() -> Column:
    """Null for an action that is neither an apply nor a remove."""
    action = F.lower("actionType")
    return F.when(action == "applied", True).when(action == "removed", False)


def event(frame: DataFrame) -> DataFrame:
    """Swaps the action and the union for `isApply`, a stored `source` and `unmapped`."""
    member = F.col("safetyLabelSource")
    source = F.when(member.isNull(), sources.cleaned(F.col("source"))).otherwise(sources.of_member(member))
    found = frame.withColumns({"isApply": _is_apply(), "source": source})
    return found.withColumn("unmapped", member.isNotNull() & F.isnull("source")).drop("actionType", "safetyLabelSource")


def label_event(frame: DataFrame) -> DataFrame:
    time = F.coalesce("timestampMs", "createdAtMsec")
    checked = with_faults(frame, [(time.isNull(), "timestampMs", "is missing, and so is label.createdAtMsec")])
    return event(checked.withColumn("timestampMs", time).drop("createdAtMsec"))


def takedown_event(frame: DataFrame) -> DataFrame:
    reason = F.coalesce(*(F.when(name_key_column(F.col("reason")) == name_key(name), name) for name in REASONS))
    found = frame.withColumns({"reason": reason, "country": F.upper("country"), "isApply": _is_apply()})
    has_countries, country = F.col("reason").isin(*REASONS_WITH_COUNTRIES), F.col("country")
    checks = [
        (F.isnull("tweetId") & F.isnull("userId"), "tweetId", "is missing, and so is userId"),
        (F.isnull("reason"), "reason", f"is not one of {', '.join(REASONS)}"),
        (has_countries & country.isNull(), "country", "is missing; write xx for worldwide"),
        (has_countries & ~country.rlike("^[A-Z]{2}$"), "country", "is not a code of two letters"),
    ]
    return with_faults(found, checks).withColumn("country", F.when(has_countries, country)).drop("actionType")
