"""The sheet that people judge blind, and what comes back from their spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uth_idl.errors import Refused
from uth_idl.tabular import as_csv
from uth_idl.text import printable
from uth_reporting.oversight.audits import NO, UNSURE, YES

_MOST_BYTES = 50 << 20
_SEPARATORS = ",;\t|"
_ITEM = re.compile(r"audit-([0-9a-f]{8})-([0-9]{1,5})")
"""No spreadsheet takes it for a number or a date."""
_VERDICTS = {YES: YES, "y": YES, NO: NO, "n": NO, UNSURE: UNSURE, "?": UNSURE}


class Sheet(NamedTuple):
    name: str
    audit: str
    verdicts: dict[int, str]
    """By the item's number. An item with no verdict is not in it."""
    post_ids: dict[int, str]
    """As they came back, of every row."""


class Agreement(NamedTuple):
    items: int
    """That both judged."""
    share: float
    kappa: float | None
    """Cohen's. None if both gave one verdict throughout."""


def as_sheet(audit: str, label: str, post_ids: Sequence[str], links: Sequence[str] | None) -> str:
    """The items are numbered from 1."""
    columns = ["item", "postId", *(["link"] if links else []), "label", "verdict"]
    rows = [
        {"item": f"audit-{audit}-{number:05d}", "postId": post_id, "link": link, "label": label, "verdict": None}
        for number, (post_id, link) in enumerate(zip(post_ids, links or post_ids, strict=True), 1)
    ]
    return as_csv(columns, rows)


def _text_of(file: Path) -> str:
    """Every cell that counts is ASCII, so a judge's notes may be in any encoding."""
    if file.stat().st_size > _MOST_BYTES:
        raise Refused(f"{file} is larger than {_MOST_BYTES >> 20} MB, which no sheet is")
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _rows(file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Those below the header, which is the first row with `item` and `verdict` by any separator."""
    text = _text_of(file)
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip().lower() for cell in row] for row in reader)
        if header := next((row for row in rows if {"item", "verdict"} <= set(row)), None):
            if header.count("verdict") > 1:
                raise Refused(f"{file} has two columns `verdict`; give each judge a sheet of their own")
            yield from ((reader.line_num, dict(zip(header, row, strict=False))) for row in rows if row != header)
            return
    raise Refused(f"{file} has no row with the columns `item` and `verdict`; save the sheet as CSV in UTF-8")


def _read(file: Path) -> Sheet:
    audits, verdicts, post_ids = set(), dict[int, str](), {}
    for line, row in _rows(file):
        item, word = _ITEM.fullmatch(row.get("item", "")), row.get("verdict", "")
        if item is None:
            if word in _VERDICTS:
                raise Refused(f"{file}, line {line}: there is a verdict, but no item like audit-0a1b2c3d-00001")
            continue
        if word and word not in _VERDICTS:
            raise Refused(f"{file}, line {line}: the verdict is '{printable(word[:40])}'; write yes, no or unsure")
        number = int(item[2])
        if word and verdicts.setdefault(number, _VERDICTS[word]) != _VERDICTS[word]:
            raise Refused(f"{file}, line {line}: {item[0]} has another verdict above")
        audits.add(item[1])
        post_ids[number] = row.get("postid", "")
    if len(audits) != 1:
        raise Refused(f"{file} has items of {len(audits)} audits; it must have those of one")
    return Sheet(str(file), audits.pop(), verdicts, post_ids)


def read_sheet(file: Path) -> Sheet:
    try:
        return _read(file)
    except csv.Error as error:
        raise Refused(f"{file} is not CSV: {error}") from error


def require_rows_whole(sheet: Sheet, post_ids: Mapping[int, str]) -> None:
    """Refuses a sheet of which only some columns were sorted. A spreadsheet keeps the first 15 digits of an id."""
    numbers = {post_id.lower(): number for number, post_id in post_ids.items()}
    for number, given in sheet.post_ids.items():
        own = post_ids.get(number, given).lower()
        if numbers.get(given, number) != number and given[:14] != own[:14]:
            raise Refused(
                f"{sheet.name}: item {number} stands beside the post of item {numbers[given]}; "
                "were only some columns sorted?"
            )


def combined(sheets: Sequence[Sheet]) -> dict[int, str]:
    """An item on which the judges differ is unsure."""
    found: dict[int, str] = {}
    for sheet in sheets:
        found |= {item: word if found.get(item, word) == word else UNSURE for item, word in sheet.verdicts.items()}
    return found


def agreement(one: Sheet, other: Sheet) -> Agreement | None:
    """None if they judged no item in common."""
    pairs = [(word, other.verdicts[item]) for item, word in one.verdicts.items() if item in other.verdicts]
    if not pairs:
        return None
    share = sum(first == second for first, second in pairs) / len(pairs)
    firsts, seconds = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    by_chance = sum(firsts[word] * seconds[word] for word in firsts) / len(pairs) ** 2
    return Agreement(len(pairs), share, (share - by_chance) / (1 - by_chance) if by_chance < 1 else None)
