"""Takes checked values out of outside records. What is wrong skips the record, and never quotes it."""

import re
from functools import lru_cache
from typing import Any

from uth_idl.days import EARLIEST_MS, LATEST_MS, SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, parse_moment, to_ms
from uth_idl.errors import Refused
from uth_idl.labels import MAX_LABEL_LENGTH, is_valid_label
from uth_importers.files import Unreadable

Object = dict[str, Any]

UNREADABLE = "the record is"
"""How the reason starts when a record is of no known kind at all."""

_BOOLEANS = dict.fromkeys(("true", "t", "1", "1.0"), True) | dict.fromkeys(("false", "f", "0", "0.0", ""), False)


class Skip(Exception):
    """This record gives no row. The message says why."""


def as_object(value: Any) -> Object:
    if not isinstance(value, dict):
        raise Skip(f"{UNREADABLE} {value.reason if isinstance(value, Unreadable) else 'not a JSON object'}")
    return value


def part(record: Object, name: str) -> Object:
    """A nested object, or an empty one."""
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def items(record: Object, name: str) -> list[Any]:
    value = record.get(name)
    if not isinstance(value, list | None):
        raise Skip(f"{name} is not a list")
    return value or []


def parts(record: Object, name: str) -> list[Object]:
    return [item for item in items(record, name) if isinstance(item, dict)]


def optional_text(record: Object, name: str) -> str:
    value = record.get(name)
    if not isinstance(value, str):
        return ""
    return value.strip() if value.isascii() else value.strip().encode(errors="replace").decode()


def text(record: Object, name: str) -> str:
    if value := optional_text(record, name):
        return value
    raise Skip(f"{name} is missing, or is not text")


def boolean(record: Object, name: str) -> bool | None:
    """Also as SQL databases write it. An absent one is false, and None says that the field is something else."""
    value = record.get(name)
    if value is None:
        return False
    return _BOOLEANS.get(str(value).strip().lower()) if isinstance(value, str | int | float) else None


def is_believable(ms: int) -> bool:
    return EARLIEST_MS <= ms < LATEST_MS


def time_ms(record: Object, name: str) -> int:
    try:
        if is_believable(ms := to_ms(parse_moment(text(record, name)))):
            return ms
    except Refused:
        pass
    raise Skip(f"{name} is not an ISO 8601 time")


def snowflake_ms(post: int) -> int:
    return (post >> SNOWFLAKE_SHIFT) + SNOWFLAKE_EPOCH_MS


def number_id(record: Object, name: str) -> int:
    value = record.get(name)
    digits = str(value).strip() if isinstance(value, str | int) else ""
    if not re.fullmatch(r"[0-9]{1,19}", digits) or int(digits) >= 2**63:
        raise Skip(f"{name} is missing, or is not a whole number of at most 64 bits")
    return int(digits)


@lru_cache(maxsize=1024)
def _is_label(name: str) -> bool:
    return is_valid_label(name) and name.isprintable()  # it also becomes a key of the catalog


def label_name(value: Any) -> str:
    name = value.strip() if isinstance(value, str) else ""
    if not _is_label(name):
        raise Skip(f"a label is not a name of 1 to {MAX_LABEL_LENGTH} characters")
    return name
