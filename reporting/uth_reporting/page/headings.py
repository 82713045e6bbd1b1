"""What every card says of its label, whatever it is on."""

import re

from uth_idl.caveats import Caveat
from uth_idl.labels import FLAG_LABEL
from uth_idl.sections import WORLDWIDE
from uth_reporting.catalog import Entry, Labels
from uth_reporting.catalog_texts import spoken
from uth_reporting.decisions.served import LabelDecisions
from uth_reporting.language import _
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Force
from uth_reporting.page.reading import Row

_WITH_COUNTRIES = re.compile(r"(\w+)\((worldwide|[A-Za-z]{2}(?:, ?[A-Za-z]{2})*)\)")


def _name_and_countries(row: Row) -> tuple[str, list[str]]:
    """A takedown's label is like `LegalRequest(DE, FR)`."""
    if found := _WITH_COUNTRIES.fullmatch(row.label):
        in_name = [WORLDWIDE] if found[2] == "worldwide" else re.split(", ?", found[2])
        return found[1], row.countries or in_name
    return row.label, row.countries


def is_takedown(row: Row, labels: Labels, background: Background) -> bool:
    """A takedown has no source."""
    name, countries = _name_and_countries(row)
    return bool(countries or (background.catalog.takedowns.name_of(name) and not labels.lists(name)))


def standing_speaks_of(row: Row, labels: Labels, background: Background, *, is_end_on_record: bool) -> bool:
    """Whether a label that the standing lacks is known to have ended. One that is behind may never have seen it."""
    if background.standing is None:
        return False
    doubts = set() if is_end_on_record else {Caveat.BEHIND}
    if is_takedown(row, labels, background):
        doubts |= {Caveat.TAKEDOWNS, Caveat.OLD_RECORDS}
    elif labels is background.catalog.posts and row.label == labels.name_of(FLAG_LABEL):
        doubts.add(Caveat.OLD_RECORDS)
    return doubts.isdisjoint(background.standing.caveats)


def title_of(name: str, entry: Entry | None) -> str:
    return spoken((entry and entry.title) or words.title_from_id(name))


def _in_their_language(row: Row, entry: Entry) -> Row:
    """A file may have other words for a label than the catalog. The catalog's translations do not fit those."""
    texts = {name: (getattr(row, name), getattr(entry, name)) for name in ("about", "effect", "how_to_appeal")}
    return row.model_copy(update={name: spoken(own if own == text else text) for name, (text, own) in texts.items()})


def headed_card(row: Row, labels: Labels, background: Background, entry: Entry | None = None) -> Card:
    """`entry` is for a label whose texts depend on what it is on."""
    name, countries = _name_and_countries(row)
    known = background.catalog.takedowns if is_takedown(row, labels, background) else labels
    entry = entry or known.entry_of(known.name_of(name) or "")
    return Card(
        _in_their_language(row, entry),
        figure="",
        shares=[],
        title=title_of(name, entry),
        limits=entry.limits,
        countries=words.listed(list(map(words.country_name, countries))) or None,
    )


def mark_as_shown_above(card: Card) -> None:
    card.force, card.is_shown_above, card.status = Force.IN_FORCE, True, _("What is in force of it is shown above.")


def row_of(label: LabelDecisions, background: Background) -> Row:
    """For a card of what is in force."""
    texts = {"about": label.entry.about, "effect": label.entry.effect, "howToAppeal": label.entry.how_to_appeal}
    return Row.model_validate({"label": label.name} | texts)
