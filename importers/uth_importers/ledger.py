"""The facts of all imports into one folder, in SQLite. The datasets are written from it, so nothing doubles."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock

from uth_idl.errors import Refused, UthError
from uth_idl.ids import canonical, stable_id

FILE_NAME = "imports.sqlite"
FORMAT_VERSION = 4


def identity(name: str) -> tuple[int, bytes]:
    """The name's stable id, and a second digest. That, and not the name, is kept to notice two names with one id."""
    return stable_id(name), hashlib.blake2b(canonical(name).encode(), digest_size=12).digest()


def id_clash(name: str, number: int) -> Refused:
    return Refused(f"{name} has the id {number}, and so has another name; nothing was imported. Leave it out")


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

    def sql_for_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self._db.executemany(statement, rows)

    def create_tables(self, *definitions: str) -> None:
        for definition in definitions:
            self.sql(f"CREATE TABLE IF NOT EXISTS {definition}")

    def has_table(self, name: str) -> bool:
        return bool(self.sql("SELECT 1 FROM sqlite_schema WHERE name = ?", name).fetchall())

    def has_column(self, table: str, name: str) -> bool:
        return bool(self.sql("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", table, name).fetchall())

    def create_temporary(self, name: str, definition: str) -> None:
        """An empty table that ends with the connection."""
        self.sql(f"DROP TABLE IF EXISTS temp.{name}")
        self.sql(f"CREATE TEMP TABLE {name} {definition}")

    def commit(self) -> None:
        self._db.commit()

    def id_of(self, name: str) -> int:
        """The name's stable id."""
        number, digest = identity(name)
        ((held,),) = self.sql(
            "INSERT INTO ids VALUES (?, ?) ON CONFLICT DO UPDATE SET id = id RETURNING digest", number, digest
        )
        if held != digest:
            raise id_clash(name, number)
        return number

    def record_ids(self, table: str) -> None:
        """Does what `id_of` does, for a whole table of `id`, `digest` and `name`."""
        try:
            self.sql(
                f"""INSERT INTO ids SELECT id, digest FROM {table} WHERE true ORDER BY id
                    ON CONFLICT DO UPDATE SET digest = NULL WHERE digest <> excluded.digest"""
            )
        except sqlite3.IntegrityError as error:  # a digest cannot be null
            self.sql(f"INSERT OR IGNORE INTO ids SELECT id, digest FROM {table}")
            found = self.sql(f"SELECT name, id FROM {table} AS new JOIN ids USING (id) WHERE new.digest <> ids.digest")
            raise id_clash(*found.fetchone()) from error


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """What is not committed when the block ends is dropped."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".import.lock", timeout=0), closing(sqlite3.connect(folder / FILE_NAME)) as db:
            db.executescript("PRAGMA page_size = 16384; PRAGMA temp.page_size = 16384; PRAGMA cache_size = -131072")
            db.execute("BEGIN")  # so that a change of format is dropped too
            yield Ledger(db)
    except filelock.Timeout as error:
        raise UthError(f"another import is writing to {folder}; try again when it has ended") from error
    except sqlite3.Error as error:
        raise UthError(f"{folder / FILE_NAME} failed: {error}") from error
