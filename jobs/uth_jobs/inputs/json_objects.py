"""JSON objects as columns of text.

One pass finds which keys occur, so that no row pays for spellings that the file does not use. Every value stays text
until it is checked, so an id never passes through a float and nothing turns null unseen.
"""

import re
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_jobs.columns.faults import FAULT, fault
from uth_jobs.inputs.layout import GIVEN_TWICE, list_names
from uth_jobs.inputs.source import Named, Wanted


class Spread(NamedTuple):
    rows: DataFrame
    whole: Column
    """The object as a map. Null unless the text is exactly one object."""
    columns: list[Named]
    keys: list[str]


def parse_list(text: Column) -> Column:
    """Without the brackets, Spark would parse the first of two objects on a line and drop the second."""
    return F.from_json(F.concat(F.lit("["), text, F.lit("]")), "array<map<string,string>>")


def only_object(objects: Column) -> Column:
    return F.when(F.size(objects) == 1, F.get(objects, 0))


def _member(whole: Column, key: str) -> Column:
    """Sail takes several times as long to look a key up in the map itself, or with `try_element_at`."""
    place = F.nullif(F.array_position(F.map_keys(whole), key), F.lit(0))
    return F.get(F.map_values(whole), place.cast("int") - 1)


def _keys(rows: DataFrame, text: Column) -> dict[str, bool]:
    """Each key that occurs, and whether an object that has it repeats a key."""
    shapes = rows.select(F.json_object_keys(text).alias("keys")).distinct()
    repeats = F.size("keys") > F.size(F.array_distinct("keys"))
    found = shapes.select(F.explode("keys").alias("key"), repeats.alias("repeats")).collect()
    return dict(sorted(map(tuple, found)))


def _has_two_values(text: Column, key: str) -> Column:
    """A parser would keep one of them without a word."""
    values = F.regexp_extract_all(text, F.lit(rf'"{re.escape(key)}"\s*:\s*("[^"]*"|[^,}}\s]+)'))
    keys = F.json_object_keys(text)
    return (F.size(keys) - F.size(F.array_remove(keys, key)) > 1) & (F.size(F.array_distinct(values)) > 1)


def spread(rows: DataFrame, text: Column, wanted: Wanted) -> Spread:
    """`rows` must have FAULT. Nested values are JSON text."""
    keys, name = _keys(rows, text), f"_objects{len(rows.columns)}"
    used = list(filter(wanted, keys))
    twice = [fault(_has_two_values(text, key), list_names([key]), GIVEN_TWICE) for key in used if keys[key]]
    parsed, whole = rows.withColumns({name: parse_list(text), FAULT: F.coalesce(FAULT, *twice)}), F.col(name)
    return Spread(
        parsed.withColumn(name, only_object(F.col(name))),
        whole,
        [Named(key, _member(whole, key)) for key in used],
        list(keys),
    )
