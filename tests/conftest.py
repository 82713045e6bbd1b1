import shutil
import uuid

import psycopg
import pytest
from hypothesis import settings
from pyspark.sql import is_remote

from tests import scenario
from tests.command import uth
from tests.postgres import postgres_server
from tests.processes import QUICK_SPARK
from tests.servers import S3_KEY, S3_SECRET, s3_server
from uth_idl.settings import SparkSettings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    """The one session of a test run. Commands that run in this process find it and use it."""
    from uth_jobs.engine.session import start

    session = start(SparkSettings(master="local[2]", driver_memory="2g", conf=QUICK_SPARK))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def classic(spark):
    """For tests that look into Spark's JVM."""
    if is_remote():
        pytest.skip("this engine has no JVM")
    return spark


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres.rpartition('/')[0]}/{name}"


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as address:
        yield address


@pytest.fixture(scope="session")
def s3_input(s3, tmp_path_factory):
    """The scenario's input, on that server."""
    import s3fs

    folder = scenario.july_world().write(tmp_path_factory.mktemp("upload"))
    system = s3fs.S3FileSystem(
        key=S3_KEY, secret=S3_SECRET, endpoint_url=s3, client_kwargs={"region_name": "us-east-1"}
    )
    for file in folder.rglob("*.parquet"):
        system.pipe_file(f"uth/input/{file.relative_to(folder)}", file.read_bytes())
    return "s3a://uth/input"


@pytest.fixture(scope="session")
def first_run(spark, tmp_path_factory):
    """One `uth run` of the scenario: its folder, the options for it, and what it printed. Do not change it."""
    folder = tmp_path_factory.mktemp("first run")
    house = scenario.prepare(folder)
    return folder, house, uth("run", input=folder / "input", **house, **scenario.DAYS)


@pytest.fixture
def house(first_run, tmp_path):
    """The options for a copy of that warehouse. Its input and settings lie beside it."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    return {"warehouse": tmp_path / "warehouse", "config": tmp_path / "uth.toml"}
