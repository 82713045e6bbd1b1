"""Small frames from the driver, and several actions at once."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T


def literal_rows(spark: SparkSession, schema: T.StructType, values: Sequence[Mapping[str, Any]]) -> DataFrame:
    """A few rows from the driver. Unlike createDataFrame, this starts no Python worker."""
    parsed = F.from_json(F.lit(json.dumps(values)), T.ArrayType(schema))
    return spark.range(1, numPartitions=1).select(F.inline(parsed))


def run_concurrently(tasks: Iterable[Callable[[], object]]) -> None:
    """Run Spark actions at once: a Delta commit is mostly driver work, which leaves the executors idle."""
    with ThreadPoolExecutor(max_workers=8) as pool:
        for future in [pool.submit(task) for task in tasks]:
            future.result()
