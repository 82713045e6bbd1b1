"""Real processes, stopped and killed. Set KILLS to try more than one random moment."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest

from tests.command import attempt, command_line, uth
from tests.processes import QUICK_SPARK, UTH, wait_for
from tests.scenario import DAYS, SETTINGS, result_of

pytestmark = pytest.mark.faults


@pytest.fixture(scope="module")
def clean(first_run):
    return result_of(first_run[1])


@contextmanager
def frozen(when, *words, **options):
    """Runs a command until a condition holds and stops it there, its JVM too. At the end of the block it is killed."""
    options["config"].write_text(
        SETTINGS + "[spark.conf]\n" + "".join(f'"{k}" = "{v}"\n' for k, v in QUICK_SPARK.items())
    )
    with subprocess.Popen([*UTH, *command_line(*words, **options)], start_new_session=True) as process:
        try:
            wait_for(lambda: when() or process.poll() is not None)
            assert process.returncode is None, "it ended before the moment came"
            os.killpg(process.pid, signal.SIGSTOP)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def count_files(folder):
    return sum(len(names) for _, _, names in os.walk(folder))


@pytest.mark.on_spark
def test_a_day_killed_between_its_tables_is_not_run_and_keeps_other_runs_out_until_it_dies(house, tmp_path, clean):
    warehouse, daily = house["warehouse"], {"input": tmp_path / "input"} | DAYS | house
    with frozen(lambda: list(warehouse.glob("daily_*/_delta_log/*1.json")), "daily", **daily):
        assert "another run is writing" in attempt("daily", **daily).refusal(1)
    status = uth("status", json=True, **house).json
    assert (status["daysRun"], status["unfinished"]) == ([], [{"from": DAYS["from_"], "to": DAYS["to"]}])
    assert "have not run" in attempt("monthly", month="2026-07", as_of=DAYS["to"], **house).refusal()
    uth("daily", **daily)
    uth("monthly", month="2026-07", as_of=DAYS["to"], **house)
    assert result_of(house) == clean


def test_a_killed_publish_leaves_the_old_month_served(house, tmp_path, clean):
    before = uth("status", json=True, **house).json
    with closing(sqlite3.connect(house["warehouse"] / "serving.sqlite")) as db:

        def half_loaded():
            staged = "SELECT version FROM uth_versions WHERE published_at_ms IS NULL"
            return db.execute(f"SELECT 1 FROM uth_values WHERE version IN ({staged})").fetchall()

        with frozen(half_loaded, "publish", month="2026-07", input=tmp_path / "input", **house):
            assert result_of(house) == clean
    assert (uth("status", json=True, **house).json, result_of(house)) == (before, clean)
    uth("publish", month="2026-07", **house)
    assert result_of(house) == clean


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILLS", "1"))))
def test_a_first_run_killed_at_any_point_and_run_again_gives_a_clean_runs_result(house, tmp_path, clean, seed):
    moment = random.Random(seed).randrange(1, count_files(house["warehouse"]) - 3)
    shutil.rmtree(house["warehouse"])
    run = {"input": tmp_path / "input"} | DAYS | house
    with frozen(lambda: count_files(house["warehouse"]) >= moment, "run", **run):
        pass
    uth("run", **run)
    assert result_of(house) == clean
