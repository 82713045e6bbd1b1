"""Finds a dataset's files, and leaves out the `date=` folders that a run does not need."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from enum import Enum

from uth_idl.days import Days, parse_day
from uth_idl.errors import Refused
from uth_idl.structs import Struct
from uth_jobs.columns.faults import PARTITION
from uth_jobs.engine.files import Entry, Files
from uth_jobs.inputs.layout import leaves, name_key


class Format(Enum):
    PARQUET = r"\.parquet"
    JSON_LINES = r"\.(jsonl|ndjson|json)(\.gz)?"
    DELIMITED = r"\.(csv|tsv)(\.gz)?"
    THRIFT = r"\.thrift(\.gz)?"


_ENDINGS = ".parquet, .jsonl, .json, .csv, .tsv or .thrift"


@dataclass
class Listing:
    root: Entry
    is_delta: bool = False
    files: dict[Format, list[str]] = field(default_factory=lambda: defaultdict(list))
    days: set[date] = field(default_factory=set)
    """Those that have a `date=` folder. One that is needed and is empty does not count."""

    def fields_in_folders(self, paths: list[str], struct: Struct) -> set[str]:
        """The keys of folders like `source=manual` that name a field."""
        keys = {key for path in paths for key in re.findall(r"/([^/=]+)=", path.removeprefix(self.root.location))}
        return {key for key in keys if any(name_key(key) in leaf.spellings for leaf in leaves(struct))}


def _format(name: str) -> Format | None:
    return next((kind for kind in Format if re.search(f"{kind.value}$", name, re.IGNORECASE)), None)


def _hidden(entry: Entry) -> bool:
    return entry.name.startswith(("_", "."))


def find_dataset(files: Files, folder: str, name: str) -> Entry | None:
    """The file or sub-folder of an input folder that is named after a dataset."""
    root = files.find(folder)
    if root is None or not root.is_folder:
        raise Refused(f"the input folder {folder.removeprefix('file:')} does not exist")
    named = [entry for entry in files.children(folder) if entry.name.lower().partition(".")[0] == name]
    usable = [entry for entry in named if entry.name.lower() in (name, f"{name}.delta") or _format(entry.name)]
    if len(usable) > 1:
        raise Refused(f"{name} is there twice, as {usable[0].name} and {usable[1].name}; keep one")
    return next(iter(usable or named), None)


def near_misses(files: Files, folder: str, names: Collection[str]) -> dict[str, str]:
    """The entries of an input folder that are named almost like a dataset, each with that dataset."""
    found = {}
    for entry in files.children(folder):
        stem = entry.name.lower().partition(".")[0]
        if stem not in names and not _hidden(entry):
            close = difflib.get_close_matches(stem, names, n=1, cutoff=0.8)
            if close := close or [name for name in names if stem.startswith(name)]:
                found[entry.name] = close[0]
    return found


def has_data_file(files: Files, entry: Entry) -> bool:
    """A Delta table counts as one, since its log says that it is meant to be as it is."""
    if not entry.is_folder:
        return True
    children = files.children(entry.location)
    return any(
        child.name == "_delta_log" or (not _hidden(child) and has_data_file(files, child))
        for child in reversed(children)
    )


def list_files(files: Files, root: Entry, days: Days) -> Listing:
    listing = Listing(root)
    if root.is_folder and files.find(f"{root.location}/_delta_log"):
        listing.is_delta = True
        return listing
    waiting = [root]
    while waiting:
        entry = waiting.pop()
        if not entry.is_folder:
            kind = _format(entry.name)
            if kind is None:
                raise Refused(f"cannot tell the format of {entry.location}; its name must end in {_ENDINGS}")
            listing.files[kind].append(entry.location)
            continue
        day = _partition_day(entry)
        is_needed = day is None or day in days
        children = files.children(entry.location) if is_needed else []
        if day and not (is_needed and all(map(_hidden, children))):
            listing.days.add(day)
        if any(child.name == "_delta_log" for child in children):  # its folder also has the files that it deleted
            raise Refused(f"{entry.location} is a Delta table, so it must be the whole dataset and not a part of one")
        waiting += [child for child in reversed(children) if not _hidden(child)]
    return listing


def _partition_day(folder: Entry) -> date | None:
    key, _, value = folder.name.partition("=")
    if key.lower() != PARTITION or value in ("", "__HIVE_DEFAULT_PARTITION__"):
        return None
    try:
        return parse_day(value)
    except Refused as error:
        raise Refused(f"{folder.location}: {error}") from error
