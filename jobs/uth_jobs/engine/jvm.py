"""Starts Spark with Delta: quietly on this machine, and with what it was given under spark-submit."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyspark
from delta import configure_spark_with_delta_pip
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from uth_idl.errors import Refused, UthError
from uth_idl.settings import SparkSettings
from uth_jobs.engine import small_runs
from uth_jobs.engine.base import ANY_SESSION
from uth_jobs.engine.class_archive import ClassArchive
from uth_jobs.engine.failures import is_submitted

log = logging.getLogger(__name__)

_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_OLDEST_JAVA = 17
_JAVA_OPTIONS = "spark.driver.defaultJavaOptions"

# Delta's dependencies that Spark already ships, or that only Unity Catalog needs: 75 of 87 MB.
_UNUSED_PACKAGES = (
    "com.fasterxml.jackson.core:jackson-annotations",
    "com.fasterxml.jackson.core:jackson-core",
    "com.fasterxml.jackson.core:jackson-databind",
    "com.fasterxml.jackson.datatype:jackson-datatype-jdk8",
    "io.delta:delta-kernel-defaults",
    "io.delta:delta-kernel-unitycatalog",
    "io.unitycatalog:unitycatalog-client",
    "io.unitycatalog:unitycatalog-hadoop",
    "org.apache.hadoop:hadoop-client-runtime",
    "org.roaringbitmap:RoaringBitmap",
    "org.slf4j:slf4j-api",
)

_ONE_MACHINE = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.shuffle.partitions": str(max(96, 4 * (os.cpu_count() or 1))),
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "8m",
    "spark.sql.objectHashAggregate.sortBased.fallbackThreshold": "200000",  # lists of such a partition fit in memory
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(os.cpu_count() or 1),
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
}

_ANY_SESSION = ANY_SESSION | {
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.codegen.hugeMethodLimit": "8000",  # the JVM only interprets a longer method, and a row's checks are one
}
_LISTS = ("spark.jars", "spark.jars.packages", "spark.jars.excludes", "spark.sql.extensions")
"""What the settings give for these is added to ours, which Delta needs."""

_OWN_SESSION = _ANY_SESSION | {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    _JAVA_OPTIONS: "-XX:+UseParallelGC -XX:+UseTransparentHugePages",
    "spark.driver.maxResultSize": "0",
    "spark.sql.artifact.isolation.enabled": "false",  # or generated code is compiled again for each class loader
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.sql.codegen.aggregate.map.twolevel.enabled": "false",  # it helps few groups, and ours are millions
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.icu.caseMappings.enabled": "false",  # its tables take seconds to load
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.sql.session.timeZone": "UTC",
}

_FOR_A_RUN_OF_MINUTES = (
    "-XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000 -XX:Tier4CompileThreshold=150000"
    " -XX:MaxInlineLevel=6 -XX:InlineSmallCode=1000 -XX:FreqInlineSize=150 -XX:MetaspaceSize=400m"
)
"""Java's defaults suit a server. With them, a third of a day's processor time goes into compiling."""


def _java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if java is None:
        place = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise UthError(f"Java {_OLDEST_JAVA} or later is needed, and there is no java {place}")
    return java


def _unfetched(printed: str) -> str:
    named = re.search(r"(?:unresolved dependency|download failed): ([\w.-]+)#([\w.-]+)", printed)
    return f"{named[1]}:{named[2]}" if named else "Delta"


def _why_not_started(printed: str) -> str:
    banner = subprocess.run([_java(), "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "((\d+)[^"]*)"', banner)
    if not version or int(version[2]) < _OLDEST_JAVA:
        return f"Java {_OLDEST_JAVA} or later is needed, and {_java()} is {version[1] if version else 'not usable'}"
    if "unresolved dependency" in printed or "download failed" in printed:
        return f"{_unfetched(printed)} could not be fetched from Maven Central; put the jars in [spark] jars"
    causes = re.findall(r"^(?:Error|Invalid|Exception|Unrecognized).*", printed, re.MULTILINE)
    return f"Spark did not start: {causes[0] if causes else 'run again with --verbose to see why'}"


@contextmanager
def _children_print_to(sink: IO[bytes]) -> Iterator[None]:
    """A process started inside this block keeps `sink` as its stdout and stderr."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        for stream in saved:
            os.dup2(sink.fileno(), stream)
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)


def _joined(*lists: str) -> str:
    return ",".join(dict.fromkeys(item.strip() for items in lists for item in items.split(",") if item.strip()))


def _submitted() -> SparkSession.Builder:
    SparkContext._ensure_initialized()
    given = SparkConf()
    builder = SparkSession.Builder().config(
        "spark.sql.extensions", _joined(given.get("spark.sql.extensions", ""), _EXTENSION)
    )
    return builder.config(map={key: value for key, value in _ANY_SESSION.items() if not given.contains(key)})


def class_archive(settings: SparkSettings) -> ClassArchive:
    return ClassArchive(_java(), settings.driver_memory)


def _own(settings: SparkSettings, verbose: bool, classes: ClassArchive | None = None) -> SparkSession.Builder:
    builder = SparkSession.Builder().appName("uth").master(settings.master)
    conf = _OWN_SESSION | {"spark.sql.extensions": _EXTENSION, "spark.driver.memory": settings.driver_memory}
    conf["spark.log.level"] = "WARN" if verbose else "OFF"
    if settings.master.startswith("local"):
        conf |= _ONE_MACHINE
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if classes:
        conf |= small_runs.CONF
        conf[_JAVA_OPTIONS] += f" {small_runs.QUICK_COMPILER} {classes.java_options()}"
    else:
        conf[_JAVA_OPTIONS] += f" {_FOR_A_RUN_OF_MINUTES}"
    if settings.jars:
        jars = sorted(Path(settings.jars).glob("*.jar"))
        if not any("delta-spark" in jar.name for jar in jars):
            raise Refused(f"[spark] jars: there is no delta-spark jar in {settings.jars}")
        conf["spark.jars"] = ",".join(jar.absolute().as_uri() for jar in jars)
    else:
        conf["spark.jars.packages"] = configure_spark_with_delta_pip(SparkSession.Builder())._options[
            "spark.jars.packages"
        ]
        conf["spark.jars.excludes"] = ",".join(_UNUSED_PACKAGES)
    added = {key: _joined(conf.get(key, ""), settings.conf[key]) for key in _LISTS if key in settings.conf}
    return builder.config(map={**conf, **settings.conf, **added})


def start_jvm(settings: SparkSettings, *, verbose: bool = False, small_run: ClassArchive | None = None) -> SparkSession:
    """With `small_run`, it is tuned for little data, and uses that archive."""
    if is_submitted():
        return _submitted().getOrCreate()
    _java()
    # Spark's scripts would otherwise look for it with whichever python3 is on PATH.
    os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
    builder = _own(settings, verbose, small_run)
    log.info("starting Spark")
    with tempfile.TemporaryFile() as printed:
        try:
            with _children_print_to(sys.stderr.buffer if verbose else printed):
                return builder.getOrCreate()
        except PySparkRuntimeError as error:
            printed.seek(0)
            raise UthError(_why_not_started(printed.read().decode(errors="replace"))) from error
