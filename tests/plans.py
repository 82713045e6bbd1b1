"""Runs transforms without writing a table."""

from collections import Counter
from contextlib import contextmanager

from uth_idl.settings import Settings
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.frames import literal_rows
from uth_jobs.inputs import Inputs
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.daily import build_all


def daily_rows(spark, folder, days, settings=None):
    """Each table's rows, by its name."""
    settings = settings or Settings()
    with Inputs(spark, str(folder), settings.inputs) as inputs:
        return {name: rows.frame.collect() for name, rows in build_all(Staged(inputs, days, settings)).items()}


def frame_of(spark, struct, rows):
    return literal_rows(spark, schema_of(struct), rows)


def columns(rows, names):
    """The rows as a bag of tuples."""
    return Counter(tuple(row[name] for name in names.split()) for row in rows)


@contextmanager
def spark_conf(spark, values):
    """The keys are given without `spark.sql.`."""
    before = {key: spark.conf.get(f"spark.sql.{key}") for key in values}
    try:
        for key, value in values.items():
            spark.conf.set(f"spark.sql.{key}", value)
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(f"spark.sql.{key}", value)
