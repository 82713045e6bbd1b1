"""The lists of a month's rows."""

from functools import reduce
from operator import add

from pyspark.sql import Column
from pyspark.sql import functions as F

_MOST_DAYS = 31


def sorted_list(item: Column | str) -> Column:
    return F.sort_array(F.collect_list(item))


def field_of_each(items: Column | str, name: str) -> Column:
    """From a list of structs to the list of one of their fields."""
    return F.transform(items, lambda item: item[name])


def post_count() -> Column:
    """Written out: Spark only interprets a lambda, and Sail trips on it."""
    return reduce(add, (F.coalesce(F.get("eligiblePostAgg", place)["count"], F.lit(0)) for place in range(_MOST_DAYS)))


def listed_post_ids() -> Column:
    return F.array_distinct(F.flatten(F.array_compact(field_of_each("postLabelAgg", "postIds"))))


def greatest_few(value: Column, most: int) -> Column:
    """An aggregate: at most so many of a group's values, the greatest first."""
    return F.slice(F.sort_array(F.collect_list(value), asc=False), 1, most)
