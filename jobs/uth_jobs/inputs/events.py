"""The last step of reading posts and events. Nothing private is left in the rows after it."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.action_words import ACTION_WORD
from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import KIND_SEPARATOR, MAX_DETECTOR_LENGTH, Action
from uth_idl.sections import REASONS, REASONS_WITH_COUNTRIES
from uth_idl.settings.datasets import APPEAL_ACTIONS, APPLIED, CONFIRMED, NOTED, REMOVED
from uth_idl.sources import AUTOMATED, LLM, ROLE, UNKNOWN
from uth_jobs.columns import sources
from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.faults import AS_GIVEN, with_more_faults
from uth_jobs.columns.ids import stable_id, text_of
from uth_jobs.columns.schemas import column_or_null
from uth_jobs.inputs.layout import name_key, name_key_column

OTHER_ACTION = "otherAction"
OTHER_SOURCE = "otherSource"
MAY_BE_A_NAME = "other text, which may be names"

_KIND = r"^[a-z][a-z0-9_ -]{0,39}$"
_OF_A_TAKEDOWN = {APPLIED: Action.APPLY, REMOVED: Action.REMOVE}
_OF_A_LABEL = _OF_A_TAKEDOWN | {CONFIRMED: Action.CONFIRM, NOTED: Action.NOTE}


def _other_action(is_other: Column) -> Column:
    word = F.col("actionType")
    return F.when(is_other, F.when(word.rlike(ACTION_WORD), word).otherwise(MAY_BE_A_NAME))


def _lacks_subject() -> tuple[Column, str, str]:
    return F.isnull("tweetId") & F.isnull("userId"), "tweetId", "is missing, and so is userId"


def _action(words: Mapping[str, Action]) -> dict[str, Column]:
    """For a word that is not among `words`, `action` is null and OTHER_ACTION has the word."""
    given = F.lower("actionType")
    action = first_that_holds((given == word.lower(), ours.value) for word, ours in words.items())
    return {"action": action, OTHER_ACTION: _other_action(action.isNull())}


def _label_action(words: Mapping[str, Action]) -> dict[str, Column]:
    """`isApply` is null for an action that is neither an apply nor a remove."""
    given = F.lower("actionType")
    return {"isApply": F.when(given == APPLIED.lower(), True).when(given == REMOVED.lower(), False)} | _action(words)


def with_kind(frame: DataFrame, *, is_counted: bool) -> DataFrame:
    """`postKind` becomes null for a post. That of any other kind becomes a part of the post's ids.

    A month keeps the texts of ids only with `text_ids`, so the posts that it counts need that for another kind.
    """
    kind, names = F.col("postKind"), frame.columns
    found = frame.withColumn("postKind", F.when(F.isnotnull("tweetId"), F.nullif(F.lower(kind), F.lit(POST))))
    is_other = kind.isNotNull()
    checks = [(is_other & (~kind.rlike(_KIND) | (kind == ACCOUNT)), "postKind", "is not a word such as comment")]
    if is_counted and text_of("tweetId") not in names:
        return with_more_faults(
            found, [*checks, (is_other, "postKind", "is not post, which needs [inputs] text_ids = true")]
        )
    values = {}
    for name in sorted({"tweetId", "initialTweetId"}.intersection(names)):
        own_text = column_or_null(frame, text_of(name))
        text = F.concat(kind, F.lit(KIND_SEPARATOR), F.coalesce(own_text, F.col(name).cast("string")))
        values[name] = F.when(is_other, stable_id(text)).otherwise(F.col(name))
        values |= {AS_GIVEN[name]: values[name]} if name in AS_GIVEN else {}
        values[text_of(name)] = F.when(is_other, text).otherwise(own_text)
    return with_more_faults(found, checks).withColumns(values)


def post(frame: DataFrame) -> DataFrame:
    if text_of("tweetId") not in frame.columns:
        return frame
    return with_more_faults(
        frame, [(F.isnull("createdAtMsec"), "createdAtMsec", "is missing, and a text id holds no time")]
    )


def event(frame: DataFrame) -> DataFrame:
    """Swaps the action and the union for `isApply`, a stored `source`, `unmapped` and OTHER_SOURCE."""
    member, word, ours = F.col("safetyLabelSource"), F.lower("source"), F.col("_source")
    source = F.when(member.isNull(), sources.cleaned(F.col("source"))).otherwise(sources.of_member(member))
    is_other = member.isNull() & ours.isNull() & (word != UNKNOWN)
    values = {
        "source": ours,
        OTHER_SOURCE: F.when(is_other, F.when(word.rlike(ROLE), word).otherwise(MAY_BE_A_NAME)),
        # The detector of any other source may be a person's name.
        "detector": F.when(ours.isin(AUTOMATED, LLM), F.substring("detector", 1, MAX_DETECTOR_LENGTH)),
        "unmapped": member.isNotNull() & ours.isNull(),
    }
    found = frame.withColumn("_source", source).withColumns(_label_action(_OF_A_LABEL) | values)
    return found.drop("actionType", "safetyLabelSource", "_source")


def label_event(frame: DataFrame) -> DataFrame:
    time = F.coalesce("timestampMs", "createdAtMsec")
    checked = with_more_faults(frame, [(time.isNull(), "timestampMs", "is missing, and so is label.createdAtMsec")])
    return event(checked.withColumn("timestampMs", time).drop("createdAtMsec"))


def takedown_event(frame: DataFrame) -> DataFrame:
    reason = first_that_holds((name_key_column(F.col("reason")) == name_key(name), name) for name in REASONS)
    found = frame.withColumns({"reason": reason, "country": F.upper("country")} | _label_action(_OF_A_TAKEDOWN))
    has_countries, country = F.col("reason").isin(*REASONS_WITH_COUNTRIES), F.col("country")
    checks = [
        _lacks_subject(),
        (F.isnull("reason"), "reason", f"is not one of {', '.join(REASONS)}"),
        (has_countries & country.isNull(), "country", "is missing; write xx for worldwide"),
        (has_countries & ~country.rlike("^[A-Z]{2}$"), "country", "is not a code of two letters"),
    ]
    return with_more_faults(found, checks).withColumn("country", F.when(has_countries, country)).drop("actionType")


def appeal_event(frame: DataFrame) -> DataFrame:
    found = frame.withColumns(_action({word: Action(word.lower()) for word in APPEAL_ACTIONS}))
    return with_more_faults(found, [_lacks_subject()]).drop("actionType")
