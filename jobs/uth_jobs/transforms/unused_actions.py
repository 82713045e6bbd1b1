"""The actions that the replay finds no use for."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.decisions import Action, Ending, LeftOut
from uth_jobs.columns.hashes import exact_hash_of
from uth_jobs.transforms.appeals import as_events, is_about_it
from uth_jobs.transforms.daily_actions import day_of_ms
from uth_jobs.transforms.decisions import LABEL_ON_SUBJECT


def unused_actions(actions: DataFrame, decisions: DataFrame) -> DataFrame:
    """`count` by `leftOut` and `dayYyyymmdd`. An account snapshot is a state, whose rows need have no effect."""
    is_on_label = F.col("action").isin(Action.APPLY.value, Action.REMOVE.value, Action.CONFIRM.value)
    key, time, ended = exact_hash_of(LABEL_ON_SUBJECT), F.col("timeMs"), F.col("endedMs")
    on_labels = actions.where(is_on_label & F.isnull("snapshotMs")).select(key.alias("own"), "timeMs")
    theirs = decisions.join(actions.select("userId").distinct(), "userId", "left_semi")
    lasting = theirs.where(~F.col("endedAs").eqNullSafe(Ending.NOTED.value)).select(
        key.alias("key"), "startedMs", ended
    )
    is_within = (F.col("own") == F.col("key")) & (F.col("startedMs") <= time) & (ended.isNull() | (time <= ended))
    unused = {
        LeftOut.NO_EFFECT: on_labels.join(lasting, is_within, "left_anti"),
        LeftOut.UNMATCHED_APPEAL: as_events(actions).join(theirs, is_about_it(), "left_anti"),
    }
    day = day_of_ms(time).alias("dayYyyymmdd")  # the replay goes by that, and not by the day on which it was known
    named = [frame.select(F.lit(why.value).alias("leftOut"), day) for why, frame in unused.items()]
    return named[0].union(named[1]).groupBy("leftOut", "dayYyyymmdd").count()
