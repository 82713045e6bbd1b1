"""`uth explain`: one post's actions, and what the daily job makes of each."""

from datetime import date, timedelta
from typing import Any

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from uth_idl import sources
from uth_idl.days import Days, epoch_day, from_ms
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_jobs.columns.actions import UNDATED, source_key
from uth_jobs.columns.fates import Fate, is_counted
from uth_jobs.columns.ids import text_of
from uth_jobs.columns.sources import of_rank
from uth_jobs.inputs import Inputs
from uth_jobs.staging import reading
from uth_jobs.transforms import post_labels
from uth_jobs.transforms.late_labels import whole_chains

_EVERY_DAY = Days(date(1972, 1, 1), date(4999, 1, 1))
_LAST_MS = 253_402_300_799_999


def _time(ms: int | None) -> str | None:
    if ms is None or ms == UNDATED or ms > _LAST_MS:
        return None
    return from_ms(ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _action(row: Row, deciding_key: int | None) -> dict[str, Any]:
    verb = {True: "apply", False: "remove", None: "other"}[row.isApply] if row.isEvent else "snapshot"
    return {
        "time": _time(row.timeMs),
        "version": str(row.tweetId),
        "label": row.label,
        "action": verb,
        "source": sources.reported(row.source) if verb == "apply" else None,
        "expires": _time(row.expiresMs) if row.isApply else None,
        "fate": Fate(row.fate).description,
        "decidedSource": row.sourceKey is not None and row.sourceKey == deciding_key,
    }


def _actions(placed: DataFrame) -> list[dict[str, Any]]:
    keyed = placed.withColumn("sourceKey", F.when(is_counted(), source_key()))
    found = keyed.distinct().orderBy("timeMs", "label", "isApply", "sourceKey", "expiresMs", "tweetId").collect()
    deciding = {row.label: row.sourceKey for row in found if row.sourceKey is not None}  # the last is the greatest
    return [_action(row, deciding.get(row.label)) for row in found]


def _id_texts(posts: DataFrame, ids: list[int]) -> dict[int, str]:
    names = ("tweetId", "initialTweetId", "userId")
    found = posts.where(F.col("tweetId").isin(ids)).collect()
    return {row[name]: row[text_of(name)] for row in found for name in names}


def explain(inputs: Inputs, post_id: int, settings: Settings) -> dict[str, Any]:
    """As of the day on which the post's window closes."""
    posts, versions = reading.posts(inputs, _EVERY_DAY)
    named = versions.where((F.col("tweetId") == post_id) | (F.col("logicalId") == post_id)).select("tweetId")
    chain = inputs.keep(whole_chains(versions, named))
    found = chain.orderBy("ownMs", "tweetId").collect()
    if not found:
        raise Refused("posts has no good row with " + ("that id" if settings.inputs.text_ids else f"the id {post_id}"))
    ids = list(dict.fromkeys(row.tweetId for row in found))
    texts = _id_texts(posts.valid, ids) if settings.inputs.text_ids else {}

    def shown(stored: int) -> str:
        return texts.get(stored, str(stored))

    actions = reading.post_actions(inputs, _EVERY_DAY, settings).rows.where(F.col("tweetId").isin(ids))
    placed = inputs.keep(
        post_labels.with_fate(post_labels.with_posts(actions, chain, _EVERY_DAY), _EVERY_DAY, settings.posts)
    )
    created = from_ms(found[0].createdMs).date()
    as_of = created + timedelta(settings.posts.observation_days)
    decided = post_labels.labelled_posts(placed, _EVERY_DAY, settings.posts).where(F.col("asOf") == epoch_day(as_of))
    labels = decided.unionByName(post_labels.flagged_posts(chain, Days(created, created)))
    return {
        "post": shown(found[0].logicalId),
        "user": shown(found[0].userId),
        "created": _time(found[0].createdMs),
        "eligible": any(row.isEligible for row in found),
        "versions": list(map(shown, ids)),
        "asOf": str(as_of),
        "actions": [action | {"version": shown(int(action["version"]))} for action in _actions(placed)],
        "labels": [
            {"label": row.label, "source": sources.reported(row.source), "removed": row.isRemoved}
            for row in labels.withColumn("source", of_rank(F.col("sourceRank"))).orderBy("label").collect()
        ],
    }
