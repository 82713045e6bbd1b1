"""JSON Lines: one object on each line."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE, fault
from uth_jobs.columns.sources import stripped
from uth_jobs.engine import engine_of
from uth_jobs.inputs import entries
from uth_jobs.inputs.layout import JSON_LIST, MAX_LINE_BYTES, WHOLE_ROW


def parse(lines: DataFrame, struct: Struct) -> DataFrame:
    """Rows from the columns `value`, FILE and FAULT."""
    line = F.col("value")
    unreadable = F.coalesce(
        FAULT,
        fault(line.startswith("["), WHOLE_ROW, JSON_LIST),
        fault(F.octet_length(line) > MAX_LINE_BYTES, WHOLE_ROW, f"is longer than {MAX_LINE_BYTES:,} bytes"),
        fault(~F.is_valid_utf8(line) | line.contains("\0"), WHOLE_ROW, "is not UTF-8 text"),
    )
    checked = lines.withColumn(FAULT, unreadable)
    parsed = checked.withColumn(entries.ENTRIES, F.when(F.isnull(FAULT), entries.of_json(line)))
    not_json = fault(F.isnull(entries.ENTRIES), WHOLE_ROW, "is not one whole JSON object on one line")
    return entries.pick_fields(parsed.withColumn(FAULT, F.coalesce(FAULT, not_json)), struct)


def read(spark: SparkSession, paths: list[str], struct: Struct) -> DataFrame:
    lines = (
        engine_of(spark)
        .scans.lines(paths)
        .select(
            # Files that were joined with `cat` have a byte order mark in the middle.
            F.btrim("value", F.lit("\ufeff")).alias("value"),
            FILE,
            F.lit(None).cast("string").alias(FAULT),
        )
    )
    return parse(lines.where(stripped(F.col("value")) != ""), struct)
