"""The catalog of all that was imported into a folder, and first settings that use it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import tomli_w

from uth_idl.labels import match_key
from uth_idl.sections import Section
from uth_importers.ledger import Ledger

CATALOG_FILE, SETTINGS_FILE = "catalog.imported.toml", "uth.toml"
POSTS, ACCOUNTS = "post_labels", "account_labels"

NO_EFFECT = "By itself, this label has no effect on who sees your posts."

STARTER_SETTINGS = (
    "# Imports know no account's age and often few of its posts, so both checks are eased.\n"
    + tomli_w.dumps(
        {
            "report": {
                "catalog": CATALOG_FILE,
                "min_posts": 1,
                "min_account_age_days": 0,
                "sections": list(map(str, Section)),
            }
        }
    )
)


class Entry(NamedTuple):
    kind: str
    name: str
    about: str
    effect: str


def record_entries(ledger: Ledger, importer: str, entries: Iterable[Entry]) -> None:
    ledger.sql("CREATE TABLE IF NOT EXISTS catalog (importer TEXT, kind TEXT, name TEXT, about TEXT, effect TEXT)")
    ledger.sql("DELETE FROM catalog WHERE importer = ?", importer)
    for entry in entries:
        ledger.sql("INSERT INTO catalog VALUES (?, ?, ?, ?, ?)", importer, *entry)


def catalog_text(ledger: Ledger) -> tuple[str, list[str]]:
    """The catalog, and a warning for each label that two importers use."""
    tables: dict[str, dict[str, Any]] = {POSTS: {}, ACCOUNTS: {}}
    owners: dict[tuple[str, str], str] = {}
    warnings = []
    for importer, kind, name, about, effect in ledger.sql("SELECT * FROM catalog ORDER BY importer, kind, name"):
        owner = owners.get((kind, match_key(name)))
        if owner is None:
            owners[kind, match_key(name)], tables[kind][name] = importer, {"about": about, "effect": effect}
        elif owner != importer:
            warnings.append(f"{owner} and {importer} both have the label {name}, and it gets the text of {owner}")
    heading = "# Each import writes this file anew. To change a text, include it in a catalog of your own.\n\n"
    return heading + tomli_w.dumps(tables), warnings
