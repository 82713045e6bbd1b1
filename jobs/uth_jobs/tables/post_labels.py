"""`daily_post_labels`: as of a day, the labels on the posts that are inside their window."""

from collections.abc import Mapping
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import POST
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.buckets import buckets_a_day
from uth_jobs.inputs.datasets import TAKEDOWN_EVENTS
from uth_jobs.planning.recipes import Shape, sections_on
from uth_jobs.staging import reading
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.transforms import post_labels, takedowns, tallies
from uth_jobs.transforms.lost_rows import with_greater_counts
from uth_jobs.transforms.post_sums import daily_post_labels
from uth_jobs.warehouse.tables import POST_LABELS, Table


def _shape(settings: Settings) -> Shape:
    window = settings.posts.observation_days
    needs = reading.needs_of_posts(window)
    if Section.TAKEDOWNS in settings.report.sections:
        needs[TAKEDOWN_EVENTS.name] = window + 1
    sections = sections_on(settings, Section.POST_IDS, Section.LATE_LABELS)
    return Shape(needs, (sections, settings.posts.early_label_seconds))


def _build(staged: Staged, built: Mapping[Table, DataFrame]) -> Rows:
    posts, days, settings = staged.posts, staged.days, staged.settings
    flagged = post_labels.flagged_posts(posts.recent, days)
    buckets = buckets_a_day(posts.actions.size, staged.seen)
    parts = [
        daily_post_labels(flagged, days, settings, is_final=True),
        daily_post_labels(post_labels.labelled_posts(posts.placed, days, settings.posts, buckets), days, settings),
    ]
    if staged.takedowns:
        withheld = takedowns.withheld_posts(staged.takedowns.on_posts, days, settings.posts)
        parts.append(daily_post_labels(withheld, days, settings))
    applies = tallies.applies_by_label(posts.placed, days, with_late=Section.LATE_LABELS in settings.report.sections)
    return Rows(reduce(DataFrame.union, parts), [tallies.flags_by_day(flagged, days), applies])


def _with_lost_rows(staged: Staged, new: DataFrame, stored: DataFrame) -> DataFrame:
    key = "userId", "authoredYyyymmdd", "asOfYyyymmdd", "label", F.isnull("countryCodes")
    return with_greater_counts(new, stored, key, "carried")


RECIPE = CountRecipe(
    name=POST_LABELS.name,
    table=POST_LABELS,
    shape=_shape,
    build=_build,
    with_lost_rows=_with_lost_rows,
    label_kind=POST,
)
