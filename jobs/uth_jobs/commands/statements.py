"""`uth statements`: a statement of reasons for each decision of some days."""

from pathlib import Path

from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_jobs.running import decisions
from uth_jobs.warehouse import Warehouse, tables
from uth_reporting.statements.batches import Written, write_batches
from uth_reporting.statements.drafting import Decided, Drafter


def write_statements(warehouse: Warehouse, days: Days, folder: Path, drafter: Drafter) -> Written:
    """This process holds the decisions of one day at a time."""
    accounts = warehouse.read(tables.USERS).select("userId", "createdAtMsec")
    created = F.when(F.isnull("postId"), F.col("createdAtMsec")).otherwise(F.col("postCreatedMs"))
    with decisions.started_in(warehouse, days) as (found, _):
        decided = found.join(accounts, "userId", "left").select(
            "userId", "postId", "label", "source", "startedMs", F.element_at("steps", 1)["expiresMs"], created
        )
        in_order = (Decided(*row) for row in decided.orderBy("startedMs").toLocalIterator())
        return write_batches(folder, days, in_order, drafter)
