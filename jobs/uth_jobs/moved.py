"""Import paths that were released and have moved since. They keep working through this one table."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_PACKAGE = "uth_jobs"
_REST = "*"

# For each old module: where each of its names went, as `module` or `module:new name`. "*" stands for all the others.
_MOVED: dict[str, dict[str, str]] = {
    "account_labels": {"*": "transforms.account_labels", "judged": "transforms.account_labels:with_fate"},
    "actions": {"*": "columns.actions"},
    "buckets": {"*": "columns.buckets"},
    "daily": {"Plan": "plans"},
    "failures": {"*": "engine.failures"},
    "fates": {"*": "columns.fates"},
    "hadoop": {"Entry": "engine.files", "Files": "engine.hadoop:HadoopFiles"},
    "homes": {
        "LocalHome": "warehouse.manifest_storage:LocalStorage",
        "HadoopHome": "warehouse.manifest_storage:RemoteStorage",
    },
    "inputs.columnar": dict.fromkeys(("read_parquet", "read_delta"), "inputs.released"),
    "inputs.delimited": {"read": "inputs.released:read_delimited"},
    "inputs.entries": dict.fromkeys(("ENTRIES", "of_json", "pick_fields"), "inputs.released"),
    "inputs.json_lines": {"read": "inputs.released:read_json_lines", "parse": "inputs.released"},
    "inputs.thrift_records": {"read": "inputs.released:read_thrift"},
    "inputs.layout": dict.fromkeys(("FILE", "FAULT", "IS_BAD", "FOUND", "fault", "with_faults"), "columns.faults"),
    "inputs.listing": {"partition_of_row": "columns.faults", "literal_path": "engine.scans"},
    "late_labels": {"*": "transforms.late_labels"},
    "lookups": {"*": "user_datasets", "Lookups": "user_datasets:UserDatasets"},
    "months": {"*": "transforms.user_months", "user_months": "monthly:build_month"},
    "peers": {"*": "transforms.peers"},
    "post_labels": {"*": "transforms.post_labels", "place": "transforms.post_labels:with_fate"},
    "post_sums": {"*": "transforms.post_sums"},
    "posts": {"*": "transforms.posts"},
    "report_table": {"*": "export_table"},
    "schemas": {"*": "columns.schemas", "select_as": "columns.schemas:select_or_null", "literal_rows": "engine.frames"},
    "serving_values": {"*": "transforms.serving_values", "month_values": "month_values:write_rates_and_get_values"},
    "session": {"*": "engine.session"},
    "sources": {"*": "columns.sources"},
    "tables": {"*": "warehouse.tables"},
    "takedowns": {"*": "transforms.takedowns"},
    "takeover": {"*": "import_daily"},
    "thrift_columns": {"*": "columns.thrift_encoding"},
    "times": {"*": "columns.times"},
    "upkeep": {"erase": "erase", "maintain": "maintain"},
    "warehouse": {"together": "engine.frames:run_concurrently"},
}


def _forward_moved_names(module: ModuleType) -> None:
    moves = _MOVED[module.__name__.removeprefix(f"{_PACKAGE}.")]

    def find(name: str) -> Any:
        if name == "__all__" and _REST in moves:  # for `from … import *`
            home = importlib.import_module(f"{_PACKAGE}.{moves[_REST]}")
            return [key for key in {*vars(home), *moves} if key[0].isalpha()]
        target = moves.get(name) or moves.get(_REST)
        if target is None or name.startswith("__"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        new_module, _, new_name = target.partition(":")
        return getattr(importlib.import_module(f"{_PACKAGE}.{new_module}"), new_name or name)

    vars(module)["__getattr__"] = find


class _Loader(Loader):
    """Loads a module as usual if it is still there, and else leaves it empty."""

    def __init__(self, usual: Loader | None) -> None:
        self.usual = usual

    def exec_module(self, module: ModuleType) -> None:
        if self.usual:
            self.usual.exec_module(module)
        _forward_moved_names(module)


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != _PACKAGE or module not in _MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _Loader(spec.loader)
        return spec


def keep_old_paths_working() -> None:
    sys.meta_path.insert(0, _Finder())
