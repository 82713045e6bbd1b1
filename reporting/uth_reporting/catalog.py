"""Which labels a report shows, and what it says about each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from uth_idl import tomlfile
from uth_idl.errors import Refused
from uth_idl.labels import FLAG_LABEL, FLAG_LABEL_NAME, match_key


@dataclass(frozen=True)
class Entry:
    about: str
    effect: str
    aliases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.about.strip() and self.effect.strip()):
            raise ValueError("about and effect must not be empty")


class Labels:
    """The entries of one kind, found by any spelling of their name or of an alias."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self.entries = dict(entries)
        self.names: dict[str, str] = {}
        """The catalog's name for each match key."""
        for name, entry in entries.items():
            for spelling in (name, *entry.aliases):
                other = self.names.setdefault(match_key(spelling), name)
                if other != name:
                    raise Refused(f"the catalog entries {other} and {name} both match the label {spelling}")
        if match_key(FLAG_LABEL_NAME) in self.names:
            self.names.setdefault(match_key(FLAG_LABEL), self.names[match_key(FLAG_LABEL_NAME)])

    def name_of(self, stored: str | None) -> str | None:
        """The name under which a stored label is shown, or None if it is not shown."""
        return self.names.get(match_key(stored or ""))


@dataclass(frozen=True)
class Catalog:
    posts: Labels
    accounts: Labels


@dataclass(frozen=True)
class _CatalogFile:
    post_labels: dict[str, Entry] = field(default_factory=dict)
    account_labels: dict[str, Entry] = field(default_factory=dict)


def load_catalog(file: str | Path | None = None) -> Catalog:
    """The catalog in a file, or the default one."""
    found = tomlfile.read(Path(file) if file else resources.files(__package__) / "catalog.toml", _CatalogFile)
    return Catalog(Labels(found.post_labels), Labels(found.account_labels))
