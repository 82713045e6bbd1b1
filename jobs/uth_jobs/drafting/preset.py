"""A preset is a folder of three files: `preset.toml`, and the `uth.toml` and `catalog.toml` that it drafts."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from uth_idl import tomlfile
from uth_idl.errors import Refused

DRAFTS = ("uth.toml", "catalog.toml")


@dataclass(frozen=True)
class _Facts:
    title: str
    moderators: str
    """A query for the `id` and `name` of each moderating account that looks like a bot, and what it counts as."""
    columns: dict[str, tuple[str, ...]]
    """By table, all that the queries read."""
    indexes: tuple[str, ...] = ()
    """Statements that make those that the platform lacks."""


class Preset:
    def __init__(self, folder: Traversable) -> None:
        self.folder, self.facts = folder, tomlfile.read(folder / "preset.toml", _Facts)

    def lacking(self, present: Collection[tuple[str, str]]) -> list[str]:
        """Its columns that are not among those, each of which is a table and a column."""
        needed = ((table, name) for table, names in self.facts.columns.items() for name in names)
        return [".".join(column) for column in needed if column not in present]

    def grants(self, role: str) -> list[str]:
        return [
            f"GRANT SELECT ({', '.join(names)}) ON {table} TO {role};" for table, names in self.facts.columns.items()
        ]

    def draft(self, name: str, values: Mapping[str, str]) -> str:
        """Each `@name@` becomes that value, which must be written as TOML."""
        text = (self.folder / name).read_text(encoding="utf-8-sig")
        return re.sub(r"@(\w+)@", lambda found: values.get(found[1], found[0]), text)


def _shipped() -> list[Traversable]:
    return sorted((resources.files(__package__) / "presets").iterdir(), key=lambda folder: folder.name)


def platform_with(columns: Collection[tuple[str, str]]) -> str | None:
    """The one whose preset finds at least three quarters of its columns among those."""
    for preset in map(Preset, _shipped()):
        if 4 * len(preset.lacking(columns)) <= len(preset.lacking(())):
            return preset.folder.name.partition("-")[0]
    return None


def presets_named(platform: str) -> list[Preset]:
    """One of ours for each version of that platform, or the one in that folder."""
    shipped = _shipped()
    if found := [folder for folder in shipped if platform.lower() in (folder.name, folder.name.partition("-")[0])]:
        return list(map(Preset, found))
    if Path(platform).is_dir():
        return [Preset(Path(platform))]
    known = ", ".join(dict.fromkeys(folder.name.partition("-")[0] for folder in shipped))
    raise Refused(f"{platform} is neither a known platform ({known}) nor the folder of a preset")
