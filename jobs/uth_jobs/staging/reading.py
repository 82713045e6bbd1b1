"""Reads the posts and the actions that a range of days needs, and joins them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.settings import PostSettings, Settings
from uth_jobs.engine import engine_of
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.transforms import late_labels, post_labels
from uth_jobs.transforms.posts import EDIT_DAYS, is_dated_edit, may_be_created_in, versions


@dataclass(frozen=True)
class Actions:
    rows: DataFrame
    inputs: list[Input]

    @property
    def size(self) -> int:
        return sum(found.size for found in self.inputs)


def needs_of_posts(days_back: int) -> dict[str, int]:
    """How far back each dataset bears on the labels of the posts of so many days. A label may precede its post."""
    events = dict.fromkeys((datasets.LABEL_EVENTS.name, datasets.LABEL_SNAPSHOT.name), days_back + 1)
    return {datasets.POSTS.name: days_back + EDIT_DAYS} | events


def earlier_versions(inputs: Inputs, found: Input, seen: Days) -> DataFrame | None:
    """The rows in which the dated edits among `found` find when their posts were written. None if there is none."""
    may_have_any = found.has_field("createdAtMsec") and found.has_field("initialTweetId")
    if not may_have_any or found.valid.where(is_dated_edit()).isEmpty():
        return None
    return inputs.read(datasets.POSTS, seen.reaching_back(EDIT_DAYS)).valid


def posts(inputs: Inputs, seen: Days, ids: Sequence[int] | None = None) -> tuple[Input, DataFrame]:
    """The posts that were created in `seen`, as read and as versions. With `ids`, at least those."""
    found = inputs.read(datasets.POSTS, seen, ids)
    return found, versions(found.valid, earlier_versions(inputs, found, seen))


def old_versions(inputs: Inputs, ids: DataFrame, days: Days, settings: PostSettings) -> DataFrame | None:
    """The versions among `ids` of posts that are past their window and within `late_days`. None if there is no id."""
    (lowest_id,) = ids.select(F.min("tweetId")).collect()[0]
    if lowest_id is None:
        return None
    every = posts(inputs, days.reaching_back(settings.late_days))[1]
    return inputs.keep(late_labels.old_enough(every, ids, lowest_id, days, settings))


def post_actions(inputs: Inputs, seen: Days, settings: Settings) -> Actions:
    """The events and the snapshot rows that can bear on posts created in `seen`."""
    first = seen.reaching_back(1 if settings.posts.early_label_seconds else 0).first
    events = inputs.read(datasets.LABEL_EVENTS, Days(first, seen.last))
    snapshot = inputs.read(datasets.LABEL_SNAPSHOT, Days(first, date.max))
    return Actions(post_labels.post_actions(events.rows, snapshot.rows), [events, snapshot])


def account_inputs(inputs: Inputs, days: Days) -> tuple[Input, Input]:
    """The events from their start, and the snapshots."""
    events = inputs.read(datasets.ACCOUNT_LABEL_EVENTS, Days(date.min, days.last))
    return events, inputs.read(datasets.ACCOUNT_LABEL_SNAPSHOT)


def fits_a_broadcast(frame: DataFrame, rows: int, settings: Settings) -> bool:
    return rows <= min(settings.spark.max_broadcast_rows, engine_of(frame.sparkSession).rows_that_fit_a_broadcast())


def among(rows: DataFrame, keys: DataFrame, count: int, settings: Settings) -> DataFrame:
    """Those that have one of the `count` rows of `keys`. Too many to broadcast are joined by a shuffle."""
    if fits_a_broadcast(keys, count, settings):
        return engine_of(keys.sparkSession).rows_among(rows, keys)
    return rows.join(keys.hint("shuffle_hash"), keys.columns, "left_semi")


def placed_on(
    actions: Actions, post_rows: DataFrame, history: DataFrame | None, days: Days, settings: Settings
) -> DataFrame:
    """The actions, each with its post and its fate. Nothing is worked out for a post that has none."""
    seen = days.reaching_back(settings.posts.observation_days)
    named = among(post_rows.where(may_be_created_in(seen)), actions.rows.select("tweetId"), actions.size, settings)
    joined = post_labels.with_posts(actions.rows, versions(named, history), seen)
    return post_labels.with_fate(joined, days, settings.posts)
