"""The catalog of all that was imported into a folder, and first settings that use it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import tomli_w

from uth_idl import starters
from uth_idl.labels import match_key
from uth_idl.sections import Section
from uth_importers.ledger import Ledger

CATALOG_FILE, SETTINGS_FILE = "catalog.imported.toml", "uth.toml"
POSTS, ACCOUNTS = "post_labels", "account_labels"

_LABELERS = "catalog_labelers (importer TEXT, name TEXT)"

NO_EFFECT = "By itself, this label has no effect on who sees your posts."

STARTER_SETTINGS = "\n".join(
    [
        "[report]",
        f'catalog = "{CATALOG_FILE}"',
        "# Imports know no account's age and often few of its posts, so both checks are eased.",
        "min_posts = 1",
        "min_account_age_days = 0",
        *starters.report_lines(Section),
        "",
    ]
)


class Entry(NamedTuple):
    kind: str
    name: str
    about: str
    effect: str
    title: str | None = None
    limits: bool = True
    how_to_appeal: str | None = None

    def as_table(self) -> dict[str, Any]:
        """Without what a catalog assumes anyway."""
        table = {"title": self.title, "about": self.about, "effect": self.effect, "how_to_appeal": self.how_to_appeal}
        return {key: text for key, text in table.items() if text} | ({} if self.limits else {"limits": False})


def _prepare(ledger: Ledger) -> None:
    ledger.sql("CREATE TABLE IF NOT EXISTS catalog (importer TEXT, kind TEXT, name TEXT, about TEXT, effect TEXT)")
    if not ledger.has_column("catalog", "title"):
        for column in ("title TEXT", "limits INTEGER DEFAULT true", "how_to_appeal TEXT"):  # since format 3
            ledger.sql(f"ALTER TABLE catalog ADD {column}")


def record_entries(ledger: Ledger, importer: str, entries: Iterable[Entry]) -> None:
    _prepare(ledger)
    ledger.sql("DELETE FROM catalog WHERE importer = ?", importer)
    for entry in entries:
        ledger.sql("INSERT INTO catalog VALUES (?, ?, ?, ?, ?, ?, ?, ?)", importer, *entry)


def recorded_appeal(ledger: Ledger, importer: str) -> str | None:
    """For an importer whose labels all have the same `how_to_appeal`."""
    _prepare(ledger)
    found: str | None = ledger.sql("SELECT max(how_to_appeal) FROM catalog WHERE importer = ?", importer).fetchone()[0]
    return found


def record_labelers(ledger: Ledger, importer: str, names: Iterable[str]) -> None:
    ledger.create_tables(_LABELERS)
    ledger.sql("DELETE FROM catalog_labelers WHERE importer = ?", importer)
    ledger.sql_for_each("INSERT INTO catalog_labelers VALUES (?, ?)", ((importer, name) for name in names))


def catalog_text(ledger: Ledger) -> tuple[str, list[str]]:
    """The catalog, and a warning for each label that two importers use."""
    ledger.create_tables(_LABELERS)
    labelers = [name for (name,) in ledger.sql("SELECT name FROM catalog_labelers ORDER BY name")]
    tables: dict[str, dict[str, Any]] = defaultdict(dict, {POSTS: {}, ACCOUNTS: {}})
    owners: dict[tuple[str, str], str] = {}
    warnings = []
    for importer, kind, name, *texts in ledger.sql("SELECT * FROM catalog ORDER BY importer, kind, name"):
        owner = owners.get((kind, match_key(name)))
        if owner is None:
            owners[kind, match_key(name)], tables[kind][name] = importer, Entry(kind, name, *texts).as_table()
        elif owner != importer:
            warnings.append(f"{owner} and {importer} both have the label {name}, and it gets the text of {owner}")
    heading = "# Each import writes this file anew. To change a text, include it in a catalog of your own.\n\n"
    whose = tomli_w.dumps({"labelers": labelers}) if labelers else ""
    return f"{heading}{starters.UNLISTED}\n{whose}\n{tomli_w.dumps(tables)}", warnings
