"""The facts of all imports into one folder, in SQLite. The datasets are written anew from it, so nothing doubles."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock

from uth_idl.errors import Refused, UthError
from uth_idl.ids import canonical, stable_id

FILE_NAME = "imports.sqlite"
FORMAT_VERSION = 1


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        ((found,),) = self.sql("PRAGMA user_version")
        if found > FORMAT_VERSION:
            raise Refused(f"{FILE_NAME} has format {found}, and this uth reads up to {FORMAT_VERSION}; upgrade uth")
        self.sql(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.sql("CREATE TABLE IF NOT EXISTS ids (id INTEGER PRIMARY KEY, digest BLOB NOT NULL)")

    def sql(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self._db.execute(statement, values)

    def create_tables(self, *definitions: str) -> None:
        for definition in definitions:
            self.sql(f"CREATE TABLE IF NOT EXISTS {definition}")

    def commit(self) -> None:
        self._db.commit()

    def id_of(self, name: str) -> int:
        """The name's stable id. A second digest, and not the name, is kept to notice two names with one id."""
        number, digest = stable_id(name), hashlib.blake2b(canonical(name).encode(), digest_size=12).digest()
        ((held,),) = self.sql(
            "INSERT INTO ids VALUES (?, ?) ON CONFLICT DO UPDATE SET id = id RETURNING digest", number, digest
        )
        if held != digest:
            raise Refused(f"{name} has the id {number}, and so has another name; nothing was imported. Leave it out")
        return number


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """What is not committed when the block ends is dropped."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".import.lock", timeout=0), closing(sqlite3.connect(folder / FILE_NAME)) as db:
            db.execute("PRAGMA cache_size = -131072")
            yield Ledger(db)
    except filelock.Timeout as error:
        raise UthError(f"another import is writing to {folder}; try again when it has ended") from error
    except sqlite3.Error as error:
        raise UthError(f"{folder / FILE_NAME} failed: {error}") from error
