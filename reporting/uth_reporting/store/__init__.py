"""The serving store: Thrift values by (user, slot), replaced a whole slot at a time."""

from pathlib import Path

from uth_idl.errors import Refused
from uth_idl.formats import require_known_format
from uth_idl.places import is_postgres, local_path
from uth_idl.settings import StoreSettings
from uth_reporting.store.base import Holdings, NothingPublished, Publication, Store, StoredMonth
from uth_reporting.store.slots import Slot, SlotKind
from uth_reporting.store.sqlite import SqliteStore

__all__ = [
    "Holdings",
    "NothingPublished",
    "Publication",
    "Slot",
    "SlotKind",
    "Store",
    "StoredMonth",
    "is_postgres",
    "open_store",
]

DEFAULT_FILE = "serving.sqlite"


def sqlite_file(warehouse: str, settings: StoreSettings) -> Path:
    file = local_path(settings.url or f"{warehouse}/{DEFAULT_FILE}")
    if file is None:
        raise Refused("a SQLite store must lie on this machine; set [store] url to a local file or a postgresql:// URL")
    return file


def open_store(warehouse: str, settings: StoreSettings, *, create: bool = False) -> Store:
    """The store that the settings name, else the one in the warehouse."""
    require_known_format(warehouse)
    if settings.url and is_postgres(settings.url):
        from uth_reporting.store.postgres import PostgresStore  # its driver takes a while to import

        return PostgresStore(settings.url, create=create, statement_seconds=settings.statement_seconds)
    return SqliteStore(sqlite_file(warehouse, settings), create=create)
