"""`daily_eligible_posts`: how many posts each user wrote on a day."""

from collections.abc import Mapping

from pyspark.sql import DataFrame

from uth_jobs.columns.buckets import buckets_a_day
from uth_jobs.inputs.datasets import POSTS
from uth_jobs.planning.recipes import Shape
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.transforms.lost_rows import with_greater_counts
from uth_jobs.transforms.posts import EDIT_DAYS, daily_eligible_posts
from uth_jobs.warehouse.tables import ELIGIBLE_POSTS, Table


def _build(staged: Staged, built: Mapping[Table, DataFrame]) -> Rows:
    buckets = buckets_a_day(staged.posts.rows.size, staged.seen)
    return Rows(daily_eligible_posts(staged.posts.recent, staged.days, buckets))


RECIPE = CountRecipe(
    name=ELIGIBLE_POSTS.name,
    table=ELIGIBLE_POSTS,
    shape=lambda settings: Shape({POSTS.name: EDIT_DAYS}),
    build=_build,
    with_lost_rows=lambda _, new, stored: with_greater_counts(new, stored, ["userId", "authoredYyyymmdd"], "count"),
)
