"""Sheet 7: complaints, disputes and suspensions."""

from collections import Counter
from collections.abc import Sequence

from uth_reporting.transparency.by_category import unknown_unless_none
from uth_reporting.transparency.facts import COMPLAINTS, Facts
from uth_reporting.transparency.forms import Cell, Owed, Provider, Sheet, median_hours
from uth_reporting.transparency.tally import BASES, Complaint, Tally

SCOPES = {
    "total": "Total number",
    "upheld": "Decisions upheld",
    "partly_reversed": "Decisions partially reversed",
    "reversed": "Decisions reversed",
    "median_hours": "Median time",
    "omitted": "Decision omitted",
    "implemented": "Percentage of outcomes implemented",
}
_COUNTS = ("total", "upheld", "partly_reversed", "reversed")
_OUTCOMES = (*_COUNTS, "median_hours")

INTERNAL = "Internal complaints mechanism"
ALL_COMPLAINTS = "Number of complaints submitted to the internal-complaints mechanism"
_ABOUT = "Complaint regarding a decision "
_ON_RESTRICTIONS = (
    "to remove or disable access to or restrict visibility of information",
    "to suspend or terminate the provision of the service",
    "to suspend or terminate an account ",
    "to restrict the ability to monetise information",
)
_ON_NOTICES = {
    "complaints.on_notices": "not to take action on a notice submitted in accordance with Article 16",
    "complaints.on_trusted_notices": (
        "not to take action on a notice submitted by a Trusted Flagger in accordance with Article 16"
    ),
}
_DISPUTES = (
    "Out-of-court dispute settlement bodies",
    "Number of disputes submitted to out-of-court dispute settlement bodies",
)
_SUSPENSIONS = {
    "illegal_content": "illegal content ",
    "unfounded_notices": "unfounded notices",
    "unfounded_complaints": "unfounded complaints",
}

Figures = dict[str, Cell]


def _counted(complaints: Sequence[Complaint], unknown: Owed | None) -> Figures:
    counts = Counter(one.outcome for one in complaints) + Counter(total=len(complaints))
    hours = median_hours(one.duration_ms for one in complaints if one.duration_ms is not None)
    return {name: unknown or (counts[name] if name in _COUNTS else hours) for name in _OUTCOMES}


def _given(facts: Facts, table: str, names: Sequence[str] = _OUTCOMES) -> Figures:
    """What follows from a 0 need not be given."""
    found = {name: facts[f"{table}.{name}"] for name in names}
    if found["total"] == 0:
        return {name: 0 if name in (*_COUNTS, "omitted") else None for name in names}
    if found["reversed"] == found["partly_reversed"] == 0:
        found["implemented"] = None
        found["median_hours"] = None if found["upheld"] == 0 else found["median_hours"]
    return found


def _sum(*cells: Cell) -> Cell:
    owed = [cell for cell in cells if isinstance(cell, Owed)]
    return owed[0] if owed else sum(cell for cell in cells if isinstance(cell, int))


def _add(sheet: Sheet, section: str, indicator: str, figures: Figures, names: Sequence[str] = _OUTCOMES) -> None:
    for name in names:
        sheet.add(Provider.PLATFORM, [section, indicator, SCOPES[name]], [figures[name]])


def fill_complaints(sheet: Sheet, tally: Tally) -> None:
    facts, unknown = tally.facts, None if tally.has_appeals else unknown_unless_none(COMPLAINTS, (), tally)
    on_notices = {table: _given(facts, table) for table in _ON_NOTICES}
    ours, theirs = _counted(tally.complaints, unknown), on_notices["complaints.on_notices"]
    whole = ours | {name: _sum(ours[name], theirs[name]) for name in _COUNTS}
    still_open = sum(one.outcome is None for one in tally.complaints)
    context = {
        "total": f"{still_open} had not been answered when this was counted." if still_open else None,
        "median_hours": "Without the complaints about not acting on a notice." if theirs["total"] != 0 else None,
    }
    for name, value in (whole | {"omitted": facts["complaints.omitted"]}).items():
        owed_by = Provider.INTERMEDIARY if name == "total" else Provider.PLATFORM
        sheet.add(owed_by, [INTERNAL, ALL_COMPLAINTS, SCOPES[name]], [value, context.get(name)])
    imposed = "Number of restrictions newly imposed as a result of an internal complaint"
    _add(sheet, INTERNAL, imposed, {"total": facts["complaints.new_restrictions"]}, ["total"])
    for basis, words in zip(BASES, _ON_RESTRICTIONS, strict=True):
        _add(
            sheet, INTERNAL, _ABOUT + words, _counted([one for one in tally.complaints if one.basis == basis], unknown)
        )
    for table, words in _ON_NOTICES.items():
        _add(sheet, INTERNAL, _ABOUT + words, on_notices[table])
    _add(sheet, *_DISPUTES, _given(facts, "disputes", list(SCOPES)), list(SCOPES))
    for name, words in _SUSPENSIONS.items():
        indicator = f"Number of suspensions enacted for the provision of manifestly {words}"
        _add(
            sheet,
            "Suspensions imposed on repeated offenders",
            indicator,
            {"total": facts[f"suspensions.{name}"]},
            ["total"],
        )
