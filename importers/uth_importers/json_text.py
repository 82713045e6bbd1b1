"""Splits a text into the JSON values that follow one another in it, whatever their layout."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from pydantic_core import from_json

MAX_VALUE_BYTES = 16 << 20
TOO_LARGE = f"longer than {MAX_VALUE_BYTES >> 20} MiB"

_CHUNK = 1 << 16
_DECODER = json.JSONDecoder()
_NEXT_VALUE = re.compile(r"[^ \t\n,\ufeff\x1e]")  # joined files keep their BOMs, and `jq --seq` writes \x1e
_NOT_UTF_8 = re.compile(r"[\0\udc80-\udcff]")
_CUT_LINE = re.compile(r"\{.*[^\[\s]\s*(\n\{|\Z)")
"""A line of JSON Lines that ends early: what follows it is another record, or nothing."""


class Unreadable(NamedTuple):
    """Stands in for a value that could not be read."""

    reason: str


class Damaged(Exception):
    """The text has a fault that may hide any number of records."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"the value that starts on line {line} is {reason}")
        self.reason = reason


def parse_text(text: str) -> Any:
    """Bytes that are not UTF-8 are expected as `surrogateescape` leaves them."""
    if _NOT_UTF_8.search(text):
        return Unreadable("not UTF-8 text")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return Unreadable("not valid JSON")


class Splitter:
    """Gives each value with the line that it starts on. It holds little more than one value in memory."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._text, self._start = stream, "", 0
        self._line, self._line_of_last_end = 1, 0
        self._is_fresh = False

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while True:
            if self._is_fresh:
                self._is_fresh = False
                yield from self._whole_lines()
            if found := _NEXT_VALUE.search(self._text, self._start):
                self._move_to(found.start())
                yield self._line, self._value()
            else:
                self._move_to(len(self._text))
                if not self._read_more():
                    return

    def _whole_lines(self) -> list[tuple[int, Any]]:
        """The quick way, tried once for each chunk: all of its whole lines, if each is one value."""
        end = max(self._text.rfind("\n"), self._start)
        lines = enumerate(self._text[self._start : end].split("\n"), self._line)
        try:
            found = [(number, from_json(line)) for number, line in lines if line]
        except (ValueError, TypeError):  # the latter for bytes that are not UTF-8
            return []
        self._move_to(end)
        return found

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._start, position)
        self._start = position

    def _read_more(self) -> bool:
        rest = self._text[self._start :]
        if len(rest) > MAX_VALUE_BYTES:
            raise Damaged(self._line, f"{TOO_LARGE}; write each record on a line of its own, as `jq -c '.[]'` does")
        more = self._stream.read(min(max(_CHUNK, len(rest)), MAX_VALUE_BYTES + 1 - len(rest)))
        self._text, self._start, self._is_fresh = rest + more, 0, True
        return bool(more)

    def _value(self) -> Any:
        if self._text[self._start] not in "{[":
            return self._rest_of_line()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._start)
            except json.JSONDecodeError as error:
                offset = error.pos - self._start
                is_certain = self._text.find("\n", error.pos) >= 0  # no token goes on past the end of a line
                if is_certain or not self._read_more():
                    return self._broken(self._start + offset)
            except (ValueError, RecursionError):  # a huge number, or too deep a nest
                return self._broken(self._start)
            else:
                if not self._text.isascii() and _NOT_UTF_8.search(self._text, self._start, end):
                    value = Unreadable("not UTF-8 text")
                self._move_to(end)
                self._line_of_last_end = self._line
                return value

    def _broken(self, fault_at: int) -> Any:
        """Only a broken value that has one line to itself can be passed over."""
        is_one_line = self._text.find("\n", self._start, fault_at) < 0 or _CUT_LINE.match(self._text, self._start)
        if not is_one_line or self._line == self._line_of_last_end:
            line = self._line + self._text.count("\n", self._start, fault_at)
            raise Damaged(self._line, f"not valid JSON, or is cut off, at line {line}")
        return self._rest_of_line()

    def _rest_of_line(self) -> Any:
        while (end := self._text.find("\n", self._start)) < 0:
            if not self._read_more():
                end = len(self._text)
                break
        line = self._text[self._start : end]
        self._move_to(end)
        return parse_text(line)
