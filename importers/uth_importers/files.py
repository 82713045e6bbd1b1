"""Streams the JSON values of a file, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

from uth_idl.errors import Refused

MAX_VALUE_BYTES = 16 << 20
_BOM = b"\xef\xbb\xbf"


class Unreadable(NamedTuple):
    """Stands in for a value that could not be read."""

    reason: str


@contextmanager
def _opened(file: Path) -> Iterator[BufferedIOBase]:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            yield stream
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refused(f"{file} is cut off, or is not gzip") from error


def lines(file: Path) -> Iterator[tuple[int, bytes]]:
    with _opened(file) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_VALUE_BYTES + 1), b""), 1):
            if len(line) > MAX_VALUE_BYTES:
                raise Refused(f"{file}: line {number} is longer than {MAX_VALUE_BYTES >> 20} MiB")
            yield number, line.removeprefix(_BOM)


def parse(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        is_text = not isinstance(error, UnicodeDecodeError) and b"\0" not in data
        return Unreadable("not valid JSON" if is_text else "not UTF-8 text")


def document(file: Path) -> Any:
    """The file as one JSON value."""
    with _opened(file) as stream:
        data = stream.read(MAX_VALUE_BYTES + 1)
    return Unreadable(f"larger than {MAX_VALUE_BYTES >> 20} MiB") if len(data) > MAX_VALUE_BYTES else parse(data)


def values(file: Path) -> Iterator[tuple[str, Any]]:
    """Each value with its place. The file is one value, or has one on each line. A list gives its items."""
    whole = document(file)
    by_line = ((f"{file}:{number}", parse(line)) for number, line in lines(file) if line.strip())
    for place, value in by_line if isinstance(whole, Unreadable) else [(str(file), whole)]:
        yield from ((place, item) for item in (value if isinstance(value, list) else [value]))
