"""Turns Spark's stack traces into one line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import is_remote

from uth_idl.errors import Refused, UthError


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _more_memory() -> str:
    if is_remote():
        return "give the Spark Connect server more"
    return "raise --driver-memory and --executor-memory" if is_submitted() else "raise [spark] driver_memory"


def damaged(file: str) -> Refused:
    return Refused(f"cannot read {file}: it is damaged, cut off, or not what its name says")


def _explain(trace: str) -> UthError:
    # What Spark says about a file that it cannot read may quote a row, so only the file's name is passed on.
    unreadable = r"\[(?:FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER)[.\w]*\].*?file:? (\w+:/\S+?)\.?\s"
    if file := re.search(unreadable, trace):
        return damaged(unquote(file[1]))
    if "OutOfMemoryError" in trace or "Not enough memory to build and broadcast" in trace:
        return UthError(f"Spark ran out of memory; {_more_memory()}, or run fewer days at a time")
    if re.search("Resources exhausted|Not enough memory to continue", trace):
        return UthError('Sail ran out of memory; raise [spark] driver_memory, run fewer days, or use engine = "spark"')
    if re.search(r"(ClassNotFoundException|DATA_SOURCE_NOT_FOUND).*delta|DELTA_CONFIGURE_SPARK_SESSION", trace):
        if is_remote():
            return UthError("the Spark Connect server lacks Delta; start it with Delta's jars, extension and catalog")
        return UthError("Delta's jars are not on Spark's class path; pass them with --jars or --packages")
    causes = re.findall(r"^(?:Caused by)?: (.*)", trace, re.MULTILINE)
    cause = causes[-1] if causes else trace.strip().partition("\n")[0]
    return UthError(f"Spark failed: {cause[:300]} (--verbose shows more)")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        raise _explain(str(error)) from error
