"""`daily_late_labels`: the posts past their window that first got a label on a day."""

from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, from_ms, start_ms
from uth_idl.sections import Section
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine import engine_of
from uth_jobs.planning.recipes import Shape
from uth_jobs.staging import reading
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.transforms import late_labels, post_labels
from uth_jobs.transforms.lost_rows import with_greater_counts
from uth_jobs.warehouse.tables import LATE_LABELS, Table


def _build(staged: Staged, built: Mapping[Table, DataFrame]) -> Rows:
    """Each step narrows the next, so that only what is as recent as the oldest late post is read in full."""
    inputs, days, settings = staged.inputs, staged.days, staged.settings
    none, seen = (
        engine_of(inputs.spark).no_rows(schema_of(LATE_LABELS.struct)),
        days.reaching_back(settings.posts.late_days),
    )
    old = staged.old_posts
    if old is None:
        return Rows(none)
    lowest_id, highest_id = old.select(F.min("logicalId"), F.max("logicalId")).collect()[0]
    if lowest_id is None:
        return Rows(none)
    chains = inputs.keep(late_labels.versions_of(reading.posts(inputs, seen)[1], old, lowest_id, highest_id))
    (oldest_ms,) = chains.select(F.min("createdMs")).collect()[0]
    since = Days(from_ms(max(oldest_ms, start_ms(seen.first))).date(), days.last)
    joined = post_labels.with_posts(reading.post_actions(inputs, since, settings).rows, chains, seen, how="inner")
    return Rows(late_labels.daily_late_labels(joined, days, settings.posts))


RECIPE = CountRecipe(
    name=LATE_LABELS.name,
    table=LATE_LABELS,
    is_on=lambda settings: Section.LATE_LABELS in settings.report.sections,
    shape=lambda settings: Shape(reading.needs_of_posts(settings.posts.reach_days), settings.posts),
    build=_build,
    with_lost_rows=lambda _, new, stored: with_greater_counts(new, stored, ["userId", "dayYyyymmdd", "label"], "count"),
)
