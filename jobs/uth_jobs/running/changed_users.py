"""The table `changed_users`: the people whose served decisions may differ from what the next publish would give."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns.times import day_of
from uth_jobs.planning.serving import has_unpublished_users
from uth_jobs.warehouse import Warehouse, tables


def note(warehouse: Warehouse, subjects: DataFrame) -> None:
    """Of rows with `userId` and `postCreatedMs`. Call it before the change, which may leave no trace of them."""
    manifest = warehouse.manifest
    if manifest.standing is None:  # the next one is whole
        return
    day = day_of(F.col("postCreatedMs")).cast("int").alias("postCreatedDay")
    write = warehouse.append if has_unpublished_users(manifest) else warehouse.overwrite
    write(tables.CHANGED_USERS, subjects.where(F.isnotnull("userId")).select("userId", day).distinct())
    manifest.changed_users = manifest.next_serial()
    warehouse.save_manifest()
