"""Finds a dataset's files, and leaves out the `date=` folders that a run does not need."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from urllib.parse import unquote

from uth_idl.days import Days, parse_day
from uth_idl.errors import Objections, Refused
from uth_idl.structs import Struct
from uth_jobs.columns.faults import PARTITION
from uth_jobs.engine.files import COMPRESSIONS, Entry, Files, Folders
from uth_jobs.inputs.layout import may_hold_a_field
from uth_jobs.inputs.parquet_types import MAGIC

_PACKED = rf"(\.({'|'.join(COMPRESSIONS)}))?"
_ENDINGS = ".parquet, .jsonl, .json, .csv, .tsv or .thrift"
_MARKERS = (
    r"^[._]",
    r"\.(crc|done|md5|sha256|metadata)$",
    r"_\$folder\$$",
    r"^(success|done|readme)(\.txt|\.md)?$",
    r"^(schema|metadata)\.json$",
    r"manifest(\.json|\.csv|\.txt)?$",
)
"""The names of what export tools leave beside the data."""
_MARKER = re.compile("|".join(_MARKERS))


class Format(Enum):
    PARQUET = r"\.parquet"
    JSON_LINES = rf"\.(jsonl|ndjson|json){_PACKED}"
    DELIMITED = rf"\.(csv|tsv){_PACKED}"
    THRIFT = r"\.thrift(\.gz)?"


@dataclass
class Listing:
    root: Entry
    is_delta: bool = False
    files: dict[Format, list[str]] = field(default_factory=lambda: defaultdict(list))
    days: set[date] = field(default_factory=set)
    """Those that have a `date=` folder. One that is needed and is empty does not count."""

    def folder_keys(self, paths: list[str]) -> set[str]:
        """The keys of folders like `source=manual`."""
        below = (path.removeprefix(self.root.location) for path in paths)
        return {key for path in below for key in re.findall(r"/([^/=]+)=[^/]*(?=/)", path)}

    def fields_in_folders(self, paths: list[str], struct: Struct) -> set[str]:
        return {key for key in self.folder_keys(paths) if may_hold_a_field(struct, key)}


def _format(name: str) -> Format | None:
    return next((kind for kind in Format if re.search(f"{kind.value}$", name, re.IGNORECASE)), None)


def format_of(files: Files, file: Entry) -> Format | None:
    """By its name, or for Parquet by its bytes: Athena and Hive give a file no ending."""
    return _format(file.name) or (Format.PARQUET if files.tail(file.location, len(MAGIC)) == MAGIC else None)


def is_beside_the_data(entry: Entry) -> bool:
    if entry.is_folder:
        return entry.name.startswith(("_", "."))
    return _MARKER.search(entry.name.lower()) is not None


def find_dataset(files: Folders, folder: str, name: str) -> Entry | None:
    """The file or sub-folder of an input folder that is named after a dataset."""
    root = files.find(folder)
    if root is None or not root.is_folder:
        raise Refused(f"the input folder {folder.removeprefix('file:')} does not exist")
    named = [entry for entry in files.children(folder) if entry.name.lower().partition(".")[0] == name]
    usable = [entry for entry in named if entry.name.lower() in (name, f"{name}.delta") or _format(entry.name)]
    if len(usable) > 1:
        raise Refused(f"{name} is there twice, as {usable[0].name} and {usable[1].name}; keep one")
    return next(iter(usable or named), None)


def near_misses(files: Folders, folder: str, names: Collection[str]) -> dict[str, str]:
    """The entries of an input folder that are named almost like a dataset, each with that dataset."""
    found = {}
    for entry in files.children(folder):
        stem = entry.name.lower().partition(".")[0]
        if stem not in names and not is_beside_the_data(entry):
            close = difflib.get_close_matches(stem, names, n=1, cutoff=0.8)
            if close := close or [name for name in names if stem.startswith(name)]:
                found[entry.name] = close[0]
    return found


def has_data_file(files: Folders, entry: Entry) -> bool:
    """A Delta table counts as one, since its log says that it is meant to be as it is."""
    if not entry.is_folder:
        return True
    children = files.children(entry.location)
    return any(
        child.name == "_delta_log" or (not is_beside_the_data(child) and has_data_file(files, child))
        for child in reversed(children)
    )


def _add_file(files: Files, listing: Listing, file: Entry) -> None:
    if kind := format_of(files, file):
        listing.files[kind].append(file.location)
    elif files.tail(file.location, 1):  # an empty one is a marker, whatever its name
        raise Refused(
            f"cannot tell the format of {file.location}; its name must end in {_ENDINGS}, or its dataset set format"
        )


def list_files(files: Files, root: Entry, days: Days, partition: str = PARTITION) -> Listing:
    """`partition` is the key of the folders that hold one day each."""
    listing, objections = Listing(root), Objections()
    if root.is_folder and files.find(f"{root.location}/_delta_log"):
        listing.is_delta = True
        return listing
    waiting = [root]
    while waiting:
        entry = waiting.pop()
        with objections.noted():
            if not entry.is_folder:
                _add_file(files, listing, entry)
                continue
            day = partition_day(entry, partition)
            is_needed = day is None or day in days
            children = files.children(entry.location) if is_needed else []
            if day and not (is_needed and all(map(is_beside_the_data, children))):
                listing.days.add(day)
            if any(child.name == "_delta_log" for child in children):  # its folder also has the files that it deleted
                raise Refused(
                    f"{entry.location} is a Delta table, so it must be the whole dataset and not a part of one"
                )
            waiting += [child for child in reversed(children) if not is_beside_the_data(child)]
    objections.refuse()
    return listing


def partition_day(folder: Entry, partition: str) -> date | None:
    key, _, value = folder.name.partition("=")
    if key.lower() != partition.lower() or value in ("", "__HIVE_DEFAULT_PARTITION__"):
        return None
    try:
        return parse_day(unquote(value).removesuffix(" 00:00:00"))
    except Refused as error:
        raise Refused(f"{folder.location}: {error}") from error
