"""What is stored: the Delta tables, the manifest and its lock, and the serving stores that belong to them."""

from uth_jobs.warehouse.house import Warehouse

__all__ = ["Warehouse"]
