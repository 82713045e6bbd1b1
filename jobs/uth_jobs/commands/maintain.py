"""`uth maintain`: deletes old rows and files by the retention settings."""

from uth_jobs.planning import retention
from uth_jobs.planning.planner import plan_maintain
from uth_jobs.running.runner import Runner
from uth_jobs.warehouse import Warehouse, tables


def maintain(warehouse: Warehouse) -> list[str]:
    """Gives a line for each thing that it did."""
    limits, done = warehouse.settings.retention, []
    warehouse.require_days()
    with warehouse.writing():
        if through := retention.last_month_of_daily_rows_to_delete(warehouse.manifest, limits):
            done.append(f"daily rows are deleted through {through.last}")
        if before := retention.first_month_kept(warehouse.manifest, limits):
            done.append(f"months before {before} are deleted")
        Runner(warehouse).carry_out(plan_maintain(warehouse.manifest, warehouse.settings))
    count = sum(map(warehouse.has, tables.ALL))
    return [*done, f"compacted {count} tables, and deleted files unused for {limits.old_file_hours} hours"]
