"""Turns Spark's stack traces into one line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EACCES, ECONNREFUSED, ECONNRESET, EDQUOT, EMFILE, ENOENT, ENOSPC, EROFS, ETIMEDOUT
from urllib.parse import unquote

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import is_remote

from uth_idl.errors import Refused, UthError
from uth_jobs.columns.faults import MAX_LINE_BYTES

SPARK_ERRORS = (Py4JError, PySparkException)
LINE_TOO_LONG = "exceeds the maximum number of characters"
"""The words of Spark's CSV reader."""
_FAILED_ON_A_VALUE = r"\[(CAST_INVALID_INPUT|CAST_OVERFLOW|CANNOT_PARSE_TIMESTAMP)\]|Cast error|Error parsing timestamp"
_ABOUT_THE_MACHINE = (
    r"(java\.net|java\.nio\.file|org\.apache\.hadoop|software\.amazon|com\.amazonaws)\.[\w.$]+: "
    r"|[\w.]*(FileNotFoundException|ClassNotFoundException|NoClassDefFoundError): "
    r"|([\w.]+: )?\[(DATA_SOURCE_NOT_FOUND|PATH_NOT_FOUND|TABLE_OR_VIEW_NOT_FOUND|UNRESOLVED_\w+|PARSE_SYNTAX_ERROR)"
)
"""How the causes begin that speak of places, classes and names, and never of a row."""
_OF_THE_SYSTEM = "|".join(
    map(os.strerror, (ENOSPC, EDQUOT, EACCES, EROFS, ENOENT, EMFILE, ECONNREFUSED, ECONNRESET, ETIMEDOUT))
)


class FailedExpression(Refused):
    def __init__(self, place: str) -> None:
        super().__init__(
            f"an expression under {place} failed on a row's value; use try_cast and the other try_ functions"
        )


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _more_memory() -> str:
    if is_remote():
        return "give the Spark Connect server more"
    return "raise --driver-memory and --executor-memory" if is_submitted() else "raise [spark] driver_memory"


def damaged(file: str) -> Refused:
    return Refused(f"cannot read {file}: it is damaged, cut off, or not what its name says")


def _deepest_cause(trace: str) -> str:
    causes = re.findall(r"^(?:Caused by)?: (.*)", trace, re.MULTILINE)
    return str(causes[-1]) if causes else trace.strip().partition("\n")[0]


def first_cause(error: Exception) -> str:
    """For a failure before any row was read. Spark's own message may only say that it could not connect."""
    return _deepest_cause(f"{error}\n{getattr(error, '_stackTrace', None) or ''}")


def without_rows(cause: str) -> str:
    """Of an engine's words, only those that cannot have come from a row."""
    if re.match(_ABOUT_THE_MACHINE, cause):
        return cause[:300]
    kind = re.match(r"([a-z][\w.]+\.\w+(Exception|Error)\b:? ?)?(\[[A-Z]+_[A-Z_.]+\])?", cause)
    known = [found[0].strip(": ") for found in (kind, re.search(_OF_THE_SYSTEM, cause)) if found and found[0]]
    return "; ".join([*known, "its own words may quote a row, so only --verbose shows them"])


def _explain(trace: str) -> UthError:
    # What Spark says about a file that it cannot read may quote a row, so only the file's name is passed on.
    unreadable = r"\[(?:FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER)[.\w]*\].*?file:? (\w+:/\S+?)\.?\s"
    if file := re.search(unreadable, trace):
        if LINE_TOO_LONG in trace:
            return Refused(f"cannot read {unquote(file[1])}: a line is longer than {MAX_LINE_BYTES:,} bytes")
        return damaged(unquote(file[1]))
    if re.search(_FAILED_ON_A_VALUE, trace):  # the rest of the message quotes it
        return FailedExpression("[inputs], in a dataset that `uth check` names,")
    if "OutOfMemoryError" in trace or "Not enough memory to build and broadcast" in trace:
        return UthError(f"Spark ran out of memory; {_more_memory()}, or run fewer days at a time")
    if re.search("Resources exhausted|Not enough memory to continue", trace):
        return UthError('Sail ran out of memory; raise [spark] driver_memory, run fewer days, or use engine = "spark"')
    if re.search(r"(ClassNotFoundException|DATA_SOURCE_NOT_FOUND).*delta|DELTA_CONFIGURE_SPARK_SESSION", trace):
        if is_remote():
            return UthError("the Spark Connect server lacks Delta; start it with Delta's jars, extension and catalog")
        return UthError("Delta's jars are not on Spark's class path; pass them with --jars or --packages")
    return UthError(f"Spark failed: {without_rows(_deepest_cause(trace))}")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except SPARK_ERRORS as error:
        raise _explain(str(error)) from error
