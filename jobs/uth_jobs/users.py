"""The `users` dataset, as one row for each user."""

from typing import NamedTuple

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uth_idl.structs import fields, inputs
from uth_jobs.accounting import Accounting, tally
from uth_jobs.fates import fate
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.layout import FILE
from uth_jobs.inputs.listing import PARTITION
from uth_jobs.schemas import select_as


def current_users(users: DataFrame) -> DataFrame:
    """A user's newest `date=` partition holds. Rows that still disagree give the greatest of each field."""
    dump = F.regexp_extract(FILE, rf"(?i)/{PARTITION}=([0-9-]+)/", 1)
    dated = users.withColumn("dump", dump).withColumn("newest", F.max("dump").over(Window.partitionBy("userId")))
    values = [F.max(field.name).alias(field.name) for field in fields(inputs.User) if field.name != "userId"]
    return select_as(dated.where(F.col("dump") == F.col("newest")).groupBy("userId").agg(*values), inputs.User)


class CheckedUsers(NamedTuple):
    rows: DataFrame
    accounting: Accounting


def read_checked(folder: Inputs) -> CheckedUsers | None:
    """The input's users, or None if it has no such dataset."""
    found = folder.read(datasets.USERS)
    if found.root is None:
        return None
    accounting = Accounting("users")
    accounting.settle(
        [tally(found.rows.withColumn("fate", fate({})), found)], [found], folder.settings.max_reject_share
    )
    return CheckedUsers(current_users(found.valid), accounting)
