"""Short-lived entries that all workers share: sessions, sign-ins under way, and what must not be used again.

An entry is found by a secret, of which only the hash is kept, so a copy of the table signs nobody in.
"""

import hashlib
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from typing import Any

from starlette.concurrency import run_in_threadpool

from uth_idl.errors import Refused
from uth_idl.ids import parse_id

Entry = dict[str, Any]

TABLE = (
    "CREATE TABLE IF NOT EXISTS uth_sessions (key TEXT PRIMARY KEY, entry TEXT NOT NULL, expires BIGINT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS uth_sessions_by_expiry ON uth_sessions (expires)",
)
_LATEST_EXPIRY = 2**62


class NoVault(Exception):
    """No service has kept sessions there."""


class Kind(StrEnum):
    SESSION = "session"
    PENDING = "pending"
    USED_LINK = "used link"
    ENDED_TOKEN = "ended token"


def _key(kind: Kind, secret: str) -> str:
    return hashlib.sha256(json.dumps([kind, secret]).encode()).hexdigest()


class Vault(ABC):
    @abstractmethod
    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        """Run a statement whose parameters are written `?`."""

    @abstractmethod
    def close(self) -> None: ...

    async def add(self, kind: Kind, secret: str, entry: Entry, expires_at: float) -> bool:
        """False if there is such an entry already. Entries that have expired are deleted on the way."""
        await run_in_threadpool(self._sql, "DELETE FROM uth_sessions WHERE expires <= ?", int(time.time()))
        insert = "INSERT INTO uth_sessions VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING key"
        row = _key(kind, secret), json.dumps(entry), int(min(expires_at, _LATEST_EXPIRY))
        return bool(await run_in_threadpool(self._sql, insert, *row))

    async def get(self, kind: Kind, secret: str) -> Entry | None:
        return await self._entry("SELECT entry, expires FROM uth_sessions WHERE key = ?", _key(kind, secret))

    async def take(self, kind: Kind, secret: str) -> Entry | None:
        """Deletes it, so that of two callers only one gets it."""
        return await self._entry("DELETE FROM uth_sessions WHERE key = ? RETURNING entry, expires", _key(kind, secret))

    def entries_of(self, user_ids: Collection[int], *, text_ids: bool) -> dict[str, Entry]:
        """The sessions of these people and their sign-ins under way, by key."""

        def is_theirs(entry: Entry) -> bool:
            parts = (part for part in entry.values() if isinstance(part, dict))
            for name in filter(None, (part.get("subject") or part.get("did") for part in parts)):
                with suppress(Refused):
                    return parse_id(name, text_ids=text_ids) in user_ids
            return False

        entries = {key: json.loads(entry) for key, entry in self._sql("SELECT key, entry FROM uth_sessions")}
        return {key: entry for key, entry in entries.items() if is_theirs(entry)}

    def erase(self, user_ids: Collection[int], *, text_ids: bool) -> None:
        for key in self.entries_of(user_ids, text_ids=text_ids):
            self._sql("DELETE FROM uth_sessions WHERE key = ?", key)

    async def _entry(self, statement: str, key: str) -> Entry | None:
        found = await run_in_threadpool(self._sql, statement, key)
        return next((json.loads(entry) for entry, expires in found if time.time() < expires), None)
