"""`daily_actions`: every action that can bear on a decision, under the day on which it became known."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, to_yyyymmdd
from uth_idl.decisions import Action
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.times import day_of, yyyymmdd_among, yyyymmdd_of_any
from uth_jobs.inputs import datasets
from uth_jobs.planning.feeds import CORRECTED_TIME_DAYS
from uth_jobs.planning.recipes import Recipe, Shape
from uth_jobs.staging import action_reading, reading
from uth_jobs.staging.staged import Staged
from uth_jobs.transforms import lost_rows
from uth_jobs.warehouse.tables import ACTIONS


class ActionRows(NamedTuple):
    days: Days
    """Those that it replaces, which have no end."""
    frame: DataFrame
    offered: DataFrame
    """Every action that the input has, also those that count for nothing, or on another day."""


def _shape(settings: Settings) -> Shape:
    own_day = (datasets.ACCOUNT_LABEL_EVENTS, datasets.ACCOUNT_LABEL_SNAPSHOT, datasets.APPEAL_EVENTS)
    needs = reading.needs_of_posts(settings.posts.observation_days) | {dataset.name: 0 for dataset in own_day}
    needs[datasets.POSTS.name] = reading.needs_of_posts(settings.posts.reach_days)[datasets.POSTS.name]
    return Shape(needs, settings.posts)


RECIPE = Recipe(name=ACTIONS.name, shape=_shape, is_on=lambda settings: Section.DECISIONS in settings.report.sections)


def build(staged: Staged, *, with_history: bool = False) -> ActionRows:
    inputs, days, settings, posts = staged.inputs, staged.days, staged.settings, staged.posts
    staged.accounts  # noqa: B018  (so that their rows are accounted for)
    if with_history:
        found = action_reading.of_all_time(inputs, days.last, settings)
    else:
        found = action_reading.of_days(inputs, posts.placed, posts.recent, days, settings)
    staged.note_appeals(found.appeals)
    found = replace(found, rows=inputs.keep(found.rows))
    first = BEGINNING if with_history else days.first
    own = found.where(F.col("dayYyyymmdd") >= to_yyyymmdd(first))
    offered = found.rows if found.void is None else found.rows.union(found.void)
    whole = action_reading.with_old_posts(inputs, own, None if with_history else staged.old_posts, days, settings)
    return ActionRows(Days(first, date.max), inputs.keep(whole), offered)


class WithLostRows(NamedTuple):
    rows: DataFrame
    """`isKept` marks what the input would not give."""
    moved: DataFrame
    """The stored actions that are taken to have been corrected to another subject."""


def with_lost_rows(staged: Staged, new: ActionRows, stored: DataFrame, keeping: Sequence[Days]) -> WithLostRows:
    """The new rows, and those of the days `keeping` that the input has lost."""
    inputs, settings = staged.inputs, staged.settings.posts
    is_keeping = yyyymmdd_among(F.col("dayYyyymmdd"), keeping)
    is_post_kept = yyyymmdd_among(yyyymmdd_of_any(day_of(F.col("postCreatedMs"))), keeping)
    gone = inputs.keep(lost_rows.lost_actions(stored, inputs.keep(new.offered), CORRECTED_TIME_DAYS).where(is_keeping))
    may_have_moved = F.isnotnull("mayHaveMoved")
    lost = gone.where(~(may_have_moved & lost_rows.is_on_account()))
    posts = inputs.keep(lost_rows.lost_posts(stored.where(is_keeping & is_post_kept), new.frame))
    depends_on_its_post = may_have_moved | (F.col("action") == Action.EDIT.value)
    if not posts.select("subject").union(lost.where(depends_on_its_post).select("versionKey")).isEmpty():
        # If the post is still there, it was corrected and is no longer eligible or an edit, or the action has moved.
        reach = staged.days.reaching_back(settings.reach_days)
        every = inputs.read(datasets.POSTS, Days(min(reach.first, new.days.first), reach.last)).valid
        present = every.select(version_key(F.col("tweetId")).alias("subject"))
        posts = posts.join(present, "subject", "left_anti")
        lost = lost.withColumn("subject", F.when(depends_on_its_post, lost_rows.subject_key()))
        lost = lost.join(present, "subject", "left_anti")
    snapshots = lost_rows.lost_snapshots(stored.where(is_keeping), new.frame).withColumn("isKept", F.lit(False))
    kept = lost.drop("subject", "mayHaveMoved").withColumn("isKept", F.lit(True)).unionByName(snapshots)
    rows = inputs.keep(lost_rows.on_lost_posts(new.frame, posts, settings).unionByName(kept))
    return WithLostRows(rows, lost_rows.on_other_subjects(gone.where(may_have_moved), rows.where("isKept")))
