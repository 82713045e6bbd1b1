"""Lines of CSV into rows, by Python's parser in its strict mode. Spark's would guess, and lose rows without a word.

This module travels to the executors by value, so it imports only the standard library.
"""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

OPEN, UNCLEAR, LONG, RAGGED, NEW_FIELD = "open", "unclear", "long", "ragged", "new field"
"""What can be wrong with a record."""

NULL_WORDS = frozenset({"", "null", "NULL", "\\N", "None", "NaN", "nan", "NaT", "<NA>", "#N/A"})
"""Not `NA`, which is Namibia."""

_ESCAPED = re.compile(r'\\(["\\])')


class Record(NamedTuple):
    cells: list[str]
    lines: int = 1
    fault: str | None = None


class _Lines:
    """Lets several readings of a record each look ahead as far as it needs."""

    def __init__(self, lines: Iterable[str], most_letters: int) -> None:
        self._rest, self._most_letters = iter(lines), most_letters
        self._ahead: deque[str] = deque()

    def __iter__(self) -> Iterator[str]:
        while (line := self._ahead.popleft() if self._ahead else next(self._rest, None)) is not None:
            yield line

    def after(self, first: str) -> Iterator[str]:
        """`first` and the lines that follow it, which are not used up."""
        letters = len(first)
        yield first
        for place in itertools.count():
            if place == len(self._ahead):
                self._ahead.extend(itertools.islice(self._rest, 1))
            if place == len(self._ahead) or letters > self._most_letters:
                return
            letters += len(self._ahead[place])
            yield self._ahead[place]

    def skip(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()


def _with_quotes_doubled(line: str) -> str:
    return _ESCAPED.sub(lambda found: '""' if found[1] == '"' else found[1], line)


def _reading(lines: Iterable[str], separator: str, *, strict: bool = True) -> Record | None:
    """The first record, if the parser accepts it."""
    ended = (line.replace("\r", " ") + "\n" for line in lines)  # only free text has a carriage return in it
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return Record(next(reader), reader.line_num)
    except csv.Error:
        return None


def cells_of_line(line: str, separator: str) -> list[str] | None:
    """Forgives what follows a closing quote, which within one line can hide no row. None if a quote stays open."""
    found = _reading([line, ""], separator, strict=False)
    return [cell.strip() for cell in found.cells] if found and found.lines == 1 else None


def is_header_like(cells: tuple[str, ...], header: tuple[str, ...]) -> bool:
    """Where files were joined, each brings its header: a line most of whose cells are names of the other's."""
    return 1 < len(cells) < 2 * len(set(cells).intersection(header) - {""})


@dataclass(frozen=True)
class Parser:
    separator: str
    names: tuple[str, ...]
    titles: frozenset[str]
    """The lines above the header."""
    quotes: str | None
    """A value of `Quotes`, or None to take whichever reading the parser accepts."""
    used: tuple[int | None, ...]
    """The places of the cells to give. None for a column that this header lacks."""
    most_bytes: int
    lacking: frozenset[str] = frozenset()
    """The fields that this header does not name, in lower case and with only their letters."""

    def _used_cells(self, cells: list[str]) -> list[str | None]:
        return [None if place is None or (cell := cells[place].strip()) in NULL_WORDS else cell for place in self.used]

    def _may_be_rows(self, lines: list[str]) -> bool:
        """Whether the lines of one record would each pass for a row if quotes meant nothing."""
        rows = [line.split(self.separator) for line in lines]
        if len(rows) < 2 or any(len(row) != len(self.names) for row in rows):
            return False
        return any(all(cell[:1].isdigit() for cell in column) for column in zip(*rows, strict=True))

    def _readings(self, line: str, lines: _Lines) -> list[Record]:
        found = [] if self.quotes == "backslash" else [_reading(lines.after(line), self.separator)]
        is_plain = found and found[0] and found[0].lines == 1 and '\\"' not in line
        if self.quotes != "doubled" and not is_plain:
            found.append(_reading(map(_with_quotes_doubled, lines.after(line)), self.separator))
        return [record for record in found if record]

    def _quoted_record(self, line: str, lines: _Lines) -> Record:
        readings = self._readings(line, lines)
        fitting = [record for record in readings if len(record.cells) == len(self.names)]
        if not fitting:
            cells = cells_of_line(line, self.separator)
            return Record([], fault=OPEN) if cells is None else Record(cells)
        first, last = fitting[0], fitting[-1]
        differ = first.lines != last.lines or self._used_cells(first.cells) != self._used_cells(last.cells)
        taken = list(itertools.islice(lines.after(line), first.lines))
        if (differ and any('\\"' in text for text in taken)) or (not self.quotes and self._may_be_rows(taken)):
            return Record([], fault=UNCLEAR)
        return first

    def _of_next_page(self, cells: list[str]) -> "Parser | None":
        names = tuple(cell.strip() for cell in cells)
        if names == self.names:
            return self
        if not is_header_like(names, self.names):
            return None
        wanted = (None if place is None else self.names[place] for place in self.used)
        return replace(self, names=names, used=tuple(names.index(name) if name in names else None for name in wanted))

    def __call__(self, given: Iterable[str]) -> Iterator[tuple[str | None, ...]]:
        """For each row, the used cells and then its fault."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * self.most_bytes))
        lines = _Lines((line.removeprefix("\ufeff").removesuffix("\r") for line in given), self.most_bytes)
        no_cells, page, names = [None] * len(self.used), self, frozenset(self.names)
        for line in lines:
            if line in self.titles:
                continue
            if len(line) * 4 > self.most_bytes and len(line.encode()) > self.most_bytes:
                yield (*no_cells, LONG)
                continue
            if '"' in line and self.quotes != "none":
                cells, taken, fault = page._quoted_record(line, lines)
                lines.skip(taken - 1)
            else:
                cells, fault = line.split(self.separator), None
            if not fault:
                first = cells[0].strip()
                if not first and not "".join(cells).strip():
                    continue
                if (first in names or cells[-1] in names) and (following := self._of_next_page(cells)):
                    page = following
                    if self.lacking.intersection(re.sub(r"[\W_]", "", name).lower() for name in page.names):
                        yield (*no_cells, NEW_FIELD)
                    continue
                fault = RAGGED if len(cells) != len(page.names) else None
            yield (*(no_cells if fault else page._used_cells(cells)), fault)
