"""What every format's reader gives: a column for each field of the IDL struct, and where each row came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.errors import Refused
from uth_idl.sources import MEMBER_PREFIXES, MEMBERS
from uth_idl.structs import Field, Struct, fields, inputs
from uth_jobs.columns.faults import MAX_LINE_BYTES
from uth_jobs.columns.schemas import spark_type

NO_MEMBER, MANY_MEMBERS = "", "\t"
"""What a reader gives for a union that does not have exactly one member. No name is like these."""

IGNORED_IN_NAMES = "_- ."
UNION_NAME = "safety[_ -]?label[_ -]?source"
WHOLE_ROW = "the row"
TOO_LONG = f"is longer than {MAX_LINE_BYTES:,} bytes"
GIVEN_TWICE = "is given twice, with different values"
_FILLED_IN = range(20, 40)
"""The IDL's fields with these ids are not in the input. Those with later ones are, but only where they are mapped."""

BROKEN_FRAMING = "is cut off, or its length is wrong, so the rest of the file cannot be read"
OPEN_QUOTE = "has a quote that is never closed"
JSON_LIST = "is a JSON list; write one object on each line"
UNCLEAR_QUOTES = 'can be read in two ways; set quotes = "doubled", "backslash" or "none" for its dataset'
HIDING_ROWS = (BROKEN_FRAMING, OPEN_QUOTE, JSON_LIST, UNCLEAR_QUOTES)
"""One such fault may stand for any number of rows, so no share of rejects can allow for it."""


@dataclass(frozen=True)
class Leaf:
    """A field that holds a value. The source union is one: a reader gives the name of the member that is set."""

    parent: str | None
    field: Field

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def path(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name

    @property
    def spellings(self) -> list[str]:
        """The keys of the columns that may hold it, the better first. A flat file may drop the parent."""
        return list(dict.fromkeys(map(name_key, (self.path, self.name))))

    @property
    def must_be_mapped(self) -> bool:
        return self.field.id >= _FILLED_IN.stop

    @property
    def is_union(self) -> bool:
        return self.field.kind.struct is inputs.SafetyLabelSource

    @property
    def is_id(self) -> bool:
        return self.name.endswith("Id") and self.spark_type == T.LongType()

    @property
    def is_time(self) -> bool:
        return self.name.endswith(("Ms", "Msec"))

    @property
    def spark_type(self) -> T.DataType:
        return T.StringType() if self.is_union else spark_type(self.field.kind)


@cache
def leaves(struct: Struct) -> tuple[Leaf, ...]:
    found: list[Leaf] = []
    for field in (field for field in fields(struct) if field.id not in _FILLED_IN):
        leaf = Leaf(None, field)
        nested = field.kind.struct and not leaf.is_union
        found += [Leaf(field.name, inner) for inner in fields(field.kind.struct)] if nested else [leaf]
    return tuple(found)


def name_key(name: str) -> str:
    """`tweetId`, `tweet_id` and `Tweet ID` have one key."""
    return name.translate(dict.fromkeys(map(ord, IGNORED_IN_NAMES))).strip().lower()


def name_key_column(name: Column) -> Column:
    return F.lower(F.translate(name, IGNORED_IN_NAMES, ""))


def may_hold_a_field(struct: Struct, name: str) -> bool:
    """Whether a column of that name is looked at when no setting names it."""
    key = name_key(name)
    return any(
        key in (*leaf.spellings, name_key(leaf.parent or leaf.name)) or (leaf.is_union and name_key(leaf.name) in key)
        for leaf in leaves(struct)
        if not leaf.must_be_mapped
    )


def list_names(names: Iterable[str]) -> str:
    """Column names for a message, without anything that could name a union member."""
    tops = dict.fromkeys(
        re.sub(rf"({UNION_NAME}).*", r"\1", name.partition(".")[0].strip(), flags=re.I | re.S) for name in names
    )
    shown = [name for name in tops if not any(member in name_key(name) for member in MEMBERS | MEMBER_PREFIXES)]
    return ", ".join(re.sub(r"[^\w -]", "?", name[:40]) for name in shown[:30]) or "none"


def require_columns(struct: Struct, names: list[str], place: str, mapped: Iterable[str] = ()) -> None:
    keys = set(map(name_key, (*names, *mapped)))
    if missing := [leaf.path for leaf in leaves(struct) if leaf.field.required and name_key(leaf.path) not in keys]:
        raise Refused(f"{place} lacks the column {', '.join(missing)} (found: {list_names(names)})")
