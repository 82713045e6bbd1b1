"""JSON Lines: one object on each line."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_jobs.columns.faults import FAULT, FILE, FOUND, MAX_LINE_BYTES, fault
from uth_jobs.columns.sources import stripped
from uth_jobs.engine import engine_of
from uth_jobs.inputs.json_objects import spread
from uth_jobs.inputs.layout import JSON_LIST, TOO_LONG, WHOLE_ROW
from uth_jobs.inputs.source import Source, Wanted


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


def source(spark: SparkSession, paths: list[str], wanted: Wanted) -> Source:
    given = F.col("value")
    # Files that were joined with `cat` have a byte order mark in the middle.
    line = F.when(given.startswith("{") & given.endswith("}"), given).otherwise(F.btrim(given, F.lit("\ufeff")))
    lines = engine_of(spark).scans.lines(paths).where(given.startswith("{") | (stripped(line) != ""))
    return of_lines(lines.select(line.alias("value"), FILE, F.lit(None).cast("string").alias(FAULT)), wanted)
