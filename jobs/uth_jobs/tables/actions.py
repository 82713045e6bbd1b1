"""`daily_actions`: every action that can bear on a decision, under the day on which it became known."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, to_yyyymmdd
from uth_idl.decisions import Action
from uth_idl.labels import FLAG_LABEL
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.times import yyyymmdd_among
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.planning.feeds import CORRECTED_TIME_DAYS
from uth_jobs.planning.recipes import ALL_EARLIER, Recipe, Shape, sections_on
from uth_jobs.staging import reading
from uth_jobs.staging.action_reading import Found, retracted_events
from uth_jobs.transforms import lost_rows, placing
from uth_jobs.transforms.daily_actions import day_of_ms
from uth_jobs.transforms.posts import EDIT_DAYS
from uth_jobs.warehouse.tables import ACTIONS


class Recorded(NamedTuple):
    """What the warehouse already knows."""

    stored: DataFrame
    """The actions that are about to be replaced."""
    earlier_posts: DataFrame
    """The `placing.records_of_actions` from before those."""
    keeping: Sequence[Days]
    """The days that keep what the input has lost."""

    def keeps(self, day: Column) -> Column:
        return yyyymmdd_among(day, self.keeping)


class ActionRows(NamedTuple):
    days: Days
    every: DataFrame
    """Also those that are left out, and those of later days. `isKept` marks those on a post that the input has lost."""

    @property
    def own(self) -> DataFrame:
        """Those of the days, and of the later ones the snapshots."""
        return self.every.where((F.col("dayYyyymmdd") <= to_yyyymmdd(self.days.last)) | F.isnotnull("snapshotMs"))

    @property
    def frame(self) -> DataFrame:
        return placing.as_stored(self.own)


def _shape(settings: Settings) -> Shape:
    """Any earlier post may place an action. A run looks for changes only among those within `late_days`."""
    posts, sections = settings.posts, sections_on(settings, Section.TAKEDOWNS)
    own_day = [datasets.ACCOUNT_LABEL_EVENTS, datasets.ACCOUNT_LABEL_SNAPSHOT, datasets.APPEAL_EVENTS]
    own_day += [datasets.TAKEDOWN_EVENTS] * bool(sections)
    needs = reading.needs_of_posts(posts.observation_days) | {dataset.name: 0 for dataset in own_day}
    needs[datasets.POSTS.name] = posts.search_days + EDIT_DAYS if posts.search_days else ALL_EARLIER
    watched = {datasets.POSTS.name: min(needs[datasets.POSTS.name], posts.reach_days + EDIT_DAYS)}
    return Shape(needs, (posts.early_label_seconds, sections), watched)


RECIPE = Recipe(name=ACTIONS.name, shape=_shape, is_on=lambda settings: Section.DECISIONS in settings.report.sections)


def _with_lost_posts(actions: DataFrame, recorded: Recorded) -> DataFrame:
    records = recorded.earlier_posts.union(
        placing.records_of_actions(recorded.stored.where(recorded.keeps(F.col("dayYyyymmdd"))))
    )
    of_kept_posts = records.where(recorded.keeps(day_of_ms(F.col("postCreatedMs"))))
    return placing.with_lost_posts(actions, of_kept_posts, recorded.keeps(F.col("dayYyyymmdd")))


def build(
    inputs: Inputs, found: Found, settings: Settings, recorded: Recorded | None = None, erased: DataFrame | None = None
) -> ActionRows:
    """A post that `posts` lacks is as it was recorded, or else belongs to the author that an event first named.

    The actions on such a post are dropped if it is among the `erased`.
    """
    actions = found.rows.withColumn("isKept", F.lit(False))
    if found.lacking:
        actions = inputs.keep(placing.without_erased_posts(actions, erased) if erased else actions)
        authors = placing.records_of_actions(actions.where(placing.lacks_its_post()))
        if recorded:  # narrowed first, so that all stored actions are read only once
            keys = actions.where(placing.lacks_its_post()).select(version_key(F.col("tweetId")).alias("key"))
            wanted = reading.among(recorded.earlier_posts, keys, found.lacking, settings)
            recorded = recorded._replace(earlier_posts=inputs.keep(wanted))
            authors = authors.union(recorded.earlier_posts.where(F.isnull("postCreatedMs")))
            actions = inputs.keep(_with_lost_posts(actions, recorded))
        actions = placing.with_named_authors(actions, authors)
    return ActionRows(found.days, inputs.keep(placing.with_unplaced_marked(actions)))


class LostRows(NamedTuple):
    kept: DataFrame
    """The stored actions that stay. `isKept` is false for a snapshot, since it is usual for those to be replaced."""
    moved: DataFrame | None = None
    """Those that are taken to have been corrected to another subject."""


def lost(
    inputs: Inputs, new: ActionRows, recorded: Recorded, settings: Settings, beside: Callable[[], DataFrame] | None
) -> LostRows:
    stored = recorded.stored
    if Section.TAKEDOWNS not in settings.report.sections:
        stored = stored.where(F.isnull("isTakedown"))
    is_keeping, may_have_moved = recorded.keeps(F.col("dayYyyymmdd")), F.isnotnull("mayHaveMoved")
    snapshots = lost_rows.lost_snapshots(stored, new.every).where(is_keeping).withColumn("isKept", F.lit(False))
    if lost_rows.not_offered(stored, new.every).where(is_keeping).isEmpty():
        return LostRows(snapshots)
    gone = inputs.keep(lost_rows.lost_actions(stored, new.every, CORRECTED_TIME_DAYS).where(is_keeping))
    if retracted := retracted_events(inputs, new.days, settings):
        gone = inputs.keep(lost_rows.without_corrected_times(gone, retracted, corrected_days=0))
    if beside:
        gone = inputs.keep(lost_rows.without_corrected_times(gone, beside(), CORRECTED_TIME_DAYS))
    kept = gone.where(~(may_have_moved & lost_rows.is_on_account()))
    depends_on_its_post = may_have_moved | (F.col("action") == Action.EDIT.value) | (F.col("label") == FLAG_LABEL)
    if not kept.where(depends_on_its_post).isEmpty():
        # If the post is still there, it was corrected and is no longer flagged or an edit, or the action has moved.
        reach = new.days.reaching_back(settings.posts.reach_days)
        present = inputs.read(datasets.POSTS, reach).valid.select(version_key(F.col("tweetId")).alias("subject"))
        keyed = kept.withColumn("subject", F.when(depends_on_its_post, lost_rows.subject_key()))
        kept = inputs.keep(keyed.join(present, "subject", "left_anti").drop("subject"))
    return LostRows(
        kept.drop("mayHaveMoved").withColumn("isKept", F.lit(True)).unionByName(snapshots),
        lost_rows.on_other_subjects(gone.where(may_have_moved), kept),
    )
