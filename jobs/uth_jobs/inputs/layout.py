"""What every format's reader gives: a column for each field of the IDL struct, and where each row came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.sources import MEMBER_PREFIXES, MEMBERS
from uth_idl.structs import Field, Struct, fields, inputs

FILE = "_file"
FAULT = "_fault"
"""Null, or what is wrong with the row, as `field: reason`. It never quotes a value."""
FOUND = "_found"
"""The row's field names, where the format does not fix them for the whole file."""

MAX_LINE_BYTES = 1 << 20
IGNORED_IN_NAMES = "_- ."
WHOLE_ROW = "the row"


@dataclass(frozen=True)
class Leaf:
    """A field that holds a value. The source union is one: a reader gives the names of its members that are set."""

    parent: str | None
    field: Field

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def path(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name

    @property
    def is_union(self) -> bool:
        return self.field.kind.struct is inputs.SafetyLabelSource


@cache
def leaves(struct: Struct) -> tuple[Leaf, ...]:
    found: list[Leaf] = []
    for field in fields(struct):
        leaf = Leaf(None, field)
        nested = field.kind.struct and not leaf.is_union
        found += [Leaf(field.name, inner) for inner in fields(field.kind.struct)] if nested else [leaf]
    return tuple(found)


def name_key(name: str) -> str:
    """`tweetId`, `tweet_id` and `Tweet ID` have one key."""
    return name.translate(dict.fromkeys(map(ord, IGNORED_IN_NAMES))).strip().lower()


def name_key_column(name: Column) -> Column:
    return F.lower(F.translate(name, IGNORED_IN_NAMES, ""))


def fault(when: Column, field: str, reason: str) -> Column:
    return F.when(when, f"{field}: {reason}")


def list_names(names: Iterable[str]) -> str:
    """Column names for a message, without anything that could name a union member."""
    tops = dict.fromkeys(name.partition(".")[0].strip()[:40] for name in names)
    shown = [name for name in tops if not any(member in name_key(name) for member in MEMBERS | MEMBER_PREFIXES)]
    return ", ".join(re.sub(r"[^\w -]", "?", name) for name in shown[:30]) or "none"


def require_columns(struct: Struct, names: list[str], place: str) -> None:
    keys = set(map(name_key, names))
    if missing := [leaf.path for leaf in leaves(struct) if leaf.field.required and name_key(leaf.path) not in keys]:
        raise Refused(f"{place} lacks the column {', '.join(missing)} (found: {list_names(names)})")
