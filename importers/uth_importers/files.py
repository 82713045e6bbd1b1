"""Streams the JSON values of a file, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any

from uth_idl.errors import Refused
from uth_importers.json_text import MAX_VALUE_BYTES as MAX_VALUE_BYTES
from uth_importers.json_text import TOO_LARGE, Damaged, Splitter, parse_text
from uth_importers.json_text import Unreadable as Unreadable

_BOM = b"\xef\xbb\xbf"


@contextmanager
def _opened(file: Path) -> Iterator[gzip.GzipFile | BufferedReader]:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            yield stream
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refused(f"{file} is cut off, or is not gzip") from error


def lines(file: Path) -> Iterator[tuple[int, bytes]]:
    with _opened(file) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_VALUE_BYTES + 1), b""), 1):
            if len(line) > MAX_VALUE_BYTES:
                raise Refused(f"{file}: line {number} is {TOO_LARGE}")
            yield number, line.removeprefix(_BOM)


def parse(data: bytes) -> Any:
    return parse_text(data.decode("utf-8-sig", "surrogateescape"))


def _numbered_values(file: Path) -> Iterator[tuple[int, Any]]:
    with _opened(file) as stream, TextIOWrapper(stream, "utf-8", "surrogateescape") as text:
        yield from Splitter(text)


def document(file: Path) -> Any:
    """The file as one JSON value. Several make a list."""
    try:
        found = [value for _, value in _numbered_values(file)]
    except Damaged as damage:
        return Unreadable(damage.reason)
    return found[0] if len(found) == 1 else found or Unreadable("empty")


def items_of(value: Any) -> Iterator[Any]:
    """A list gives its items, also a list of lists, which `jq --slurp` makes."""
    for item in value if isinstance(value, list) else [value]:
        yield from item if isinstance(item, list) else [item]


def values(file: Path) -> Iterator[tuple[str, Any]]:
    """Each value with its place. A list gives its items."""
    name = str(file)
    try:
        for line, value in _numbered_values(file):
            if isinstance(value, list):
                yield from ((f"{name}:{line}", item) for item in items_of(value))
            else:
                yield f"{name}:{line}", value
    except Damaged as damage:
        raise Refused(f"nothing was imported, since in {file} {damage}") from damage
