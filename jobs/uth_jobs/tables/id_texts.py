"""`daily_id_texts`: with text ids, the text of each user and post that the other counts of a day name."""

from collections.abc import Mapping
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_jobs.inputs import datasets
from uth_jobs.planning.recipes import Shape, widest
from uth_jobs.staging.staged import Staged
from uth_jobs.staging.text_ids import require_distinct_users
from uth_jobs.tables import account_labels, eligible_posts, late_labels, post_labels
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.transforms import id_texts
from uth_jobs.warehouse.tables import ID_TEXTS, LATE_LABELS, POST_LABELS, Table

_NAMED_IN = (eligible_posts.RECIPE, post_labels.RECIPE, account_labels.RECIPE, late_labels.RECIPE)


def _build(staged: Staged, built: Mapping[Table, DataFrame]) -> Rows:
    read = [found for found in staged.read if "userId" in found.rows.columns]
    if LATE_LABELS in built:
        read.append(staged.inputs.read(datasets.POSTS, staged.days.reaching_back(staged.settings.posts.late_days)))
    users = staged.inputs.keep(id_texts.of_users(found.valid for found in read))
    require_distinct_users(users)
    user_days = (
        rows.select("userId", F.col(str(table.partition)).alias("dayYyyymmdd")) for table, rows in built.items()
    )
    texts = id_texts.daily_id_texts(
        reduce(DataFrame.union, user_days), built[POST_LABELS], users, staged.posts.rows.valid
    )
    return Rows(texts)


RECIPE = CountRecipe(
    name=ID_TEXTS.name,
    table=ID_TEXTS,
    is_on=lambda settings: settings.inputs.text_ids,
    shape=lambda settings: Shape(widest(*(one.shape(settings).needs for one in _NAMED_IN if one.is_on(settings)))),
    needs_other_counts=True,
    build=_build,
    with_lost_rows=lambda _, new, stored: new.unionByName(stored).distinct(),
)
