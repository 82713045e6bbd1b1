"""The datasets that a publish looks things up in: `users` and `post_links`, with one row for each key."""

import logging
from typing import NamedTuple

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.structs import fields, inputs
from uth_jobs import tables
from uth_jobs.accounting import Accounting, tally
from uth_jobs.fates import Fate, fate
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.listing import partition_of_row
from uth_jobs.schemas import select_as
from uth_jobs.tables import Table

log = logging.getLogger(__name__)


def current_users(users: DataFrame) -> DataFrame:
    """A user's newest `date=` partition holds. Rows that still disagree give the greatest of each field."""
    dated = users.withColumn("dump", partition_of_row()).withColumn(
        "newest", F.max("dump").over(Window.partitionBy("userId"))
    )
    values = [F.max(field.name).alias(field.name) for field in fields(inputs.User) if field.name != "userId"]
    return select_as(dated.where(F.col("dump") == F.col("newest")).groupBy("userId").agg(*values), inputs.User)


def current_links(links: DataFrame) -> DataFrame:
    return select_as(links.groupBy("tweetId", "userId").agg(F.max("url").alias("url")), inputs.PostLink)


_LOOKUPS = {tables.USERS: (datasets.USERS, current_users), tables.POST_LINKS: (datasets.POST_LINKS, current_links)}


class Lookups(NamedTuple):
    tables: dict[Table, DataFrame]
    accounting: Accounting


def read_checked(folder: Inputs) -> Lookups | None:
    """Those that the input has, or None if it has neither."""
    found = {table: folder.read(dataset) for table, (dataset, _) in _LOOKUPS.items() if folder.locate(dataset)}
    if not found:
        return None
    accounting = Accounting("publish")
    tallies = [tally(source.rows.withColumn("fate", fate({})), source) for source in found.values()]
    accounting.settle(tallies, found.values(), folder.settings.max_reject_share)
    current = {table: _LOOKUPS[table][1](source.valid) for table, source in found.items()}
    if tables.USERS in current and not accounting.fates(datasets.USERS.name)[Fate.COUNTED.name.lower()]:
        log.warning("users has no row, so the users that were loaded before stay")
        del current[tables.USERS]
    return Lookups(current, accounting)
