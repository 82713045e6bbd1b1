"""A real Spark Connect server, and a client that can find no Java."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from tests import scenario
from tests.command import table, uth
from tests.processes import in_process_of_its_own
from tests.scenario import DAYS, ERASED, SERVED
from tests.servers import connect_server, s3_for_fsspec, s3_for_spark
from uth_idl import codec
from uth_idl.structs import from_dict, inputs

pytestmark = pytest.mark.connect

REFUSING = [sys.executable, "-m", "tests.refusing_client"]
CHECK = Path(__file__).parents[3] / "shared" / "conformance" / "check.py"


@pytest.fixture(scope="module")
def env(tmp_path_factory, s3):
    few_tasks = {"spark.sql.sources.parallelPartitionDiscovery.parallelism": "8"}  # for VACUUM, where we may not ask
    with connect_server(tmp_path_factory.mktemp("connect"), s3_for_spark(s3) | few_tasks) as remote:
        no_java = {"JAVA_HOME": os.devnull, "PATH": str(Path(sys.executable).parent)}
        yield {**os.environ, "SPARK_REMOTE": remote, "UTH_ENGINE": "spark"} | no_java | s3_for_fsspec(s3)


def test_every_spark_command_gives_the_bytes_of_a_local_run_though_caches_and_properties_are_refused(
    env, first_run, tmp_path
):
    house, folder = scenario.prepare(tmp_path), tmp_path / "input"
    users = [codec.encode(from_dict(inputs.User, row)) for row in scenario.july_world().rows["users"]]
    (folder / "users" / "0.parquet").unlink()
    (folder / "users" / "0.thrift").write_bytes(b"".join(len(user).to_bytes(4) + user for user in users))
    posts = pq.read_table(folder / "posts")
    shutil.rmtree(folder / "posts")
    write_deltalake(folder / "posts", posts)

    def remotely(*words, **options):
        return in_process_of_its_own(*words, program=REFUSING, env=env, **options).require_success()

    remotely("run", input=folder, **DAYS, **house)
    assert scenario.result_of(house) == scenario.result_of(first_run[1])
    remotely("export", to_table=True, **SERVED, **house)
    printed = [json.loads(line)["reportJson"] for line in uth("export", **SERVED, **house).out.splitlines()]
    assert [row["reportJson"] for row in table(house["warehouse"], "reports")] == printed
    assert "SPAM" in remotely("summary", month="2026-07", **house).out
    post = scenario.july_world().rows["posts"][0]["tweetId"]
    assert "decided the source" in remotely("explain", post=post, input=folder).out
    remotely("erase", user=ERASED, **house)
    assert {row["userId"] for row in table(house["warehouse"], "reports")} == {1, 2}
    remotely("forget", date=DAYS["to"], **house)
    assert "compacted" in remotely("maintain", **house).out
    assert uth("status", json=True, **house).json["daysRun"] == [{"from": DAYS["from_"], "to": "2026-08-06"}]


def test_a_warehouse_on_s3_is_reached_through_fsspec(env, s3_input, tmp_path):
    (tmp_path / "uth.toml").write_text('[store]\nurl = "serving.sqlite"')
    house = {"warehouse": "s3a://uth/connect", "config": tmp_path / "uth.toml", "env": env}
    in_process_of_its_own("daily", input=s3_input, date="2026-07-28", **house).require_success()
    status = in_process_of_its_own("status", json=True, **house).json
    assert status["daysRun"] == [{"from": "2026-07-28", "to": "2026-07-28"}]


def test_a_server_that_does_not_answer_is_named_at_once_and_its_token_is_not(env, tmp_path):
    (tmp_path / "uth.toml").write_text('[spark]\nremote = "sc://127.0.0.1:1/;token=hunter2"')
    local = {name: value for name, value in env.items() if name != "SPARK_REMOTE"}
    line = in_process_of_its_own("maintain", warehouse=tmp_path, config=tmp_path / "uth.toml", env=local).refusal(1)
    assert "no Spark Connect server answers at 127.0.0.1:1" in line and "hunter2" not in line


@pytest.mark.skipif(not CHECK.exists(), reason="needs the cases in ../shared")
def test_the_conformance_case_with_the_most_rules_passes(env):
    subprocess.run(
        [sys.executable, CHECK, "edges", "--uth", Path(sys.executable).with_name("uth")], env=env, check=True
    )
