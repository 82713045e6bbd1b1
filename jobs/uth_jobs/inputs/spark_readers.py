"""A dataset that Spark reads as it is told: a catalog's table, a query, or a format with its options."""

import os
import re
from dataclasses import replace

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.engine import engine_of
from uth_jobs.engine.failures import SPARK_ERRORS, first_cause, without_rows
from uth_jobs.engine.files import Entry
from uth_jobs.inputs.source import Source

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET = "password|pwd|secret|token"


def _expanded(value: str, table: str) -> str:
    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise Refused(f"{table} options need the environment variable {found[1]}, which is not set")
        return os.environ[found[1]]

    return _VARIABLE.sub(variable, value)


def _without_secrets(message: str, settings: DatasetSettings) -> str:
    """A driver's complaint may quote its address."""
    given = {key: str(value) for key, value in settings.options.items()}
    secrets = [value for key, value in given.items() if re.search(_SECRET, key, re.IGNORECASE)]
    secrets += [os.environ[name] for value in given.values() for name in _VARIABLE.findall(value)]
    for secret in filter(None, secrets):
        message = message.replace(secret, "***")
    return re.sub(rf"(?i)((?:{_SECRET})=|://[^/:@\s]+:(?=[^/\s]*@))[^&;@\s]*", r"\1***", message)


def source(spark: SparkSession, dataset: str, settings: DatasetSettings, root: Entry) -> Source:
    table = f"[inputs.{dataset}]"
    options = {
        key: str(value).lower() if isinstance(value, bool) else _expanded(str(value), table)
        for key, value in settings.options.items()
    }
    try:
        found = Source.of_table(engine_of(spark).scans.as_told(settings, options), F.lit(root.location), table)
    except (Refused, *SPARK_ERRORS) as error:
        cause = _without_secrets(first_cause(error), settings)
        if isinstance(error, Refused) or settings.is_jdbc:  # a database has only been asked for its columns
            raise Refused(f"{table} cannot be read: {cause[:300]}") from None
        raise Refused(f"{table} cannot be read: {without_rows(cause)}") from RuntimeError(cause)
    return replace(found, is_costly=bool(settings.query) or settings.is_jdbc)
