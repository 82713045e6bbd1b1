"""JSON: one object on each line, or in a `.json` file also a list of objects, or objects that span lines."""

import re
from functools import reduce

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_jobs.columns.faults import FAULT, FILE, FOUND, MAX_LINE_BYTES, fault
from uth_jobs.columns.sources import stripped
from uth_jobs.engine import engine_of, json_documents
from uth_jobs.inputs.json_objects import spread
from uth_jobs.inputs.layout import BROKEN_JSON, JSON_LIST, TOO_LONG, WHOLE_ROW
from uth_jobs.inputs.source import Source, Wanted

cloudpickle.register_pickle_by_value(json_documents)

_HEAD_BYTES = 256


def of_lines(lines: DataFrame, wanted: Wanted) -> Source:
    """From the columns `value`, FILE and FAULT."""
    line = F.col("_line")
    unreadable = F.coalesce(
        FAULT,
        fault(line.startswith("["), WHOLE_ROW, JSON_LIST),
        fault(F.octet_length(line) > MAX_LINE_BYTES, WHOLE_ROW, TOO_LONG),
        fault(~F.is_valid_utf8(line) | line.contains("\0"), WHOLE_ROW, "is not UTF-8 text"),
    )
    checked = lines.withColumnRenamed("value", "_line").withColumn(FAULT, unreadable)
    found = spread(checked.withColumn("_line", F.when(F.isnull(FAULT), line)), line, wanted)
    not_json = fault(found.whole.isNull(), WHOLE_ROW, "is not one whole JSON object on one line")
    rows = found.rows.withColumns({FAULT: F.coalesce(FAULT, not_json), FOUND: F.map_keys(found.whole)})
    return Source(rows, found.columns, found.keys, place=None, is_costly=True)


def _is_a_document(spark: SparkSession, path: str) -> bool:
    if not re.search(r"(?i)\.json(\.\w+)?$", path):
        return False
    head = engine_of(spark).files.head(path, _HEAD_BYTES).decode("utf-8-sig", "replace")
    return re.match(r"\s*(\[|\{ *[\r\n])", head) is not None


def _of_documents(spark: SparkSession, paths: list[str]) -> DataFrame:
    items = engine_of(spark).scans.parsed(paths, "\n", json_documents.rows, ["value"])
    return items.withColumn(FAULT, fault(F.isnull("value"), WHOLE_ROW, BROKEN_JSON))


def _of_plain_lines(spark: SparkSession, paths: list[str]) -> DataFrame:
    given = F.col("value")
    # Files that were joined with `cat` have a byte order mark in the middle.
    line = F.when(given.startswith("{") & given.endswith("}"), given).otherwise(F.btrim(given, F.lit("\ufeff")))
    lines = engine_of(spark).scans.lines(paths).where(given.startswith("{") | (stripped(line) != ""))
    return lines.select(line.alias("value"), FILE, F.lit(None).cast("string").alias(FAULT))


def source(spark: SparkSession, paths: list[str], wanted: Wanted) -> Source:
    documents = {path for path in paths if _is_a_document(spark, path)}
    groups = (_of_documents, sorted(documents)), (_of_plain_lines, [path for path in paths if path not in documents])
    return of_lines(reduce(DataFrame.union, (read(spark, own) for read, own in groups if own)), wanted)
