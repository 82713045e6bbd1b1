"""Runs the daily transforms without writing a table."""

from collections import Counter

from uth_idl.settings import Settings
from uth_jobs import daily
from uth_jobs.inputs import Inputs


def daily_rows(spark, folder, days, settings=None):
    """Each table's rows, by its name."""
    settings = settings or Settings()
    with Inputs(spark, str(folder), settings.inputs) as inputs:
        frames = daily.merged_tables(daily.plans(inputs, days, settings))
        return {table.name: frame.collect() for table, frame in frames.items()}


def columns(rows, names):
    """The rows as a bag of tuples."""
    return Counter(tuple(row[name] for name in names.split()) for row in rows)
