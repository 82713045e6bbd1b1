"""Finds the IDL's fields among a source's columns, by any spelling of their names."""

import re
from dataclasses import replace
from functools import reduce
from operator import or_

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.structs import Struct
from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.faults import FAULT, FILE, FOUND, fault
from uth_jobs.inputs import json_objects
from uth_jobs.inputs.layout import (
    GIVEN_TWICE,
    MANY_MEMBERS,
    NO_MEMBER,
    UNION_NAME,
    Leaf,
    leaves,
    may_hold_a_field,
    name_key,
    require_columns,
)
from uth_jobs.inputs.source import Named, Source
from uth_jobs.inputs.values import as_text

_MEMBER_COLUMN = re.compile(rf"{UNION_NAME}\.([^.]+)", re.IGNORECASE)
_RUN_ON_COLUMN = re.compile(rf"{UNION_NAME}[_ -]+[a-z]", re.IGNORECASE)
_WRAPPED = "is wrapped in the name of its type, as Avro's JSON does"


def _text(column: Named) -> Column:
    return as_text(column.column, column.kind)


def _is_set(column: Named) -> Column:
    return (_text(column) if isinstance(column.kind, T.StringType) else column.column).isNotNull()


def _any_set(columns: list[Named]) -> Column:
    return reduce(or_, map(_is_set, columns))


def _only_member(is_set: dict[str, Column]) -> Column:
    are_many = sum((flag.cast("int") for flag in is_set.values()), F.lit(0)) > 1
    return first_that_holds([(are_many, MANY_MEMBERS), *((flag, member) for member, flag in is_set.items())])


class _Picking:
    def __init__(self, source: Source, struct: Struct) -> None:
        self.struct, self.rows, self.is_costly = struct, source.rows, source.is_costly
        self.columns = [column for column in source.columns if not isinstance(column.kind, T.NullType)]
        self.faults: list[Column] = []
        self.found_by = dict(source.found_by)
        self._mapped = set(source.found_by)

    def unnest(self, parent: str) -> None:
        """The members of an object become columns like `label.expiresAtMsec`."""
        mapped = {name_key(leaf.path) for leaf in leaves(self.struct) if leaf.name in self._mapped}
        for outer in [column for column in self.columns if name_key(column.name) == name_key(parent)]:
            for member in self._members(outer, parent):
                if self._is_wrapper(member.name):
                    self.faults.append(fault(_is_set(member), parent, _WRAPPED))
                elif not isinstance(member.kind, T.NullType) and name_key(parent + member.name) not in mapped:
                    self.columns.append(member._replace(name=f"{outer.name}.{member.name}"))

    @staticmethod
    def _is_wrapper(name: str) -> bool:
        return name_key(name).endswith("safetylabel")

    def _members(self, outer: Named, parent: str) -> list[Named]:
        if isinstance(outer.kind, T.StructType):
            return [Named(field.name, outer.column[field.name], field.dataType) for field in outer.kind]
        text, self.is_costly = _text(outer), True
        found = json_objects.spread(
            self.rows, text, lambda key: may_hold_a_field(self.struct, f"{parent}.{key}") or self._is_wrapper(key)
        )
        self.rows = found.rows
        self.faults.append(fault(text.isNotNull() & found.whole.isNull(), parent, "is not an object"))
        return found.columns

    def _value(self, leaf: Leaf) -> Named | None:
        """Of the columns that may hold a field, the better spelling wins, and two of one spelling must agree."""
        by_spelling = [[one for one in self.columns if name_key(one.name) == key] for key in leaf.spellings]
        found = [column for alike in by_spelling for column in alike]
        if found:
            self.found_by.setdefault(leaf.name, ", ".join(column.name for column in found))
        if len(found) < 2:
            return next(iter(found), None)
        for texts in ([_text(column) for column in alike] for alike in by_spelling if len(alike) > 1):
            self.faults.append(fault(F.least(*texts) != F.greatest(*texts), leaf.path, GIVEN_TWICE))
        return Named(leaf.name, F.coalesce(*map(_text, found)))

    def _member_of_json(self, leaf: Leaf, text: Column) -> Column:
        objects = json_objects.parse_list(F.when(text.startswith("{"), text))
        whole = json_objects.only_object(F.col("_union"))
        self.rows = self.rows.withColumn("_union", objects).withColumn(
            "_members", F.map_keys(F.map_filter(whole, lambda _, content: content.isNotNull()))
        )
        self.is_costly, count = True, F.size("_members")
        self.faults.append(fault(text.startswith("{") & whole.isNull(), leaf.path, "is not valid JSON"))
        member = F.when(count > 1, MANY_MEMBERS).otherwise(F.coalesce(F.get("_members", 0), F.lit(NO_MEMBER)))
        self.faults.append(fault(member.rlike(f"(?i){UNION_NAME}$"), leaf.path, _WRAPPED))
        return F.when(text.startswith("{"), member).otherwise(text)

    def _member(self, leaf: Leaf) -> Column:
        """The union is an object, or a member's bare name, or spread over columns like `….toolAction.agentTool`."""
        given, member = self._value(leaf), F.lit(None).cast("string")
        if given and isinstance(given.kind, T.StructType):
            named = _only_member({name: given.column[name].isNotNull() for name in given.kind.names})
            member = named.when(given.column.isNotNull(), NO_MEMBER)
        elif given:
            member = self._member_of_json(leaf, _text(given))
        if run_on := [column for column in self.columns if _RUN_ON_COLUMN.search(column.name)]:
            reason = "is spread over columns; join the parts of their names with dots"
            self.faults.append(fault(_any_set(run_on) & member.isNull(), leaf.path, reason))
        parts: dict[str, list[Named]] = {}
        for column in self.columns:
            if found := _MEMBER_COLUMN.search(column.name):
                parts.setdefault(found[1], []).append(column)
                self.found_by.setdefault(leaf.name, "a column for each member")
        if not parts:
            return member
        return F.coalesce(member, _only_member({name: _any_set(columns) for name, columns in parts.items()}))

    def field(self, leaf: Leaf) -> Column:
        if leaf.is_union:
            return self._member(leaf)
        found = None if leaf.must_be_mapped and leaf.name not in self._mapped else self._value(leaf)
        if found and leaf.is_time and isinstance(found.kind, T.StringType | T.TimestampNTZType):
            self.is_costly = True  # so that it is worked out once, and not in the plan of each filter
        return found.column if found else F.lit(None).cast(leaf.spark_type)


def pick_fields(source: Source, struct: Struct) -> Source:
    """Its `rows` then have a column for each field, still of the type that it was given in."""
    if source.place:
        require_columns(struct, source.names, source.place, source.found_by)
    picking = _Picking(source, struct)
    for parent in {leaf.parent for leaf in leaves(struct) if leaf.parent}:
        picking.unnest(parent)
    fields = [picking.field(leaf).alias(leaf.name) for leaf in leaves(struct)]
    rows = picking.rows.select(*fields, FILE, F.coalesce(FAULT, *picking.faults).alias(FAULT), FOUND)
    return replace(source, rows=rows, columns=[], is_costly=picking.is_costly, found_by=picking.found_by)
