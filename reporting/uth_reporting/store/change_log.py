"""The changes that people should hear of, in the order in which they became known.

A change is known by its key, a hash that says nothing by itself. The slot `change_keys` has those of each person's
history, and outlasts a rollback. So what a new version of it adds is news, and its first version is the backlog.
"""

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import Any, NamedTuple

from uth_idl import codec
from uth_idl.batches import in_batches
from uth_idl.days import DAY_MS, now_ms
from uth_idl.structs import rows

FLOOD = 10
"""More changes than this, at once or within an hour, become one digest."""
KEPT_MS = 184 * DAY_MS
"""The longest six months."""

_HOUR_MS = 3_600_000
_PLACES_A_MS = 1_000
"""Places follow the clock, so that a reader's cursor stays good in a store that was made anew."""
_ROWS_A_STATEMENT = 500


class _State(StrEnum):
    """The values are stored."""

    WAITING = "waiting"
    """For its history to be served, or for a flood to pass."""
    TOLD = "told"
    GONE = "gone"
    """From the history. Should it come back, it is no news."""


class Changes(NamedTuple):
    """Those of one person that became known together."""

    place: int
    user_id: int
    keys: frozenset[int]

    @property
    def known_ms(self) -> int:
        return self.place // _PLACES_A_MS


def _keys_in(value: bytes | None) -> frozenset[int]:
    return frozenset(codec.decode(rows.UthUserChanges, value).keys or () if value else ())


def _packed(keys: frozenset[int]) -> bytes:
    return struct.pack(f">{len(keys)}q", *keys)


def _by_user(found: Iterable[Changes]) -> dict[int, frozenset[int]]:
    keys: dict[int, frozenset[int]] = {}
    for changes in found:
        keys[changes.user_id] = keys.get(changes.user_id, frozenset()) | changes.keys
    return keys


def _among(values: Iterable[int]) -> str:
    return f"({', '.join(f'{value:d}' for value in values)})"


class ChangeLog(ABC):
    """A part of `Store`. Its writers hold the store's lock."""

    @abstractmethod
    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def _transaction(self, *, write: bool) -> AbstractContextManager[Any]: ...

    def _changes(self, condition: str, *values: Any) -> list[Changes]:
        found = self._sql(f"SELECT place, user_id, change_keys FROM uth_changes WHERE {condition}", *values)
        return [
            Changes(place, user, frozenset(struct.unpack(f">{len(keys) // 8}q", keys))) for place, user, keys in found
        ]

    def _append(self, state: _State, keys_by_user: dict[int, frozenset[int]]) -> None:
        ((last,),) = self._sql("SELECT coalesce(max(place), 0) FROM uth_changes")
        wanted = sorted((user, keys) for user, keys in keys_by_user.items() if keys)
        for batch in in_batches(enumerate(wanted, max(last + 1, now_ms() * _PLACES_A_MS)), _ROWS_A_STATEMENT):
            values = [value for place, (user, keys) in batch for value in (place, user, state.value, _packed(keys))]
            self._sql(f"INSERT INTO uth_changes VALUES {', '.join(['(?, ?, ?, ?)'] * len(batch))}", *values)

    def note_changes(self, values: Iterable[tuple[int, bytes | None, bytes | None]]) -> None:
        """Before a version of `change_keys` is served: each user, with their served value and their new one."""
        for batch in in_batches((one for one in values if one[1] != one[2]), _ROWS_A_STATEMENT):
            keys = {user: (_keys_in(old), _keys_in(new)) for user, old, new in batch}
            added = {user: new - old for user, (old, new) in keys.items()}
            for noted in self._changes(f"user_id IN {_among(keys)} AND state <> '{_State.TOLD}'"):
                added[noted.user_id] -= noted.keys
            with self._transaction(write=True):
                self._append(_State.WAITING, added)
                self._append(_State.GONE, {user: old - new for user, (old, new) in keys.items()})

    def tell_changes(self, can_wait: Callable[[int, frozenset[int], frozenset[int]], bool] | None = None) -> None:
        """Once it is served. Where this is soon repeated, `can_wait` says whose changes are left for then.

        It is asked of each user who was told many in the last hour, with those keys and the waiting ones.
        """
        waiting = self._changes(f"state = '{_State.WAITING}'")
        by_user = _by_user(waiting)
        if can_wait and waiting:
            recent = self._changes(f"place >= ? AND state = '{_State.TOLD}'", (now_ms() - _HOUR_MS) * _PLACES_A_MS)
            for user, told in _by_user(recent).items():
                if user in by_user and len(told) >= FLOOD and can_wait(user, told, by_user[user]):
                    del by_user[user]
        due = [changes for changes in waiting if changes.user_id in by_user]
        with self._transaction(write=True):
            self._append(_State.TOLD, by_user)
            for batch in in_batches(due, _ROWS_A_STATEMENT):
                self._sql(f"DELETE FROM uth_changes WHERE place IN {_among(one.place for one in batch)}")
            self._sql("DELETE FROM uth_changes WHERE place < ?", (now_ms() - KEPT_MS) * _PLACES_A_MS)

    def changes_from(self, place: int) -> Iterator[Changes]:
        page = f"place >= ? AND state = '{_State.TOLD}' ORDER BY place LIMIT {_ROWS_A_STATEMENT}"
        while found := self._changes(page, place):
            yield from found
            place = found[-1].place + 1

    def changes_of(self, user_id: int) -> list[Changes]:
        """Those that were told, or are about to be."""
        return self._changes(f"user_id = ? AND state <> '{_State.GONE}' ORDER BY place", user_id)
