"""What every store does, in SQL that every store runs.

Values are loaded under a new version, which no reader sees. One transaction then points a slot at it.
"""

import uuid
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import TracebackType
from typing import Any, Self

from uth_idl.batches import in_batches
from uth_idl.days import Month, now_ms
from uth_idl.errors import Refused, UthError
from uth_idl.ids import erasure_digest
from uth_idl.structs import COVERAGE_USER_ID
from uth_reporting.store import released
from uth_reporting.store.change_log import ChangeLog
from uth_reporting.store.formats import STORE_FORMAT, TABLES, in_format, may_be_of_another_format
from uth_reporting.store.records import Holdings, NothingPublished, Publication, StoredMonth
from uth_reporting.store.released import Key, SlotOrBucket, as_slot
from uth_reporting.store.slots import Slot, SlotKind

__all__ = [
    "STORE_FORMAT",
    "TABLES",
    "Holdings",
    "NothingPublished",
    "Publication",
    "Store",
    "StoredMonth",
]

_PAGE_ROWS = 5_000
_IDS_A_STATEMENT = 500

_IS_FOR_REPORTS = f"kind IN ('{SlotKind.REPORTS}', '{SlotKind.USERS}', '{SlotKind.ERASURES}')"
_IS_DECISIONS = f"kind IN ('{SlotKind.STANDING}', '{SlotKind.POST_STATES}')"
_IS_HISTORY = f"kind = '{SlotKind.HISTORY}'"
_IS_OPERATORS_PAGE = f"kind = '{SlotKind.OPERATORS_PAGE}'"
_WITHDRAW_DECISIONS = f"DELETE FROM uth_served WHERE {_IS_DECISIONS} OR {_IS_HISTORY} OR {_IS_OPERATORS_PAGE}"

# One statement, so that it sees one state of the store.
_READ = f"""
    SELECT FALSE AS is_suspension, p.kind, p.month, p.version, s.published_at_ms,
           (SELECT v.value FROM uth_values v WHERE v.version = p.version AND v.user_id =
                CASE WHEN p.kind = '{SlotKind.ERASURES}' THEN CAST(? AS BIGINT) ELSE CAST(? AS BIGINT) END)
    FROM {{served}} p JOIN uth_versions s ON s.version = p.version
    WHERE p.{_IS_FOR_REPORTS} OR (? AND p.{_IS_DECISIONS}) OR (? AND p.{_IS_HISTORY})
    UNION ALL SELECT TRUE, NULL, NULL, NULL, NULL, NULL FROM uth_suspensions WHERE user_id = ?"""

# A rollback deletes the values of the version `w`, but its row stays until the slot `p` is published again.
_WITHDRAWN = "w.kind = p.kind AND w.month = p.month AND w.version > p.version AND w.published_at_ms IS NOT NULL"


def _sql_lists(user_ids: Iterable[int]) -> Iterator[str]:
    for batch in in_batches(user_ids, _IDS_A_STATEMENT):
        yield f"({', '.join(f'{user_id:d}' for user_id in batch)})"


def _erasure_key(digest: str) -> int:
    return int(digest[:16], 16) >> 1


class Store(ChangeLog):
    is_remote = False
    """Whether a read waits for a network, and whether other machines can load."""
    _blob_type = "BLOB"
    _upgrade_statements: Sequence[str] = ()

    def __init__(self, name: str) -> None:
        self.name = name
        """Where it is, without a password."""
        self.address = name
        """All that is needed to open it again, but for the password."""
        self._is_exclusive = False
        self._known_format = STORE_FORMAT
        self._coverages: dict[tuple[str, int], tuple[tuple[int, int], bytes]] = {}

    @abstractmethod
    def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        """Run a statement whose parameters are written `?`."""

    def _quick_sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        """Run a query that a person is waiting for."""
        return self._sql(statement, *values)

    @abstractmethod
    def _has_tables(self) -> bool: ...

    @abstractmethod
    def _transaction(self, *, write: bool) -> AbstractContextManager[Any]:
        """A transaction that sees one state of the store throughout."""

    def _start_of_scan(self) -> AbstractContextManager[Any]:
        """Within it the format stays as it is. After it, the scan holds up no upgrade."""
        return nullcontext()

    @abstractmethod
    def _writer(self) -> AbstractContextManager[Any]:
        """Keeps other publishers out. It ends with its process."""

    @abstractmethod
    def load(self, version: int, values: Iterable[tuple[int, bytes]]) -> None:
        """Add (user id, value) pairs to a staged version."""

    @abstractmethod
    def _scrub(self) -> None:
        """Rewrite the store's files without what was deleted."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _busy(self) -> UthError:
        return UthError(f"another command is writing to {self.name}; try again when it has ended")

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other publishers out for the length of the block. Such blocks may nest."""
        if self._is_exclusive:
            yield
            return
        with self._writer():
            self._is_exclusive = True
            try:
                yield
            finally:
                self._is_exclusive = False

    def require_write_access(self) -> None:
        with self._transaction(write=True):
            self._sql("DELETE FROM uth_values WHERE 1 = 0")

    def _create_or_upgrade(self) -> None:
        """Makes a store, or brings an older one up to this format, in one transaction."""
        if self._has_tables() and self._check_format() == STORE_FORMAT:
            return
        with self.exclusive(), self._transaction(write=True):
            is_old = self._has_tables() and self._check_format() < STORE_FORMAT  # another writer may have come first
            for statement in self._upgrade_statements if is_old else ():
                self._sql(statement)
            for table in TABLES:
                self._sql(table.format(blob=self._blob_type))
            self._sql(
                "INSERT INTO uth_identity SELECT ? WHERE NOT EXISTS (SELECT 1 FROM uth_identity)", uuid.uuid4().hex
            )
            self._sql("DELETE FROM uth_format")
            self._sql("INSERT INTO uth_format VALUES (?)", STORE_FORMAT)
        self._known_format = STORE_FORMAT

    def _format(self) -> int:
        return int(self._quick_sql("SELECT max(format) FROM uth_format")[0][0])

    def identity(self) -> str | None:
        """A random name that stays with the store when it moves. One of format 1 has none."""
        return self._sql("SELECT identity FROM uth_identity")[0][0] if self._format() > 1 else None

    def _check_format(self) -> int:
        found = self._format()
        if found > STORE_FORMAT:
            raise Refused(f"the serving store has format {found}, and this uth reads up to {STORE_FORMAT}; upgrade uth")
        self._known_format = found
        return found

    def _slot_query(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        """Run a query that is written for `in_format`, even if the format has changed since the last one."""
        expected = self._known_format
        try:
            return self._quick_sql(in_format(query, expected), *values)
        except UthError as error:
            if not may_be_of_another_format(error) or self._check_format() == expected:
                raise
        return self._slot_query(query, *values)

    def read(self, user_id: int | None, *, with_decisions: bool = False, with_history: bool = False) -> Holdings:
        """What is held for a user; for None, only which months there are."""
        digest = None if user_id is None else _erasure_key(erasure_digest(user_id))
        wanted = bool(with_decisions or with_history), bool(with_history)
        holdings, found = Holdings(), self._slot_query(_READ, digest, user_id, *wanted, user_id)
        for is_suspension, kind, month, version, published_at_ms, value in found:
            if is_suspension:
                holdings.suspended = True
            elif kind == SlotKind.USERS:
                holdings.user, holdings.has_users = value, True
            elif kind == SlotKind.ERASURES:
                holdings.is_erased = value is not None
            elif not (coverage := self._coverage((kind, month), (version, published_at_ms))):
                # It was replaced between the two statements.
                return self.read(user_id, with_decisions=with_decisions, with_history=with_history)
            elif kind == SlotKind.REPORTS:
                holdings.months[Month.from_bucket(month)] = StoredMonth(coverage, value)
            elif kind == SlotKind.STANDING:
                holdings.standing = StoredMonth(coverage, value)
            elif kind == SlotKind.HISTORY:
                holdings.history = StoredMonth(coverage, value)
            elif kind == SlotKind.POST_STATES:
                holdings.post_states[Month.from_bucket(month)] = StoredMonth(coverage, value)
        return holdings

    def _coverage(self, slot: tuple[str, int], stamp: tuple[int, int]) -> bytes | None:
        """Read once for each version, since with peer rates it is many times the size of a user's value."""
        known = self._coverages.get(slot)
        if known is None or known[0] != stamp:
            found = self._quick_sql(
                "SELECT coverage FROM uth_versions WHERE version = ? AND published_at_ms = ?", *stamp
            )
            if not found:
                return None
            known = self._coverages[slot] = stamp, found[0][0]
        return known[1]

    def scan(self, month: Month) -> Iterator[tuple[int, Holdings]]:
        """Everyone in a month or in `users`, in order of id, from one state of the store."""
        with self._transaction(write=False):
            with self._start_of_scan():
                self._check_format()
                coverage, suspended = self.read(None).months[month].coverage, self.suspensions()
                users, reports = self.served_version(Slot.users()), self.served_version(Slot.reports(month))
            for user_id, user, value in self.side_by_side(users, reports):
                yield user_id, Holdings({month: StoredMonth(coverage, value)}, user, user_id in suspended)

    def side_by_side(self, one: int | None, other: int | None) -> Iterator[tuple[int, bytes | None, bytes | None]]:
        """Everyone in either of two versions, in order of id, with their value in each."""
        others = self._values(other)
        waiting = next(others, None)
        for user_id, value in self._values(one):
            while waiting and waiting[0] < user_id:
                yield waiting[0], None, waiting[1]
                waiting = next(others, None)
            if waiting and waiting[0] == user_id:
                yield user_id, value, waiting[1]
                waiting = next(others, None)
            else:
                yield user_id, value, None
        while waiting:
            yield waiting[0], None, waiting[1]
            waiting = next(others, None)

    def _values(self, version: int | None) -> Iterator[tuple[int, bytes]]:
        page = "SELECT user_id, value FROM uth_values WHERE version = ? AND user_id {} ? ORDER BY user_id LIMIT ?"
        found = self._sql(page.format(">="), version, -(2**63), _PAGE_ROWS)
        while found:
            yield from (row for row in found if row[0] != COVERAGE_USER_ID)
            found = self._sql(page.format(">"), version, found[-1][0], _PAGE_ROWS)

    def users_of(self, slot: Slot, first: int) -> Iterator[int]:
        """In order from `first` on, even if the slot is published again meanwhile."""
        page = """SELECT user_id FROM uth_values WHERE user_id >= ? AND version =
                  (SELECT version FROM {served} p WHERE kind = ? AND month = ?) ORDER BY user_id LIMIT ?"""
        while first < 2**63 and (found := self._slot_query(page, first, *slot.columns, _PAGE_ROWS)):
            yield from (user_id for (user_id,) in found if user_id != COVERAGE_USER_ID)
            first = found[-1][0] + 1

    def before_and_after(
        self, slot: Slot, staged: int, *, is_patch: bool
    ) -> Iterator[tuple[int, bytes | None, bytes | None]]:
        """Everyone whose value serving that version would replace. Nobody, if it is the slot's first."""
        if (served := self.served_version(slot)) is None:
            return
        if not is_patch:
            yield from self.side_by_side(served, staged)
            return
        for batch in in_batches(self._values(staged), _IDS_A_STATEMENT):
            before = self.values_of(served, (user_id for user_id, _ in batch))
            yield from ((user_id, before.get(user_id), value) for user_id, value in batch)

    def served_version(self, bucket: SlotOrBucket) -> int | None:
        found = self._slot_query(
            "SELECT version FROM {served} p WHERE kind = ? AND month = ?", *as_slot(bucket).columns
        )
        return found[0][0] if found else None

    def has_users(self) -> bool:
        return self.served_version(Slot.users()) is not None

    def size(self, version: int | None) -> int:
        count = "SELECT count(*) FROM uth_values WHERE version = ? AND user_id <> ?"
        return int(self._sql(count, version, COVERAGE_USER_ID)[0][0])

    def values_of(self, version: int | None, user_ids: Iterable[int]) -> dict[int, bytes]:
        query = "SELECT user_id, value FROM uth_values WHERE version = ? AND user_id IN "
        return {user_id: value for ids in _sql_lists(user_ids) for user_id, value in self._sql(query + ids, version)}

    def missing(self, version: int | None, other: int | None) -> set[int]:
        """The users of one version who are not in the other."""
        found = self._sql(
            """SELECT user_id FROM uth_values a WHERE version = ?
               AND NOT EXISTS (SELECT 1 FROM uth_values b WHERE b.version = ? AND b.user_id = a.user_id)""",
            *(version, other),
        )
        return {user_id for (user_id,) in found}

    differing = released.differing

    def publications(self) -> list[Publication]:
        found = self._slot_query(
            f"""SELECT p.month, p.version, p.previous, s.users, s.published_at_ms, s.coverage,
                      (SELECT count(*) FROM {{versions}} w WHERE {_WITHDRAWN}),
                      (SELECT coverage FROM uth_versions WHERE version = p.previous)
               FROM {{served}} p JOIN uth_versions s ON s.version = p.version WHERE p.kind = ? ORDER BY p.month""",
            SlotKind.REPORTS.value,
        )
        return [
            Publication(Month.from_bucket(bucket), version, previous, users, at_ms, coverage, withdrawn > 0, earlier)
            for bucket, version, previous, users, at_ms, coverage, withdrawn, earlier in found
        ]

    @contextmanager
    def staging(self, buckets: Sequence[Key]) -> Iterator[dict[Key, int]]:
        """Gives a new version to load for each slot. Those that were not served are deleted after the block.

        It leaves the store's format as it is, so that a dry run does.
        """
        with self.exclusive():
            self._drop_unused()
            ((newest,),) = self._sql("SELECT coalesce(max(version), 0) FROM uth_versions")
            versions = {slot: newest + offset for offset, slot in enumerate(buckets, 1)}
            for version in versions.values():
                self._sql("INSERT INTO uth_versions (version, month) VALUES (?, 0)", version)
            yield versions
            self._drop_unused()

    def serve(self, versions: Mapping[Key, int], *, patches: Collection[Key] = ()) -> None:
        """Serve staged versions, all from one moment on.

        Those of the slots `patches` replace only the values that they have, and an empty struct deletes one.
        """
        self._create_or_upgrade()
        with self._transaction(write=True):
            for slot, version in versions.items():
                self._switch(as_slot(slot), self._patched(as_slot(slot), version) if slot in patches else version)

    def _patched(self, slot: Slot, patch: int) -> int:
        served = self.served_version(slot)
        assert served is not None
        theirs = "FROM uth_values WHERE version = ?"
        self._sql(f"DELETE {theirs} AND user_id IN (SELECT user_id {theirs})", served, patch)
        self._sql("UPDATE uth_values SET version = ? WHERE version = ? AND length(value) > 1", served, patch)
        return served

    @contextmanager
    def publishing(self, buckets: Sequence[Key]) -> Iterator[dict[Key, int]]:
        """As `staging`. All are served together if the block ends well, else none."""
        with self.staging(buckets) as versions:
            yield versions
            self.serve(versions)

    def _switch(self, slot: Slot, version: int) -> None:
        coverage = self._sql(
            "SELECT value FROM uth_values WHERE version = ? AND user_id = ?", version, COVERAGE_USER_ID
        )
        is_reports = slot.kind is SlotKind.REPORTS
        if is_reports and not coverage:
            raise Refused(f"{slot.month} has no coverage row; run `uth monthly` for it again")
        users = self.size(version) if is_reports else None  # each refresh would count all who have a standing
        self._sql(
            """UPDATE uth_versions SET kind = ?, month = ?, coverage = ?, published_at_ms = ?, users = ?
               WHERE version = ?""",
            *slot.columns,
            *(coverage[0][0] if coverage else None, now_ms(), users, version),
        )
        self._sql(
            """INSERT INTO uth_served (kind, month, version) VALUES (?, ?, ?) ON CONFLICT (kind, month) DO UPDATE
               SET version = excluded.version, previous = CASE WHEN ? THEN uth_served.version END""",
            *(*slot.columns, version, is_reports),
        )

    def _drop_unused(self) -> None:
        """Deletes replaced versions and what failed publishes left. The newest number stays taken."""
        unused = f"""SELECT version, EXISTS (SELECT 1 FROM {{served}} p WHERE {_WITHDRAWN}) FROM {{versions}} w
                     WHERE NOT EXISTS (SELECT 1 FROM {{served}} p WHERE w.version IN (p.version, p.previous))"""
        for version, is_withdrawn in self._sql(in_format(unused, self._check_format())):
            self._sql("DELETE FROM uth_values WHERE version = ?", version)
            if not is_withdrawn:
                self._sql(
                    "DELETE FROM uth_versions WHERE version = ? AND version < (SELECT max(version) FROM uth_versions)",
                    version,
                )

    @contextmanager
    def _withdrawing(self) -> Iterator[None]:
        """One transaction on `uth_served`. What it takes out of service is deleted afterwards."""
        with self.exclusive():
            self._create_or_upgrade()
            with self._transaction(write=True):
                yield
            self._drop_unused()

    def roll_back(self, month: Month) -> bool:
        """Serve the version that the last publish replaced, and delete the one that is served now.

        The standing and the states of posts go with it, since they may hold the same wrong labels.
        Returns whether a standing was served.
        """
        with self.exclusive():
            if not any(found.month == month and found.previous for found in self.publications()):
                raise Refused(f"{month} has no previous version to go back to")
            had_standing = self.served_version(Slot.standing()) is not None
            with self._withdrawing():
                self._sql(
                    "UPDATE uth_served SET version = previous, previous = NULL WHERE kind = ? AND month = ?",
                    *Slot.reports(month).columns,
                )
                self._sql(_WITHDRAW_DECISIONS)
        return had_standing

    def expire(self, before: Month) -> None:
        """Stop serving the months before one, and delete them."""
        self.withdraw(found.month for found in self.publications() if found.month < before)

    def withdraw(self, months: Iterable[Month]) -> None:
        """Stop serving months, and delete every version of them."""
        slots = [slot for month in months for slot in (Slot.reports(month), Slot.post_states(month))]
        with self._withdrawing():
            for slot in slots:
                self._sql("DELETE FROM uth_served WHERE kind = ? AND month = ?", *slot.columns)

    def withdraw_decisions(self) -> None:
        """Stop serving the standing, the history and the states of posts, and delete them."""
        with self._withdrawing():
            self._sql(_WITHDRAW_DECISIONS)

    def erase(self, user_ids: Iterable[int]) -> None:
        with self.exclusive():
            with self._transaction(write=True):
                for ids in _sql_lists(user_ids):
                    self._sql(f"DELETE FROM uth_suspensions WHERE user_id IN {ids}")
                    if self._check_format() == STORE_FORMAT:
                        self._sql(f"DELETE FROM uth_changes WHERE user_id IN {ids}")
                    every_version = "version IN (SELECT version FROM uth_versions)"
                    held = self._sql(
                        f"DELETE FROM uth_values WHERE user_id IN {ids} AND {every_version} RETURNING version"
                    )
                    for (version,), count in Counter(held).items():
                        self._sql("UPDATE uth_versions SET users = users - ? WHERE version = ?", count, version)
            self._scrub()

    def note_erased(self, digests: Collection[str]) -> None:
        """Every `erasure_digest` of the warehouse, so that those people are not taken for ones with no label."""
        slot = Slot(SlotKind.ERASURES)
        if digests and self.size(self.served_version(slot)) != len(digests):
            with self.publishing([slot]) as versions:
                self.load(versions[slot], ((_erasure_key(digest), b"") for digest in digests))

    def every_value_of(self, user_id: int) -> list[tuple[Slot, bool, bytes]]:
        """Each with its slot and whether it is served, for a version may be kept for a rollback."""
        found = self._slot_query(
            """SELECT p.kind, p.month, v.version = p.version, v.value FROM {served} p
               JOIN uth_values v ON v.version IN (p.version, p.previous) AND v.user_id = ? ORDER BY 1, 2, 3""",
            user_id,
        )
        return [
            (Slot(SlotKind(kind), Month.from_bucket(month) if month else None), bool(is_served), value)
            for kind, month, is_served, value in found
        ]

    def set_suspended(self, user_id: int, suspended: bool) -> None:
        """A suspension set here holds whatever `users` says, until it is lifted here."""
        with self._transaction(write=True):
            if suspended:
                self._sql("INSERT INTO uth_suspensions VALUES (?) ON CONFLICT DO NOTHING", user_id)
            else:
                self._sql("DELETE FROM uth_suspensions WHERE user_id = ?", user_id)

    def suspensions(self) -> set[int]:
        return {user_id for (user_id,) in self._sql("SELECT user_id FROM uth_suspensions")}
