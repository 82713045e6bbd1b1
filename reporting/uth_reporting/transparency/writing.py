"""Fills the eleven sheets, and writes them with the page and the lists of what is unfinished."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uth_idl.days import Days
from uth_idl.tabular import as_csv
from uth_reporting.oversight.audits import Audit
from uth_reporting.statements.batches import Omission
from uth_reporting.transparency import by_category, from_the_operator, page
from uth_reporting.transparency.automation import fill_automation
from uth_reporting.transparency.complaints import fill_complaints
from uth_reporting.transparency.forms import FORMS, Cell, Owed, Sheet
from uth_reporting.transparency.tally import Tally

PAGE, UNFINISHED = "report.html", "unfinished"


class Unfinished(NamedTuple):
    cells: Counter[str]
    """By their remedy."""
    left_out: Counter[Omission]


def filled_sheets(tally: Tally, audits: Sequence[Audit], days: Days) -> dict[int, Sheet]:
    facts = tally.facts
    sheets = {number: Sheet(number, facts.provider_kind, facts["service"], days) for number in FORMS}
    from_the_operator.fill_summary(sheets[1], facts)
    from_the_operator.fill_categories(sheets[2])
    by_category.fill_orders(sheets[3], tally)
    by_category.fill_notices(sheets[4], tally)
    by_category.fill_own_initiative(sheets[5], tally, is_on_law=True)
    by_category.fill_own_initiative(sheets[6], tally, is_on_law=False)
    fill_complaints(sheets[7], tally)
    fill_automation(sheets[8], tally, audits)
    from_the_operator.fill_staff(sheets[9], facts)
    from_the_operator.fill_recipients(sheets[10], facts)
    from_the_operator.fill_texts(sheets[11], facts)
    return sheets


def _written(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return f"{cell:f}".rstrip("0").rstrip(".")
    return None if isinstance(cell, Owed) else cell


def _write_list(file: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    file.unlink(missing_ok=True)
    if rows:
        file.parent.mkdir(exist_ok=True)
        file.write_text(as_csv(list(rows[0]), rows), encoding="utf-8", newline="")


def write_report(folder: Path, tally: Tally, audits: Sequence[Audit], days: Days) -> Unfinished:
    sheets, owed = filled_sheets(tally, audits, days), []
    for number, (name, headings) in FORMS.items():
        rows = [dict(zip(headings, row, strict=True)) for row in sheets[number].rows]
        text = as_csv(headings, [{heading: _written(cell) for heading, cell in row.items()} for row in rows])
        (folder / name).write_text(text, encoding="utf-8", newline="")
        owed += [
            {"sheet": name, "row": line, "column": heading.strip(), "remedy": cell.remedy}
            for line, row in enumerate(rows, 2)
            for heading, cell in row.items()
            if isinstance(cell, Owed)
        ]
    (folder / PAGE).write_text(page.as_html(sheets, tally), encoding="utf-8")
    _write_list(folder / UNFINISHED / "cells.csv", owed)
    _write_list(folder / UNFINISHED / "decisions.csv", [{"time": time} | one._asdict() for time, one in tally.left_out])
    return Unfinished(Counter(str(row["remedy"]) for row in owed), Counter(one for _, one in tally.left_out))
