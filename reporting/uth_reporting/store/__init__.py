"""The serving store: Thrift values by (user, month), replaced a whole month at a time."""

from uth_idl.errors import Refused
from uth_idl.manifest import Manifest
from uth_idl.places import local_path
from uth_idl.settings import StoreSettings
from uth_reporting.store.base import USERS, Holdings, NothingPublished, Publication, Store, StoredMonth
from uth_reporting.store.sqlite import SqliteStore

__all__ = ["USERS", "Holdings", "NothingPublished", "Publication", "Store", "StoredMonth", "open_store"]

DEFAULT_FILE = "serving.sqlite"


def open_store(warehouse: str, settings: StoreSettings, *, create: bool = False) -> Store:
    """The store that the settings name, else the one in the warehouse."""
    Manifest.of_local(warehouse)  # refuses a newer format
    if settings.url and settings.url.startswith(("postgresql://", "postgres://")):
        from uth_reporting.store.postgres import PostgresStore  # its driver takes a while to import

        return PostgresStore(settings.url, create=create)
    file = local_path(settings.url or f"{warehouse}/{DEFAULT_FILE}")
    if file is None:
        raise Refused("a SQLite store must lie on this machine; set [store] url to a local file or a postgresql:// URL")
    return SqliteStore(file, create=create)
