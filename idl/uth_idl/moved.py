"""Import paths that were released and have moved since. They keep working through this one table."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_REST = "*"


def _into(folder: str, modules: str) -> dict[str, dict[str, str]]:
    return {name: {_REST: f"{folder}.{name}"} for name in modules.split()}


# For each old module: where each of its names went, as `module` or `module:new name`. "*" stands for all the others,
# and `Class.member` for a member of a class that is still there. The first part is within uth_jobs.
_IN_JOBS: dict[str, dict[str, str]] = {
    "account_labels": {"*": "transforms.account_labels", "judged": "transforms.account_labels:with_fate"},
    "actions": {"*": "columns.actions"},
    "buckets": {"*": "columns.buckets"},
    "failures": {"*": "engine.failures"},
    "fates": {"*": "columns.fates"},
    "hadoop": {"Entry": "engine.files", "Files": "engine.hadoop:HadoopFiles"},
    "homes": {
        "LocalHome": "warehouse.manifest_storage:LocalStorage",
        "HadoopHome": "warehouse.manifest_storage:RemoteStorage",
    },
    "inputs.columnar": dict.fromkeys(("read_parquet", "read_delta"), "released.readers"),
    "inputs.datasets": dict.fromkeys(("Input", "Inputs", "no_rows"), "inputs.typed_rows"),
    "inputs.delimited": {"read": "released.readers:read_delimited"},
    "inputs.entries": dict.fromkeys(("ENTRIES", "of_json", "pick_fields"), "released.readers"),
    "inputs.json_lines": {"read": "released.readers:read_json_lines", "parse": "released.readers"},
    "engine.local_readers": {"verify_checksums": "engine.local_readers:checked_schema"}
    | dict.fromkeys(("Row", "lines", "checked_lines", "content", "each_file"), "released.local_readers"),
    "engine.sail_tables": {"arrow_batches": "released.local_readers"},
    "inputs.parquet_types": {"columns_of": "released.readers"},
    "inputs.thrift_records": {"read": "released.readers:read_thrift"},
    "inputs.layout": dict.fromkeys(("FILE", "FAULT", "IS_BAD", "FOUND", "fault"), "columns.faults")
    | {"with_faults": "released.columns"},
    "columns.faults": {"with_faults": "released.columns"},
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
    "daily": {"*": "released.plans", "run_daily": "commands.run"},
    "monthly": {"*": "running.months", "run_monthly": "commands.publish"},
    "decisions": {"*": "running.decisions", "settle": "released.action_log"},
    "standing": {"*": "running.standing", "refresh": "released.pipeline"},
    "suspend": {"*": "commands.suspend", "share_suspensions": "running.suspensions"},
    "inputs.released": {"*": "released.readers"},
    "columns.actions": {"Standing": "columns.actions:Outcome"}
    | dict.fromkeys(("standing_key", "stands_as"), "released.columns"),
    "transforms.daily_actions": {"*": "released.daily_actions"}
    | dict.fromkeys(("missing_from", "comparable"), "released.columns"),
    "transforms.decision_totals": {"appeals": "transforms.appeals"},
    "transforms.decision_values": dict.fromkeys(("digests_by_day",), "released.columns"),
    "transforms.tallies": {"day_digests": "released.columns"},
    "warehouse.tables": {"OF_A_SECTION": "released.warehouse"},
    "warehouse.stores": {"served_months": "released.pipeline"},
    "warehouse.house": {
        f"Warehouse.{name}": "released.warehouse"
        for name in ("configured", "delta", "is_erased", "write_days", "replace_days")
    },
    "planning.manifest": {
        f"Manifest.{name}": "released.manifest"
        for name in ("days", "months", "decisions", "entries", "stale_days", "record_days", "mark_stale")
    },
    **_into("commands", "check decision_figures explain export_table forget import_daily maintain rollback"),
    **_into("commands", "statements summary"),
    **_into("running", "erase input_warnings month_values publish store_loading"),
    **_into("staging", "accounting reading text_ids user_datasets"),
    "staging.reading": {"placed": "released.action_reading"},
    "action_reading": {"*": "released.action_reading", "completed": "released.plans"},
    **_into("released", "action_log pipeline plans reruns"),
}

_MOVED: dict[str, dict[str, str]] = {
    **{f"uth_jobs.{old}": {name: f"uth_jobs.{new}" for name, new in moves.items()} for old, moves in _IN_JOBS.items()},
    "uth_cli.decisions": {"statements": "uth_cli.regulator"},
    **{f"uth_idl.{name}": {"*": f"uth_net.{name}"} for name in ("atproto_identity", "listening", "public_web")},
    **{f"uth_idl.{name}_settings": {"*": f"uth_idl.settings.{name}"} for name in ("atproto", "factcheck", "serve")},
    **{f"uth_idl.{name}": {"*": f"uth_jobs.planning.{name}"} for name in ("migrations", "retention", "shaping")},
    "uth_idl.dataset_settings": {"*": "uth_idl.settings.datasets"},
    "uth_idl.decision_days": {"*": "uth_jobs.released.decision_days"},
    "uth_idl.manifest": {"*": "uth_jobs.released.manifest", "erasure_digest": "uth_idl.ids"}
    | dict.fromkeys(("FILE_NAME", "FORMAT_VERSION"), "uth_idl.formats"),
    "uth_idl.schedule": {"*": "uth_jobs.released.schedule"}
    | dict.fromkeys(("today", "require_begun"), "uth_idl.days")
    | dict.fromkeys(("FAR_DAYS", "is_far", "strays"), "uth_jobs.planning.schedule"),
    "uth_reporting.store": {"USERS": "uth_reporting.store.released"},
    "uth_reporting.store.base": dict.fromkeys(
        ("USERS", "STANDING", "post_states_bucket"), "uth_reporting.store.released"
    ),
    "uth_importers.atproto.effects": dict.fromkeys(("hidden", "effect_of"), "uth_importers.atproto.released"),
    "uth_importers.atproto.definitions": dict.fromkeys(
        ("GLOBAL", "GLOBAL_ON_ACCOUNTS", "texts_of", "declared"), "uth_importers.atproto.released"
    ),
    "uth_jobs.moved": {"*": "uth_idl.moved"},
    "uth_reporting.status": {"*": "uth_jobs.commands.status"},
}


def _find(target: str, name: str) -> Any:
    module, _, new_name = target.partition(":")
    return getattr(importlib.import_module(module), new_name or name)


class _MovedMember:
    def __init__(self, target: str, name: str) -> None:
        self.target, self.name = target, name

    def __get__(self, instance: object, owner: type) -> Any:
        return _find(self.target, self.name).__get__(instance, owner)


def _forward_moved_names(module: ModuleType) -> None:
    moves = _MOVED[module.__name__]

    def find(name: str) -> Any:
        if name == "__all__" and _REST in moves:  # for `from … import *`
            return [key for key in {*vars(importlib.import_module(moves[_REST])), *moves} if key[0].isalpha()]
        target = moves.get(name) or moves.get(_REST)
        if target is None or name.startswith("__"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return _find(target, name)

    vars(module)["__getattr__"] = find
    for name, target in moves.items():
        owner, _, member = name.rpartition(".")
        if owner:
            setattr(vars(module)[owner], member, _MovedMember(target, member))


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
        if name not in _MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _Loader(spec.loader)
        return spec


def keep_old_paths_working() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
