"""Sail beside Spark."""

import os
import signal
import subprocess

import pyarrow.parquet as pq
import pytest

from tests import scenario
from tests.command import attempt, command_line, contents, uth
from tests.processes import UTH, in_process_of_its_own, wait_for
from tests.scenario import DAYS, ERASED, result_of
from tests.world import PRIVATE
from uth_idl.settings import Settings
from uth_jobs.columns.schemas import select_or_null
from uth_jobs.warehouse import Warehouse, tables


@pytest.fixture
def env(tmp_path):
    """With no Java, and a temporary folder of its own."""
    (tmp_path / "tmp").mkdir()
    return os.environ | {"UTH_ENGINE": "sail", "JAVA_HOME": os.devnull, "TMPDIR": str(tmp_path / "tmp")}


@pytest.mark.on_spark
def test_each_engine_carries_on_what_the_other_wrote(classic, house, tmp_path, env):
    def on_sail(*words, **options):
        in_process_of_its_own(*words, env=env, **options, **house).require_success()

    before, last_days = result_of(house), {"input": tmp_path / "input", "from_": "2026-08-06", "to": DAYS["to"]}
    on_sail("run", **last_days)
    on_sail("maintain")
    assert result_of(house) == before
    on_sail("erase", user=ERASED)
    erased = result_of(house)
    uth("monthly", month="2026-07", as_of=DAYS["to"], **house)
    uth("maintain", **house)
    assert result_of(house) == erased != before
    assert not any(str(ERASED) in text for text in contents(house["warehouse"]))


def test_scratch_files_hold_nothing_private_and_those_of_a_killed_run_go_with_the_next(tmp_path, env):
    house, scratch = scenario.prepare(tmp_path), tmp_path / "tmp"
    run = {"input": scenario.july_world().write_json(tmp_path / "text")} | DAYS | house
    with subprocess.Popen([*UTH, *command_line("run", **run)], env=env) as killed:
        wait_for(lambda: killed.poll() is not None or (house["warehouse"] / "manifest.json").exists())
        killed.send_signal(signal.SIGKILL)
    (left,) = scratch.iterdir()
    assert left.stat().st_mode & 0o077 == 0
    texts = [text.lower() for text in contents(left)]
    assert any("spam" in text for text in texts) and not [word for word in PRIVATE for text in texts if word in text]
    in_process_of_its_own("run", env=env, **run).require_success()
    assert list(scratch.iterdir()) == []


def test_sail_refuses_what_is_not_on_this_machine_by_name(tmp_path, env):
    result = in_process_of_its_own("daily", input="s3a://bucket/in", date="2026-07-01", warehouse=tmp_path, env=env)
    assert 'for s3a://bucket/in, use engine = "spark"' in result.refusal()


def test_an_unknown_engine_is_refused(tmp_path, env):
    assert "unknown engine 'duck'" in in_process_of_its_own("demo", env=env | {"UTH_ENGINE": "duck"}).refusal()
    (tmp_path / "uth.toml").write_text('[spark]\nengine = "duck"')
    assert "unknown engine 'duck'" in attempt("demo", config=tmp_path / "uth.toml").refusal()


def test_a_month_is_stored_in_pieces_that_a_publish_on_spark_can_hold(spark, tmp_path):
    house = Warehouse(spark, str(tmp_path), Settings())
    users = spark.range(150_000, numPartitions=1).withColumnRenamed("id", "userId")
    house.replace(
        tables.USER_MONTHS, select_or_null(users, tables.USER_MONTHS.struct, monthBucket=202607), 202607, 202607
    )
    footers = map(pq.read_metadata, tmp_path.glob("user_months/monthBucket=*/*.parquet"))
    assert max(file.row_group(n).num_rows for file in footers for n in range(file.num_row_groups)) == 100_000
