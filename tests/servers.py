"""Real servers of the tests' own, on loopback: Spark Connect, S3 and HDFS."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pyspark

from tests.processes import QUICK_JVM, free_port, wait_for

DIST = Path(__file__).parents[1] / "dist"
SPARK_HOME = Path(pyspark.__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "uth-tests")
"""What takes long to download stays here between runs."""

S3_JARS = (
    "org.apache.hadoop:hadoop-aws:3.5.0",
    "software.amazon.awssdk:bundle:2.35.4",
    "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1",
)
S3_KEY, S3_SECRET = "tests", "a-secret-for-tests"


def jar(coordinates):
    """From Maven Central, by the Ivy that Spark ships."""
    group, name, version = coordinates.split(":")
    file = CACHE / "jars" / f"{name}-{version}.jar"
    if not file.exists():
        ivy = ["java", "-cp", f"{SPARK_HOME}/jars/*", "org.apache.ivy.Main", "-error", "-cache", CACHE / "ivy"]
        wanted = ["-dependency", group, name, version, "-notransitive", "-confs", "master"]
        subprocess.run([*ivy, *wanted, "-retrieve", f"{file.parent}/[artifact]-[revision].[ext]"], check=True)
        shutil.rmtree(CACHE / "ivy")
    return file


def delta_jars():
    jars = list(DIST.glob("jars/*.jar"))
    assert jars, "these tests need `make dist`"
    return ",".join(map(str, jars))


def _weed():
    program = shutil.which("weed") or CACHE / "seaweedfs" / "bin" / "weed"
    if not Path(program).exists():
        assert shutil.which("micromamba"), "these tests need SeaweedFS's `weed`, or micromamba to install it"
        install = ["micromamba", "create", "-y", "-q", "-p", CACHE / "seaweedfs", "-c", "conda-forge", "seaweedfs"]
        subprocess.run(install, check=True)
    return program


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    time.sleep(0.2)
    return False


@contextmanager
def running(command, folder, port, env=None):
    """A process with all that it starts, from when it listens on the port until the end of the block."""
    log = folder / f"{port}.log"
    with log.open("w") as printed:
        options = {"env": env, "cwd": folder, "stdout": printed, "stderr": printed, "start_new_session": True}
        with subprocess.Popen(list(map(str, command)), **options) as process:
            try:
                wait_for(lambda: process.poll() is not None or _listens(port))
                assert process.returncode is None, log.read_text()[-3000:]
                yield
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def s3_server(folder):
    """Gives its address. It has the bucket `uth`."""
    identity = {"name": "tests", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = ports | {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": folder, "s3.config": "s3.json"}
    options |= {"s3.port.iceberg": 0, "master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.max": 32}
    command = [_weed(), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with running(command, folder, ports["s3.port"]):
        probe = f"http://127.0.0.1:{ports['filer.port']}/buckets/uth/ready"
        wait_for(lambda: httpx.put(probe, content=b"yes", timeout=60).is_success)
        yield f"http://127.0.0.1:{ports['s3.port']}"


def s3_for_spark(address):
    options = {
        "endpoint": address,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": S3_KEY,
        "secret.key": S3_SECRET,
    }
    class_path = {"spark.driver.extraClassPath": os.pathsep.join(str(jar(name)) for name in S3_JARS)}
    return {f"spark.hadoop.fs.s3a.{name}": value for name, value in options.items()} | class_path


def s3_for_fsspec(address):
    keys = {"AWS_ACCESS_KEY_ID": S3_KEY, "AWS_SECRET_ACCESS_KEY": S3_SECRET, "AWS_DEFAULT_REGION": "us-east-1"}
    return keys | {"AWS_ENDPOINT_URL": address, "AWS_EC2_METADATA_DISABLED": "true"}


@contextmanager
def hdfs_server(folder):
    """A name node and a data node. Gives their URI."""
    name_port, data_port, web_port = free_port(), free_port(), free_port()
    uri = f"hdfs://127.0.0.1:{name_port}"
    any_port = ("dfs.datanode.http.address", "dfs.datanode.ipc.address")
    conf = dict.fromkeys(any_port, "127.0.0.1:0") | {"fs.defaultFS": uri, "hadoop.tmp.dir": folder}
    conf |= {"dfs.datanode.address": f"127.0.0.1:{data_port}", "dfs.datanode.hostname": "127.0.0.1"}
    conf["dfs.namenode.http-address"] = f"127.0.0.1:{web_port}"
    class_path = f"{SPARK_HOME}/jars/*{os.pathsep}{jar('org.apache.hadoop:hadoop-client-minicluster:3.5.0')}"

    def node(name):
        main = f"org.apache.hadoop.hdfs.server.{name.lower()}.{name}"
        return [
            "java",
            *QUICK_JVM.split(),
            "-cp",
            class_path,
            main,
            *(f"-D{key}={value}" for key, value in conf.items()),
        ]

    subprocess.run([*node("NameNode"), "-format"], check=True, capture_output=True, cwd=folder)
    with running(node("NameNode"), folder, name_port), running(node("DataNode"), folder, data_port):
        live = f"http://127.0.0.1:{web_port}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        wait_for(lambda: httpx.get(live).json()["beans"][0]["NumLiveDataNodes"], seconds=60)
        yield uri


def _python_without_uth(folder):
    """It has the libraries of this environment, but not our packages, which an editable install adds by a .pth file."""
    venv.create(folder / "python")
    (site,) = (folder / "python").glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(str(SPARK_HOME.parent))
    return folder / "python" / "bin" / "python"


@contextmanager
def connect_server(folder, conf=None):
    """A Spark Connect server that has Delta, and none of our code. Gives its address."""
    port = free_port()
    given = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.sql.shuffle.partitions": 1,
        # Each command is a new session, for which the server would compile its code again.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.log.level": "WARN",
        "spark.driver.memory": "3g",
        "spark.driver.extraJavaOptions": QUICK_JVM,
    } | (conf or {})
    command = [
        *(SPARK_HOME / "bin" / "spark-submit", "--master", "local[2]"),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *("--jars", delta_jars()),
        *(f"--conf={key}={value}" for key, value in given.items()),
    ]
    env = {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ}
    env |= {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
    with running(command, folder, port, env | {"PYSPARK_PYTHON": str(_python_without_uth(folder))}):
        yield f"sc://127.0.0.1:{port}"
