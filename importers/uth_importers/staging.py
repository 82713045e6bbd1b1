"""Temporary tables for an import's new rows. Ids are hashes, so rows go far quicker into the ledger once sorted."""

from typing import Any

from uth_importers.ledger import Ledger

_BATCH_ROWS = 500


class Staged:
    def __init__(self, ledger: Ledger, name: str, *columns: str) -> None:
        ledger.create_temporary(name, f"({', '.join(columns)})")
        self._ledger, self._insert = ledger, f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})"
        self._waiting: list[tuple[Any, ...]] = []

    def add(self, row: tuple[Any, ...]) -> None:
        self._waiting.append(row)
        if len(self._waiting) >= _BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        """Call this before the table is read."""
        self._ledger.sql_for_each(self._insert, self._waiting)
        self._waiting.clear()
