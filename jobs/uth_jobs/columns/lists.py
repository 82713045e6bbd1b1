"""The lists of a month's rows."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def sorted_list(item: Column | str) -> Column:
    return F.sort_array(F.collect_list(item))


def field_of_each(items: Column | str, name: str) -> Column:
    """From a list of structs to the list of one of their fields."""
    return F.transform(items, lambda item: item[name])


def sum_of(items: str, name: str) -> Column:
    return F.aggregate(items, F.lit(0).cast("long"), lambda so_far, item: so_far + item[name])


def post_count() -> Column:
    return sum_of("eligiblePostAgg", "count")
