"""Loads the IDL, and describes its structs to the code that derives things from them."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, TypeAlias

import thriftpy2
from thriftpy2.thrift import TType

Struct: TypeAlias = Any
"""A class that thriftpy2 made from the IDL."""

Record: TypeAlias = Any
"""An instance of such a class."""

COVERAGE_USER_ID = -1
"""The user id of the row that records which days a month covers."""


def load(name: str) -> Any:
    # Read as a resource, since under spark-submit this package lies in a zip.
    source = resources.files(__package__).joinpath(f"{name}.thrift").read_text(encoding="utf-8")
    return thriftpy2.load_fp(io.StringIO(source), f"uth_{name}_thrift")


inputs = load("inputs")
rows = load("rows")


@dataclass(frozen=True)
class Kind:
    """A Thrift type: its wire code, with the class of a struct or the item type of a list."""

    code: int
    struct: Struct = None
    item: "Kind | None" = None


@dataclass(frozen=True)
class Field:
    id: int
    name: str
    kind: Kind
    required: bool


def _kind(code: int, detail: Any = None) -> Kind:
    if code == TType.LIST:
        return Kind(code, item=_kind(*detail) if isinstance(detail, tuple) else _kind(detail))
    return Kind(code, struct=detail)


@cache
def fields(struct: Struct) -> tuple[Field, ...]:
    """The fields of a struct, in order of id."""
    return tuple(
        Field(field_id, name, _kind(code, *detail), required)
        for field_id, (code, name, *detail, required) in sorted(struct.thrift_spec.items())
    )


def from_dict(struct: Struct, values: Mapping[str, Any]) -> Record:
    """Build a record from plain data, such as a row of a Delta table. Other keys are ignored."""

    def convert(kind: Kind, value: Any) -> Any:
        if value is None:
            return None
        if kind.item:
            return [convert(kind.item, item) for item in value]
        return from_dict(kind.struct, value) if kind.struct else value

    return struct(**{field.name: convert(field.kind, values.get(field.name)) for field in fields(struct)})
