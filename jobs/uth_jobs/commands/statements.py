"""`uth statements`: a statement of reasons for each decision of some days."""

from pathlib import Path

from pyspark.sql import functions as F

from uth_idl.days import Days, parse_day
from uth_idl.decisions import Ending, LeftOut
from uth_jobs.planning import left_out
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
            "userId",
            "postId",
            "label",
            "source",
            "startedMs",
            F.element_at("steps", 1)["expiresMs"],
            created,
            "scope",
            F.col("endedAs").eqNullSafe(Ending.NOTED.value),
        )
        in_order = (Decided(*row) for row in decided.orderBy("startedMs").toLocalIterator())
        unplaced = left_out.of_days(warehouse.manifest.left_out.get(LeftOut.UNPLACED, {}), days)
        return write_batches(
            folder, days, in_order, drafter, {parse_day(day): count for day, count in unplaced.items()}
        )
