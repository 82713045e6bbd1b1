"""`uth forget`: makes days as if they had never run."""

from uth_idl.days import Days, Month
from uth_idl.errors import Refused
from uth_jobs.planning.planner import plan_forget
from uth_jobs.running.runner import Runner
from uth_jobs.warehouse import Warehouse


def forget(warehouse: Warehouse, days: Days) -> list[Month]:
    """Safe to repeat if it was cut short. Gives the months that were built from the days, and are gone too."""
    warehouse.require_days()
    with warehouse.writing():
        manifest = warehouse.manifest
        held = [day for day in manifest.runs() if day in days]
        if not held:
            raise Refused(f"{days} has not run in {warehouse.location}, whose days are {manifest.span}")
        months = manifest.months_built_from(Days(held[0], held[-1]))
        Runner(warehouse).carry_out(plan_forget(manifest, Days(held[0], held[-1])))
        return months
