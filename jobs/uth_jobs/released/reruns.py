"""The comparison of later days with the input, which a survey now does for all days."""

from datetime import date
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl.days import Days, from_yyyymmdd, listed, stretches
from uth_idl.errors import Refused
from uth_jobs.inputs import Inputs
from uth_jobs.planning.reach import reaches
from uth_jobs.planning.request import Request
from uth_jobs.released.manifest import as_format_2
from uth_jobs.running.survey import survey
from uth_jobs.tables.daily import RECIPES
from uth_jobs.warehouse import Warehouse, tables


class TableDay(NamedTuple):
    table: str
    day: date


Digests = dict[TableDay, int]


class Rerun:
    def __init__(self, warehouse: Warehouse, inputs: Inputs, days: Days) -> None:
        self.warehouse, self.inputs, self.days = warehouse, inputs, days
        self.settle()

    def require_posts_of_stale_days(self, eligible_posts: DataFrame) -> None:
        emptied = self.warehouse.read(tables.ELIGIBLE_POSTS).select("authoredYyyymmdd")
        lost = {from_yyyymmdd(day) for (day,) in emptied.subtract(eligible_posts.select("authoredYyyymmdd")).collect()}
        if stale := lost.intersection(self.days, as_format_2(self.warehouse.manifest).stale_days()):
            raise Refused(f"this input has no post for {listed(stretches(stale))}, which had posts and is stale")

    def settle(self) -> None:
        manifest, request, settings = self.warehouse.manifest, Request.by_name(self.days), self.warehouse.settings
        survey(manifest, self.inputs, reaches(manifest, request, settings, RECIPES), request.horizon(settings))
