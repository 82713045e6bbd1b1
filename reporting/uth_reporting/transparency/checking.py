"""Holds any folder of filled sheets to the rules of the Commission's instructions."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from uth_idl.errors import Refused
from uth_idl.text import printable
from uth_reporting.statements import categories
from uth_reporting.statements.categories import CATEGORY, KEYWORDS, OTHER
from uth_reporting.transparency.complaints import SCOPES
from uth_reporting.transparency.forms import FORMS, TOTAL

_MOST_BYTES = 50 << 20
_WHOLE, _DECIMAL = re.compile("[0-9]{1,18}"), re.compile(r"[0-9]{1,18}(\.[0-9]+)?([eE]-[0-9]{1,3})?")
_PERIOD = re.compile(r"\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d")
_FIGURES = {3: range(6, 13), 4: range(5, 15), 5: range(5, 21), 6: range(5, 21)}
"""Their columns, for the sheets that have a row for each category."""
_SPECIAL = {3: [categories.FOR_ORDERS], 4: [categories.FOR_NOTICES], 5: [], 6: [categories.FOR_TERMS]}
_PARTS = {3: {}, 4: {6: 5, 8: 7, 12: 11, 14: 13}} | {number: dict.fromkeys(range(6, 21), 5) for number in (5, 6)}
"""For a column, the one that it cannot exceed."""
_OUTCOMES = [SCOPES[name] for name in ("upheld", "partly_reversed", "reversed")]


class Fault(NamedTuple):
    sheet: str
    row: int | None
    rule: str


class _Row(NamedTuple):
    line: int
    cells: Sequence[str]

    def __call__(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def number(self, column: int) -> int:
        return int(self(column)) if _WHOLE.fullmatch(self(column)) else 0


Found = Iterator[tuple[int | None, str]]


def _heading(number: int, column: int) -> str:
    return FORMS[number].headings[column].strip()


def _of_value(row: _Row, column: int, what: str) -> Found:
    text, is_share = row(column), re.search("Accuracy|Percentage", what)
    shown = f"{what} is '{printable(text[:30])}'"
    if is_share and text and not (_DECIMAL.fullmatch(text) and float(text) <= 1):
        yield row.line, f"{shown}, and not a share from 0 to 1"
    elif "Median" in what and text and not _DECIMAL.fullmatch(text):
        yield row.line, f"{shown}, and not a number of hours"
    elif not (is_share or "Median" in what) and text and not _WHOLE.fullmatch(text):
        yield row.line, f"{shown}, and not a whole number"


def _of_sum(number: int, whole: _Row, parts: Sequence[_Row], name: str) -> Found:
    for column in _FIGURES[number]:
        found, what = sum(part.number(column) for part in parts), _heading(number, column)
        is_readable = all(_WHOLE.fullmatch(row(column) or "0") for row in (whole, *parts))
        if "Median" not in what and is_readable and found != whole.number(column):
            yield whole.line, f"{what} is {whole.number(column):,}, and its {name} add up to {found:,}"


def _of_keywords(number: int, category: _Row, rows: Sequence[_Row]) -> Found:
    name, counting = category(3), [row for row in rows if any(map(row.number, _FIGURES[number]))]
    if name not in categories.categories_with(*_SPECIAL[number]):
        if any(map(category.number, _FIGURES[number])):
            yield category.line, f"{printable(name[:80])} is not a category of this sheet"
        return
    described = Counter(row(4).lower() for row in counting if row(3) == OTHER)
    for row in counting:
        if row(3) not in KEYWORDS[name]:
            yield row.line, f"{printable(row(3)[:80])} is not a keyword of {name}"
        elif row(3) == OTHER and (not row(4) or described[row(4).lower()] > 1):
            yield row.line, f"{OTHER} has a count, and no description of its own"
    if KEYWORDS[name]:
        yield from _of_sum(number, category, rows, "keywords")


def _of_scope(number: int, rows: Sequence[_Row]) -> Found:
    groups: list[tuple[_Row, list[_Row]]] = []
    for row in rows:
        if row(3).startswith(CATEGORY):
            groups.append((row, []))
        elif groups and row(3).upper() != TOTAL:
            groups[-1][1].append(row)
    for category, keywords in groups:
        yield from _of_keywords(number, category, keywords)
    if total := next((row for row in rows if row(3).upper() == TOTAL), None):
        yield from _of_sum(number, total, [category for category, _ in groups], "categories")


def _of_categories(number: int, rows: Sequence[_Row]) -> Found:
    scopes = defaultdict(list)
    for row in rows:
        scopes[row(5).upper() if number == 3 else TOTAL].append(row)
        for column in _FIGURES[number]:
            yield from _of_value(row, column, _heading(number, column))
        for part, whole in _PARTS[number].items():
            if _WHOLE.fullmatch(row(whole)) and row.number(part) > row.number(whole):
                yield row.line, f"{_heading(number, part)} is more than {_heading(number, whole)}"
    for own in scopes.values():
        yield from _of_scope(number, own)
    totals = {scope: row for scope, own in scopes.items() for row in own if row(3).upper() == TOTAL}
    if TOTAL not in totals:
        yield None, f"it has no row {TOTAL}"
    elif number == 3:
        yield from _of_sum(number, totals.pop(TOTAL), list(totals.values()), "Member States")


def _of_indicators(number: int, rows: Sequence[_Row]) -> Found:
    for row in rows:
        what = f"{row(4)}, {row(5)},"
        yield from _of_value(row, 6, what)
        if "Accuracy" in what and row(6) and not row(7):
            yield row.line, f"{what} has no contextual information"
        if row(5) == SCOPES["total"] and number == 7 and _WHOLE.fullmatch(row(6)):
            decided = sum(other.number(6) for other in rows if other(4) == row(4) and other(5) in _OUTCOMES)
            if decided > row.number(6):
                yield row.line, f"{row(4)} is {row.number(6):,}, and its outcomes add up to {decided:,}"


def _of_rows(number: int, rows: Sequence[_Row]) -> Found:
    if number > 2 and (wrong := [row for row in rows if not _PERIOD.fullmatch(row(2))]):
        yield wrong[0].line, f"in {len(wrong):,} of its rows the period is not written as YYYY-MM-DD/YYYY-MM-DD"
    if number == 1:
        dates = (row for row in rows if "date" in row(2).lower() and row(3))
        yield from (
            (row.line, f"{row(2)} is not YYYY-MM-DD") for row in dates if not _PERIOD.match(f"{row(3)}/{row(3)}")
        )
    elif number in _FIGURES:
        yield from _of_categories(number, rows)
    elif 7 <= number <= 10:
        yield from _of_indicators(number, rows)


def _of_file(number: int, file: Path) -> Found:
    if file.stat().st_size > _MOST_BYTES:
        raise Refused(f"{file} is larger than {_MOST_BYTES >> 20} MB, which no sheet is")
    try:
        every = list(csv.reader(io.StringIO(file.read_text(encoding="utf-8-sig"))))
    except (UnicodeDecodeError, csv.Error):
        yield None, "it is not CSV in UTF-8"
        return
    header, *rows = [_Row(line, cells) for line, cells in enumerate(every, 1) if any(cells)] or [_Row(1, [])]
    needed = [one.strip().lower() for one in FORMS[number].headings if not one.lower().startswith("contextual")]
    if differing := [place for place, name in enumerate(needed) if header(place).lower() != name]:
        yield header.line, f"column {differing[0] + 1} is not headed '{_heading(number, differing[0])}'"
    if len(differing) <= len(needed) // 2:  # otherwise its columns are others
        yield from _of_rows(number, rows)


def faults_in(folder: Path) -> list[Fault]:
    """A sheet is known by the number that begins its name. Rows count as in a spreadsheet."""
    files = [
        (int(found[1]), file) for file in folder.iterdir() if (found := re.fullmatch(r"(?i)(\d\d?)\D.*csv", file.name))
    ]
    faults = [Fault(form.file, None, "it is missing") for number, form in FORMS.items() if number not in dict(files)]
    if len(faults) == len(FORMS):
        raise Refused(f"{folder} has no sheet with a name like {FORMS[4].file}")
    sheets = sorted((number, file) for number, file in files if number in FORMS)
    return faults + [Fault(file.name, *found) for number, file in sheets for found in _of_file(number, file)]
