"""Reads a TOML file into dataclasses, refusing unknown keys and wrong types by name."""

import dataclasses
import difflib
import tomllib
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache
from importlib.resources.abc import Traversable
from types import GenericAlias, UnionType
from typing import Any, TypeVar, get_args

import cattrs
from cattrs.errors import ForbiddenExtraKeysError

from uth_idl.errors import Refused

T = TypeVar("T")

Scalar = str | int | float | bool
DaysOrTexts = tuple[date | str, ...]


def path_field() -> Any:
    """An optional path. In a file, it is relative to that file."""
    return dataclasses.field(default=None, metadata={"path": True})


def require_within(table: object, name: str, low: float, high: float) -> None:
    if not low <= getattr(table, name) <= high:
        raise ValueError(f"{name} must be from {low} to {high}")


def require_among(name: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        raise ValueError(f"unknown {name} {value!r} (known: {', '.join(known)})")


def _table_or_text(kind: Any) -> Any:
    """For a key that takes a text, a table or a list of tables, the table's class."""
    choices = get_args(kind) if isinstance(kind, UnionType) else ()
    return next(filter(dataclasses.is_dataclass, choices), None) if str in choices else None


@cache
def _converter() -> cattrs.Converter:
    # Left alone, cattrs would turn 7.5 into 7, "false" into True and a string into a list of letters.
    converter = cattrs.Converter(forbid_extra_keys=True)

    def only(accepted: tuple[type, ...], wanted: str) -> Any:
        def check(value: Any, _: Any) -> Any:
            if type(value) not in accepted:
                raise ValueError(f"must be {wanted}")
            return value

        return check

    def texts(value: Any, _: Any) -> tuple[str, ...]:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ValueError('must be a list of quoted texts, like ["a", "b"]')
        return tuple(value)

    def days_or_texts(value: Any, _: Any) -> DaysOrTexts:
        if not isinstance(value, list) or not all(type(item) in (date, str) for item in value):
            raise ValueError('must be a list of days, like ["2026-12-24 to 2026-12-26", "2027-01-01"]')
        return tuple(value)

    def table(struct: type) -> Any:
        build: Any = converter.gen_structure_attrs_fromdict(struct)
        check = only((dict,), "a table")
        return lambda value, kind: build(check(value, kind), kind)

    def text_or_table(value: Any, kind: Any) -> Any:
        if value and isinstance(value, list):
            tables: Any = GenericAlias(list, _table_or_text(kind))
            return tuple(converter.structure(value, tables))
        return converter.structure(value, _table_or_text(kind) if isinstance(value, dict) else str)

    converter.register_structure_hook(Scalar, only(get_args(Scalar), "text in quotes, a number, true or false"))
    converter.register_structure_hook_func(lambda kind: _table_or_text(kind) is not None, text_or_table)
    converter.register_structure_hook(int, only((int,), "a whole number, without quotes"))
    converter.register_structure_hook(float, only((int, float), "a number, without quotes"))
    converter.register_structure_hook(bool, only((bool,), "true or false, without quotes"))
    converter.register_structure_hook(str, only((str,), "text in quotes"))
    converter.register_structure_hook_func(lambda kind: kind == tuple[str, ...], texts)
    converter.register_structure_hook_func(lambda kind: kind == DaysOrTexts, days_or_texts)
    converter.register_structure_hook_factory(dataclasses.is_dataclass, table)
    return converter


def _describe(error: BaseException, _: type | None) -> str:
    if isinstance(error, ForbiddenExtraKeysError):
        name = min(error.extra_fields)
        known = [field.name for field in dataclasses.fields(error.cl)]
        close = difflib.get_close_matches(name, known, n=1)
        return f"unknown setting {name!r} " + (
            f"(did you mean {close[0]!r}?)" if close else f"(known: {', '.join(known)})"
        )
    if isinstance(error, KeyError):
        return "is missing"
    return "must be a table" if isinstance(error, AttributeError) else str(error)


def read(file: Traversable, shape: type[T], prepare: Callable[[dict[str, Any]], Any] = dict) -> T:
    """`prepare` may rearrange the tables first."""
    try:
        return _converter().structure(prepare(tomllib.loads(file.read_text(encoding="utf-8-sig"))), shape)
    except OSError as error:
        raise Refused(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Refused(f"{file} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{file} is not valid TOML: {error}") from error
    except cattrs.BaseValidationError as error:
        cause, _, place = cattrs.transform_error(error, format_exception=_describe)[0].rpartition(" @ $")
        raise Refused(": ".join(filter(None, [str(file), place.lstrip("."), cause]))) from error
