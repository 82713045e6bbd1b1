"""A choice among many cases as one expression."""

from collections.abc import Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F


def first_that_holds(cases: Iterable[tuple[Column, object]]) -> Column:
    """Each case is a condition and its value. Null if none holds. In a `coalesce`, Sail works each out twice."""
    (condition, value), *others = cases
    found = F.when(condition, value)
    for condition, value in others:
        found = found.when(condition, value)
    return found
