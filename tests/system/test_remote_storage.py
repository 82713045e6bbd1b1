"""Warehouses on a real S3 server and on a real HDFS."""

import json
import os
import signal
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import scenario
from tests.command import attempt, command_line, uth
from tests.processes import QUICK_SPARK, UTH, wait_for
from tests.scenario import DAYS, ERASED, SERVED, SETTINGS
from tests.servers import hdfs_server, s3_for_fsspec, s3_for_spark
from uth_idl.errors import UthError
from uth_idl.settings import SparkSettings
from uth_jobs.engine import engine_of
from uth_jobs.engine.conf import configured
from uth_jobs.engine.session import start
from uth_jobs.planning.manifest import Manifest
from uth_jobs.warehouse.lease import Lease
from uth_jobs.warehouse.manifest_storage import RemoteStorage

pytestmark = pytest.mark.remote_storage


@pytest.fixture(scope="module")
def conf(s3):
    return QUICK_SPARK | s3_for_spark(s3) | {"spark.hadoop.dfs.replication": "1"}


@pytest.fixture(scope="module")
def spark(conf):
    """In place of the usual session, since a JVM's class path is fixed at its start."""
    with start(SparkSettings(master="local[2]", driver_memory="2g", conf=conf)) as session:
        yield session


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with hdfs_server(tmp_path_factory.mktemp("hdfs")) as uri:
        yield uri


@pytest.fixture(params=["hdfs", "s3 by Hadoop", "s3 by fsspec"])
def place(request, spark, s3, monkeypatch):
    """The files, and an unused location among them."""
    root = request.getfixturevalue("hdfs") if request.param == "hdfs" else "s3a://uth"
    if request.param != "s3 by fsspec":
        return engine_of(spark).files, f"{root}/{uuid.uuid4().hex}"
    from uth_jobs.engine.fsspec_files import FsspecFiles

    for name, value in s3_for_fsspec(s3).items():
        monkeypatch.setenv(name, value)
    return FsspecFiles(), f"{root}/{uuid.uuid4().hex}"


def test_a_reader_always_finds_a_whole_manifest_and_never_an_older_one(place):
    storage, done, seen = RemoteStorage(*place), threading.Event(), []
    storage.save(Manifest(1))

    def read():
        while not done.is_set():
            seen.append(RemoteStorage(*place).load().observation_days)

    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read)
        try:
            for number in range(2, 12):
                storage.save(Manifest(number))
        finally:
            done.set()
    reading.result()
    assert seen and seen == sorted(seen) and storage.load().observation_days == 11


@pytest.mark.parametrize("left", [None, b"", b'{"days": {'], ids=["deleted", "empty", "cut off"])
def test_after_a_crash_the_next_save_does_not_touch_the_only_copy_first(place, left, monkeypatch):
    files, location = place
    storage, create = RemoteStorage(files, location), files.create
    storage.save(Manifest(1))
    files.delete(f"{location}/manifest.json")
    if left is not None:
        create(f"{location}/manifest.json", left, overwrite=True)

    def crash_in_the_draft(name, data, overwrite):
        create(name, data[:9] if name.endswith(".new") else data, overwrite=overwrite)
        assert not name.endswith(".new"), "crash"

    monkeypatch.setattr(files, "create", crash_in_the_draft)
    with pytest.raises(AssertionError, match="crash"):
        storage.save(Manifest(2))
    assert storage.load().observation_days == 1


def test_of_writers_that_start_together_exactly_one_gets_the_lock(place):
    start_line, finish_line = threading.Barrier(4), threading.Barrier(4)

    def contend(_):
        start_line.wait()
        try:
            with Lease(*place, seconds=6).held():
                finish_line.wait(60)
                return "held"
        except UthError as error:
            finish_line.wait(60)
            return str(error)[:22]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(contend, range(4))) == ["another run is writing"] * 3 + ["held"]
    with Lease(*place, seconds=3600).held():  # it was freed, so there is no wait
        pass


def test_the_lock_is_freed_though_the_connection_breaks_once(place, monkeypatch):
    files, location = place

    def broken(*arguments, **options):
        monkeypatch.setattr(files, "create", create)
        raise ConnectionError

    with Lease(files, location, seconds=3600).held():
        create = files.create
        monkeypatch.setattr(files, "create", broken)
    assert files.read(f"{location}/_locks/1") == b"free"


def test_a_silent_holder_loses_the_lock_and_cannot_write_when_it_wakes(place):
    asleep, other = RemoteStorage(*place, lock_seconds=3600), RemoteStorage(*place, lock_seconds=1)
    with asleep.locked(), other.locked():
        other.save(Manifest(2))
        with pytest.raises(UthError, match="another took over"):
            asleep.save(Manifest(1))
    assert other.load().observation_days == 2


@pytest.fixture
def house(conf, tmp_path):
    lines = "".join(f"{json.dumps(key)} = {json.dumps(value)}\n" for key, value in conf.items())
    more = f'[store]\nurl = "serving.sqlite"\n[warehouse]\nlock_seconds = 12\n[spark.conf]\n{lines}'
    (tmp_path / "uth.toml").write_text(SETTINGS + more)
    return {"warehouse": f"s3a://uth/{uuid.uuid4().hex}", "config": tmp_path / "uth.toml"}


def test_on_s3_a_killed_run_keeps_others_out_until_its_lock_expires_and_the_retry_is_right(
    spark, s3_input, house, tmp_path
):
    storage, daily = RemoteStorage(engine_of(spark).files, house["warehouse"]), {"input": s3_input} | DAYS | house
    with subprocess.Popen([*UTH, *command_line("daily", **daily)], start_new_session=True) as first:
        try:
            wait_for(lambda: first.poll() is not None or storage.files.children(f"{house['warehouse']}/_locks"))
            assert "another run is writing" in attempt("daily", **daily).refusal(1)
            wait_for(lambda: first.poll() is not None or storage.load())
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert uth("status", json=True, **house).json["unfinished"] == [{"from": DAYS["from_"], "to": DAYS["to"]}]

    assert "so this one takes over" in uth("daily", **daily).err
    uth("monthly", month="2026-07", as_of=DAYS["to"], **house)
    uth("publish", month="2026-07", input=s3_input, **house)
    local = scenario.prepare(tmp_path / "local")
    on_sail = [*UTH, *command_line("run", input=tmp_path / "local" / "input", **DAYS, **local)]
    subprocess.run(on_sail, env=os.environ | {"UTH_ENGINE": "sail"}, check=True)
    assert uth("export", **house, **SERVED).out == uth("export", **local, **SERVED).out != ""

    uth("suspend", user=1, **house)
    uth("erase", user=ERASED, **house)
    assert storage.suspensions() == {1}
    assert [json.loads(line)["userId"] for line in uth("export", **house, **SERVED).out.splitlines()] == ["2"]
    every_file = (
        spark.read.option("recursiveFileLookup", True).option("pathGlobFilter", "*.parquet").schema("userId long")
    )
    with configured(spark, "spark.databricks.delta.formatCheck.enabled", "false"):
        for name in ("daily_post_labels", "user_months", "users"):
            held = {row.userId for row in every_file.parquet(f"{house['warehouse']}/{name}").collect()}
            assert 2 in held and ERASED not in held


def test_sigterm_frees_the_lock_at_once(spark, s3_input, house):
    files, command = engine_of(spark).files, command_line("daily", input=s3_input, **DAYS, **house)
    with subprocess.Popen([*UTH, *command]) as run:
        wait_for(lambda: run.poll() is not None or files.children(f"{house['warehouse']}/_locks"))
        first = files.read(f"{house['warehouse']}/_locks/1")
        wait_for(lambda: run.poll() is not None or files.read(f"{house['warehouse']}/_locks/1") != first)
        run.terminate()
    assert (run.returncode, files.read(f"{house['warehouse']}/_locks/1")) == (143, b"free")
