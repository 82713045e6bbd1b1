"""A standalone master and two workers on loopback. Their Python has no package but those of the standard library."""

import json
import os
import signal
import subprocess
import venv
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests import scenario
from tests.command import command_line, table, uth
from tests.processes import QUICK_JVM, free_port, wait_for
from tests.servers import DIST, SPARK_HOME, delta_jars

pytestmark = pytest.mark.cluster


def state_of(port):
    with suppress(httpx.HTTPError, json.JSONDecodeError):
        return httpx.get(f"http://127.0.0.1:{port}/json/").json()
    return {}


@pytest.fixture
def cluster(tmp_path):
    """Gives the master's URL, its web port, and the environment of its processes."""
    venv.create(tmp_path / "bare")
    env = {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ} | {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": str(tmp_path / "bare" / "bin" / "python"),
        "JAVA_TOOL_OPTIONS": QUICK_JVM,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    port, web_port = free_port(), free_port()
    url = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(role, *arguments):
            command = [SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
            log = stack.enter_context((tmp_path / "daemons.log").open("a"))
            process = subprocess.Popen(
                [*command, *map(str, arguments)], env=env, cwd=tmp_path, stdout=log, stderr=log, start_new_session=True
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)

        start("master.Master", "--port", port, "--webui-port", web_port)
        wait_for(lambda: state_of(web_port))
        for name in "ab":
            start(
                "worker.Worker", "--cores", 1, "--memory", "1g", "--webui-port", 0, "--work-dir", tmp_path / name, url
            )
        wait_for(lambda: state_of(web_port).get("aliveworkers") == 2)
        yield url, web_port, env


def test_submitted_jobs_keep_their_configuration_and_give_the_local_runs_bytes(first_run, cluster, tmp_path):
    url, web_port, env = cluster
    house = scenario.prepare(tmp_path)
    (tmp_path / "input" / "label_snapshot.csv").write_text('tweetId,labelType\n5,"SPAM"\n')  # parsed in Python
    conf = {"ui.enabled": "false", "sql.shuffle.partitions": 2, "databricks.delta.snapshotPartitions": 1}

    def submit(*words, **options):
        spark = command_line(
            *(f"--conf=spark.{key}={value}" for key, value in conf.items()),
            master=url,
            name="given",
            jars=delta_jars(),
            py_files=DIST / "uth.zip",
        )
        command = [
            SPARK_HOME / "bin" / "spark-submit",
            *spark,
            DIST / "submit.py",
            *command_line(*words, **options, **house),
        ]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout + done.stderr

    assert "is taken as a path on each node's own disk" in submit("daily", input=tmp_path / "input", **scenario.DAYS)
    submit("monthly", month="2026-07", as_of=scenario.DAYS["to"])
    uth("publish", month="2026-07", input=tmp_path / "input", **house)
    submit("export", to_table=True, **scenario.SERVED)  # this one runs our Python on the executors

    local = scenario.result_of(first_run[1])
    assert scenario.result_of(house) == local
    rendered = [row["reportJson"] for row in table(house["warehouse"], "reports")]
    assert rendered == [json.loads(line)["reportJson"] for line in local["export"].splitlines()]
    state = state_of(web_port)
    assert [app["name"] for app in state["completedapps"] + state["activeapps"]] == ["given"] * 3
    assert all(list((tmp_path / worker).glob("*/*/uth.zip")) for worker in "ab")
