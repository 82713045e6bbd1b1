"""`uth history --all`: everything that is held about one person."""

from typing import Any

from pyspark.sql import functions as F

from uth_idl import codec
from uth_idl.days import iso_seconds
from uth_idl.ids import erasure_digest
from uth_idl.structs import inputs, rows
from uth_jobs.warehouse import Warehouse, stores, tables
from uth_reporting.store import Slot, SlotKind, Store
from uth_reporting.web.sign_in.vault_places import lasting_vaults

_STRUCTS = {
    SlotKind.REPORTS: rows.UthUserMonthAggregate,
    SlotKind.USERS: inputs.User,
    SlotKind.STANDING: rows.UthUserDecisions,
    SlotKind.POST_STATES: rows.UthUserDecisions,
    SlotKind.HISTORY: rows.UthUserHistory,
    SlotKind.CHANGE_KEYS: rows.UthUserChanges,
}

_LEFT_OUT = (
    "The input itself, with whatever was never taken in from it, such as the texts of posts and who moderated.",
    "Actions on posts whose author is not known. They are stored under no person.",
    "Rows that were replaced or deleted, and that stay in old Delta files until `uth maintain` removes those.",
    "The names of rules and models.",
    "Counts over many people, such as the peers' rates and the log of runs.",
    "Sessions that a running server keeps in its memory, and its logs.",
    "Importers' ledgers, the fact-checker's verdicts, exports, statements of reasons and backups.",
)
_BEFORE_SENDING = (
    "It holds labels that the catalog hides, and posts that it withholds. Review it before you pass it on."
)


def _plain(value: Any, name: str = "") -> Any:
    """With no nulls, and with ids as text, which no reader of JSON rounds."""
    if isinstance(value, list):
        return [_plain(item, name.removesuffix("s")) for item in value]
    if isinstance(value, dict) or hasattr(value, "thrift_spec"):
        fields = value if isinstance(value, dict) else vars(value)
        return {key: _plain(item, key) for key, item in fields.items() if item is not None}
    return str(value) if name.endswith(("Id", "Key", "key")) else value


def _in_store(store: Store, user_id: int) -> dict[str, Any]:
    values = [
        {"kind": slot.kind.value, "month": slot.month and str(slot.month), "isServed": is_served}
        | {"value": codec.decode(_STRUCTS[slot.kind], value)}
        for slot, is_served, value in store.every_value_of(user_id)
        if slot.kind in _STRUCTS
    ]
    changes = store.changes_of(user_id) if store.served_version(Slot.change_keys()) else []
    return {
        "store": store.name,
        "isSuspended": user_id in store.suspensions(),
        "values": _plain(values),
        "notifications": [{"known": iso_seconds(one.known_ms), "changes": len(one.keys)} for one in changes],
    }


def everything_about(warehouse: Warehouse, user_id: int) -> dict[str, Any]:
    """Whatever the catalog hides, and whether or not they are suspended. Refuses if a store cannot be reached."""
    warehouse.require_days()
    warehouse.require_kind_of_ids()
    manifest, settings = warehouse.manifest, warehouse.settings
    with stores.all_stores(warehouse.location, manifest, settings.store) as every_store:
        in_stores = [_in_store(store, user_id) for store in every_store]
    with lasting_vaults(warehouse.location, settings) as vaults:
        entries = [
            entry for vault in vaults for entry in vault.entries_of([user_id], text_ids=manifest.text_ids).values()
        ]
    is_theirs = F.col("userId") == user_id
    theirs = {table.name: warehouse.read(table).where(is_theirs).drop("detector") for table in tables.PERSONAL}
    return {
        "note": _BEFORE_SENDING,
        "isErased": erasure_digest(user_id) in manifest.erased,
        "isSuspendedByCommand": user_id in warehouse.storage.suspensions(),
        "tables": {
            name: sorted((_plain(row.asDict(recursive=True)) for row in frame.collect()), key=repr)
            for name, frame in theirs.items()
        },
        "stores": in_stores,
        "sessions": [_plain(entry["caller"]) for entry in entries if "caller" in entry],
        "leftOut": list(_LEFT_OUT),
    }
