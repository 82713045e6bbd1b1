"""Gives a command its Spark session, on the engine that the settings choose."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from uth_idl.errors import Refused, needing_extra
from uth_idl.settings import ENGINES, SAIL, SparkSettings
from uth_jobs.engine import engine_of
from uth_jobs.engine.class_archive import ClassArchive
from uth_jobs.engine.failures import explained, is_submitted

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 20

warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # of which we use nothing


def remote_of(settings: SparkSettings) -> str | None:
    return settings.remote or os.environ.get("SPARK_REMOTE")


def engine_name(settings: SparkSettings) -> str:
    name = os.environ.get("UTH_ENGINE") or settings.engine
    if name not in ENGINES:
        raise Refused(f"UTH_ENGINE: unknown engine {name!r} (known: {', '.join(ENGINES)})")
    return name


def start(settings: SparkSettings, *, verbose: bool = False, small_run: ClassArchive | None = None) -> SparkSession:
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):  # they print each failed query as JSON
        PySparkLogger.getLogger(name).disabled = not verbose
    if engine_name(settings) == SAIL:
        if remote_of(settings):
            raise Refused("the engine sail runs in this process; unset it, or [spark] remote and SPARK_REMOTE")
        with needing_extra(SAIL):
            from uth_jobs.engine.sail import start_sail
        return start_sail(settings, verbose=verbose)
    if remote := remote_of(settings):
        with needing_extra("connect"):
            from uth_jobs.engine.connect import connect
        return connect(remote, settings.conf)
    from uth_jobs.engine.jvm import start_jvm

    return start_jvm(settings, verbose=verbose, small_run=small_run)


@contextmanager
def _heartbeat(spark: SparkSession) -> Iterator[None]:
    ended, began, engine = threading.Event(), time.monotonic(), engine_of(spark)

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_SECONDS):
            done, tasks = engine.progress()
            log.info("%d s so far%s", time.monotonic() - began, f", {done} of {tasks} tasks done" if tasks else "")

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _active_session() -> SparkSession | None:
    with needing_extra("connect"):  # with SPARK_REMOTE set, this already looks for a Connect session
        return SparkSession.getActiveSession()


def _class_archive(settings: SparkSettings) -> ClassArchive | None:
    """Only a JVM that we start, and that runs the tasks itself, has one."""
    if (
        engine_name(settings) == SAIL
        or remote_of(settings)
        or is_submitted()
        or not settings.master.startswith("local")
    ):
        return None
    from uth_jobs.engine.jvm import class_archive

    return class_archive(settings)


@contextmanager
def spark_session(
    settings: SparkSettings, *, verbose: bool = False, is_small: bool = False, is_whole_run: bool = False
) -> Iterator[SparkSession]:
    """The session that is already active, or one for the length of the block. Spark's failures become UthErrors.

    A small run that `is_whole_run`, from the input to the tables, shows which classes the next will need.
    """
    classes = None
    with explained(), ExitStack() as stack:
        if (spark := _active_session()) is None:
            classes = _class_archive(settings) if is_small else None
            spark = start(settings, verbose=verbose, small_run=classes)
            stack.callback(spark.stop)
        with _heartbeat(spark):
            yield spark
    if classes and is_whole_run:
        classes.save()
