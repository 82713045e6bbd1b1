"""Input files as frames, by Spark's own readers. Each row has its file in FILE."""

import re

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_jobs.columns.faults import FILE

VERIFY_CHECKSUMS = {"parquet.page.verify-checksum.enabled": "true"}


def literal_path(location: str) -> str:
    """Spark reads a path as a glob pattern."""
    return re.sub(r"[\\\[\]{}*?]", r"\\\g<0>", location)


def _file_column() -> Column:
    return F.col("_metadata.file_path").alias(FILE)


class Scans:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def lines(self, paths: list[str]) -> DataFrame:
        """`value` and FILE."""
        return self.spark.read.text(list(map(literal_path, paths))).select("value", _file_column())

    def cells(self, paths: list[str], separator: str, line_end: str, width: int, longest: int) -> DataFrame:
        """The texts `_0`, `_1` and so on, `_ragged` with any row that has not `width` cells, and FILE."""
        table = self.spark.read.csv(
            list(map(literal_path, paths)),
            schema=", ".join([*(f"_{place} string" for place in range(width)), "_ragged string"]),
            sep=separator,
            lineSep=line_end,
            escape='"',
            multiLine=True,
            ignoreLeadingWhiteSpace=True,
            ignoreTrailingWhiteSpace=True,
            columnNameOfCorruptRecord="_ragged",
            maxCharsPerColumn=longest,
        )
        return table.select("*", _file_column())

    def bytes(self, paths: list[str]) -> DataFrame:
        """Each file's `content`, and FILE."""
        files = self.spark.read.format("binaryFile").load(list(map(literal_path, paths)))
        return files.select("content", F.col("path").alias(FILE))

    def parquet(self, paths: list[str], partitioned_from: str | None) -> list[DataFrame]:
        """The files' columns and FILE. With `partitioned_from`, folders like `key=value` below it are columns too."""
        reader = self.spark.read.options(mergeSchema=len(paths) > 1, **VERIFY_CHECKSUMS)  # a union may gain a member
        if partitioned_from:
            reader = reader.option("basePath", partitioned_from)
        return [reader.parquet(*map(literal_path, paths)).withColumn(FILE, F.input_file_name())]
