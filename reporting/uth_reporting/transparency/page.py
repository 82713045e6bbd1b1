"""The sheets' figures as one page for people. It leaves out what is blank, and each category with nothing in it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from uth_idl.batches import in_batches
from uth_reporting.decisions.figures import percent
from uth_reporting.statements.categories import CATEGORY, NAMES
from uth_reporting.templating import SELF_CONTAINED, environment
from uth_reporting.transparency.by_category import caveat, unknown_actions
from uth_reporting.transparency.forms import FORMS, TOTAL, Cell, Owed, Sheet
from uth_reporting.transparency.tally import Tally

_TITLES = {named.key: named.title.strip() for named in NAMES} | {TOTAL: "All"}
_MOST_COLUMNS = 5
"""So many fit on A4. Further ones go into a table below."""
_NOTICE_COLUMNS = {
    5: "Notices",
    6: "From trusted flaggers",
    9: "Median hours to act",
    11: "Actions on the law",
    13: "Actions on the terms",
}
_ORDER_COLUMNS = {
    6: "Orders to act",
    9: "Median hours to do so",
    10: "Orders to give information",
    12: "Median hours to give it",
}
_SCOPES = {
    "Total number": "All",
    "Own-initiative ": "Own initiative",
    "NAM Total": "On notices",
    "NAM Trusted Flagger": "On notices of trusted flaggers",
}


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    """The first cell of each names it."""
    notes: tuple[str, ...] = ()


def _is_known(cell: Cell) -> bool:
    return cell is not None and not isinstance(cell, Owed)


def _shown(cell: Cell) -> str:
    return f"{cell:,}" if isinstance(cell, int | float) else str(cell) if _is_known(cell) else "-"


def _by_category(title: str, sheet: Sheet, columns: Mapping[int, str]) -> Iterator[Table]:
    rows = [row for row in sheet.rows if sheet.number != 3 or row[5] == TOTAL]
    known = {place: name for place, name in columns.items() if _is_known(rows[0][place])}
    used = [rows[0], *(row for row in rows if str(row[3]).startswith(CATEGORY) and any(row[place] for place in known))]
    for number, places in enumerate(in_batches(known, _MOST_COLUMNS)):
        cells = [[_TITLES[str(row[3])], *(_shown(row[place]) for place in places)] for row in used]
        yield Table(
            f"{title}, continued" if number else title, ["Category", *(known[place] for place in places)], cells
        )


def _own_initiative(title: str, sheet: Sheet) -> Iterator[Table]:
    headings = FORMS[sheet.number].headings
    restrictions = {place: headings[place].removeprefix("Visibility restriction ") for place in range(7, 21)}
    used = {place: name for place, name in restrictions.items() if sheet.rows[0][place]}
    return _by_category(title, sheet, {5: "Measures", 6: "With no person"} | used)


def _complaints(sheet: Sheet) -> Iterator[Table]:
    figures: dict[str, dict[Cell, Cell]] = {}
    for row in sheet.rows:
        figures.setdefault(str(row[4]).strip(), {})[row[5]] = row[6]
    scopes = ("Total number", "Decisions upheld", "Decisions partially reversed", "Decisions reversed", "Median time")
    first, *others = figures.items()
    used = [pair for pair in (first, *others) if _is_known(total := pair[1][scopes[0]]) and (total or pair is first)]
    if used:
        rows = [[name, *(_shown(own.get(scope)) for scope in scopes)] for name, own in used]
        notes = tuple(str(row[7]) for row in sheet.rows if row[7] and _is_known(row[6]))
        headings = ["", "Number", "Decision stood", "Partly reversed", "Reversed", "Median hours"]
        yield Table("Complaints and disputes", headings, rows, notes)


def _automation(sheet: Sheet) -> Iterator[Table]:
    known = [row for row in sheet.rows if row[5] in _SCOPES and _is_known(row[6])]
    counts = [[str(row[4]).strip(), _SCOPES[str(row[5])], _shown(row[6])] for row in known if "Number" in str(row[4])]
    yield Table("Automated means", ["", "Of which measures", "Number"], counts)
    rates = [row for row in known if row[5] == "Total number" and "Number" not in str(row[4])]
    if rates:
        rows = [
            [f"{str(row[7]).partition(':')[0]}: {str(row[4]).rpartition(' ')[2].lower()}", percent(float(str(row[6])))]
            for row in rates
        ]
        yield Table("How often they are right", ["", "Share"], rows, tuple(dict.fromkeys(str(row[7]) for row in rates)))


def as_html(sheets: Mapping[int, Sheet], tally: Tally) -> str:
    tables = [
        *_own_initiative("Measures on our own initiative, under our terms", sheets[6]),
        *_own_initiative("Measures on our own initiative, against illegal content", sheets[5]),
        *_by_category("Notices", sheets[4], _NOTICE_COLUMNS),
        *_by_category("Orders of authorities", sheets[3], _ORDER_COLUMNS),
        *_complaints(sheets[7]),
        *_automation(sheets[8]),
    ]
    template = environment(__package__).get_template("page.html")
    return template.render(
        content_policy=SELF_CONTAINED,
        facts=tally.facts,
        days=sheets[1].days,
        measures=tally.by_system.total(),
        automated=sum(count for (system, _), count in tally.by_system.items() if system),
        left_out=len(tally.left_out),
        caveat=caveat(tally),
        lacks_actions=bool(unknown_actions(tally)),
        tables=tables,
        texts=[(str(row[3]).strip(), row[4]) for row in sheets[11].rows if _is_known(row[4])],
    )
