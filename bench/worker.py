"""Runs one contender's steps in a process of its own, and prints a line of JSON for each."""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from uth_idl.days import Days, Month, parse_day
from uth_idl.settings import ReportSettings, Settings, StoreSettings


def _days(step: dict[str, Any]) -> Days:
    return Days(parse_day(step["first"]), parse_day(step["last"]))


class OnSpark:
    def __init__(self) -> None:
        from uth_jobs.engine.session import start

        os.environ["UTH_ENGINE"] = "spark"
        self.spark: Any = start(Settings().spark)
        self.stages_seen = -1

    def run(self, step: dict[str, Any]) -> None:
        from bench import original_plan
        from uth_jobs.commands.publish import publish_months, run_monthly
        from uth_jobs.commands.run import run_daily
        from uth_jobs.running.publish import Review
        from uth_jobs.warehouse import Warehouse

        if step["job"] == "original":
            return original_plan.daily(self.spark, Path(step["input"]), _days(step).last, Path(step["out"]))
        settings = replace(
            Settings(),
            report=ReportSettings(sections=tuple(step.get("sections", ()))),
            store=StoreSettings(step.get("store")),
        )
        house, month = Warehouse(self.spark, step["out"], settings), Month.of(_days(step).first)
        if step["job"] == "daily":
            run_daily(house, step["input"], _days(step))
        elif step["job"] == "monthly":
            run_monthly(house, month, _days(step).last)
        else:
            publish_months(house, [month], step.get("input"), Review())

    def profile(self) -> list[dict[str, Any]]:
        """The stages since the last call."""
        context = self.spark.sparkContext
        context._jsc.sc().listenerBus().waitUntilEmpty()
        no_quantiles, any_status = (
            context._gateway.new_array(context._jvm.double, 0),
            context._jvm.java.util.ArrayList(),
        )
        listed = context._jsc.sc().statusStore().stageList(None, False, False, no_quantiles, any_status)
        new = [stage for place in range(listed.size()) if (stage := listed.apply(place)).stageId() > self.stages_seen]
        self.stages_seen = max((stage.stageId() for stage in new), default=self.stages_seen)
        return [
            {
                "core_seconds": stage.executorRunTime() / 1000,
                "rows_in": stage.inputRecords() + stage.shuffleReadRecords(),
                "rows_out": stage.outputRecords() + stage.shuffleWriteRecords(),
                "shuffle_bytes": stage.shuffleWriteBytes(),
            }
            for stage in reversed(new)
        ]


class OnDuckDb:
    def __init__(self) -> None:
        from bench import in_duckdb

        self.sql = in_duckdb

    def run(self, step: dict[str, Any]) -> None:
        if step["job"] == "daily":
            self.sql.daily(Path(step["input"]), _days(step).last, Path(step["out"]))
        else:
            self.sql.monthly(Path(step["input"]), _days(step), Path(step["out"]))

    def profile(self) -> list[dict[str, Any]]:
        return []


ENGINES: dict[str, Callable[[], OnSpark | OnDuckDb]] = {"spark": OnSpark, "duckdb": OnDuckDb}

if __name__ == "__main__":
    engine = ENGINES[sys.argv[1]]()
    start_up = time.time() - psutil.Process().create_time()
    for one in json.loads(sys.argv[2]):
        began = time.perf_counter()
        engine.run(one)
        print(
            json.dumps({"start_up": start_up, "seconds": time.perf_counter() - began, "stages": engine.profile()}),
            flush=True,
        )
