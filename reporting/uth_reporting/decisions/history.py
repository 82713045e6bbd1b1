"""A person's history: every decision about them, newest first."""

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from uth_idl import codec, sources
from uth_idl.caveats import Caveat
from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import from_yyyymmdd, iso_seconds
from uth_idl.decisions import Ending
from uth_idl.errors import NoReport
from uth_idl.structs import Record, rows
from uth_reporting.catalog import Catalog, Entry
from uth_reporting.catalog_texts import spoken
from uth_reporting.decisions import audience, served
from uth_reporting.decisions.served import Decision
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings

STATES = {None: "inForce", Ending.REMOVED: "lifted", Ending.EXPIRED: "expired", Ending.NOTED: "noted"}


class Event(StrEnum):
    STARTED = "started"
    ENDED = "ended"
    APPEAL_CLOSED = "appealClosed"


class Appeal(NamedTuple):
    state: str
    opened_ms: int
    closed_ms: int | None

    @property
    def is_granted(self) -> bool:
        return self.state == "granted"

    @classmethod
    def of(cls, stored: Record) -> "Appeal | None":
        if stored.appealOpenedMs is None:
            return None
        state = "open" if stored.appealClosedMs is None else "granted" if stored.isAppealGranted else "denied"
        return cls(state, stored.appealOpenedMs, stored.appealClosedMs)


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _time(ms: int | None) -> str | None:
    return None if ms is None else iso_seconds(ms)


@dataclass(frozen=True)
class HistoryEntry:
    id: str
    kind: str
    label: str
    entry: Entry
    decision: Decision
    """Without its post and link where the catalog withholds them."""
    ended_by: str | None
    is_confirmed: bool
    appeal: Appeal | None
    is_takedown: bool = False
    events: tuple[tuple[Event, int, int], ...] = ()
    """What has happened to it, each with its time and its key. It starts once more when a person changes its end."""

    @property
    def label_on_subject(self) -> tuple[str, ...] | None:
        """The same where a label has come back. None for a note, and where the post is withheld."""
        decision = self.decision
        if decision.ending is Ending.NOTED or (self.kind != ACCOUNT and decision.post_id is None):
            return None
        return self.label, decision.post_id or "", decision.scope or ""

    @property
    def cursor(self) -> str:
        """Entries are in descending order of this."""
        return f"{self.decision.since_ms:015d}-{self.id}"

    def as_json(self) -> dict[str, Any]:
        decision, appeal = self.decision, self.appeal
        times = {"opened": appeal and _time(appeal.opened_ms), "closed": appeal and _time(appeal.closed_ms)}
        return _present(
            {
                "id": self.id,
                "kind": self.kind,
                "postId": decision.own_post_id,
                "url": decision.url,
                "isDeleted": decision.is_deleted or None,
                "scope": decision.scope,
                "label": self.label,
                "about": spoken(self.entry.about),
                "effect": spoken(self.entry.effect),
                "source": decision.source,
                "since": _time(decision.since_ms),
                "state": STATES[decision.ending],
                "until": _time(decision.until_ms),
                "ended": None if decision.ending is Ending.NOTED else _time(decision.ended_ms),
                "endedBy": self.ended_by,
                "reason": decision.reason,
                "isConfirmed": self.is_confirmed,
                "appeal": appeal and _present({"state": appeal.state} | times),
            }
        )


class Change(NamedTuple):
    """Something that a person should hear of."""

    entry: HistoryEntry
    event: Event
    time_ms: int
    key: int

    @property
    def is_new_end(self) -> bool:
        return self.event is Event.STARTED and self.time_ms != self.entry.decision.since_ms


@dataclass(frozen=True)
class History:
    as_of_ms: int
    entries: list[HistoryEntry]
    caveats: tuple[Caveat, ...] = ()
    nothing_known_since: date | None = None
    deleted_through: date | None = None
    """Retention has deleted the decisions that had ended by this day."""
    next: str | None = None
    """The cursor after which the next page begins."""
    user_id_text: str | None = None

    @cached_property
    def _stretches(self) -> dict[tuple[str, ...] | None, list[float]]:
        """For each label on a subject, the end of each time that it was there. Two spellings of it may overlap."""
        ends: dict[tuple[str, ...] | None, list[float]] = defaultdict(list)
        for entry in reversed(self.entries):
            own, end = ends[entry.label_on_subject], entry.decision.ended_ms or math.inf
            if own and entry.decision.since_ms < own[-1]:
                own[-1] = max(own[-1], end)
            else:
                own.append(end)
        return ends

    def times_put(self, entry: HistoryEntry) -> int:
        """How often its label has been put on its subject."""
        return len(self._stretches[entry.label_on_subject]) if entry.label_on_subject else 1

    def changes(self) -> Iterator[Change]:
        """The end of a decision is none while the same label goes on under another."""
        for entry in self.entries:
            goes_on = entry.label_on_subject and entry.decision.ended_ms not in self._stretches[entry.label_on_subject]
            for event, time_ms, key in entry.events:
                if not (event is Event.ENDED and goes_on):
                    yield Change(entry, event, time_ms, key)

    def page(self, after: str | None, limit: int) -> "History":
        rest = [entry for entry in self.entries if not after or entry.cursor < after]
        return replace(self, entries=rest[:limit], next=rest[limit - 1].cursor if rest[limit:] else None)

    def as_json(self) -> dict[str, Any]:
        days = {"nothingKnownSince": self.nothing_known_since, "deletedThrough": self.deleted_through}
        return _present(
            {"asOf": iso_seconds(self.as_of_ms)}
            | {name: day and str(day) for name, day in days.items()}
            | {"caveats": list(self.caveats), "decisions": [one.as_json() for one in self.entries], "next": self.next}
        )


def _events(stored: Record) -> tuple[tuple[Event, int, int], ...]:
    every = (
        (Event.STARTED, stored.decision.startedMs, stored.startKey),
        (Event.STARTED, stored.newEndMs, stored.newEndKey),
        (Event.ENDED, stored.decision.endedMs, stored.endKey),
        (Event.APPEAL_CLOSED, stored.appealClosedMs, stored.closingKey),
    )
    return tuple(one for one in every if one[2] is not None)


def _entries(user_id: int, stored_entries: list[Record], catalog: Catalog, through_ms: int) -> Iterator[HistoryEntry]:
    alike: Counter[str] = Counter()
    for stored in sorted(stored_entries, key=lambda one: one.decision.postId or 0):
        post_id, started_ms = stored.decision.postId, stored.decision.startedMs
        labels = catalog.takedowns if stored.isTakedown else catalog.labels_of(ACCOUNT if post_id is None else POST)
        if (name := labels.name_of(stored.label)) is None:
            continue
        entry = labels.entry_of(name, stored.decision.postKind)
        decision = Decision.of(stored.decision, entry, through_ms)
        if decision.is_deleted and decision.ending is None:
            entry = served.once_deleted(entry)
        # Programs keep these ids, so this must never change.
        identity = json.dumps([user_id, stored.label, decision.scope, started_ms, decision.ending is Ending.NOTED])
        subject = str(post_id)
        if entry.withhold_ids and post_id is not None:  # or its author could try each of their posts against the id
            alike[identity] += 1
            decision, subject = replace(decision, post_id=None, url=None, written_ms=None), f"#{alike[identity]}"
        yield HistoryEntry(
            id=hashlib.sha256(f"{identity} {subject}".encode()).hexdigest()[:24],
            kind=ACCOUNT if post_id is None else decision.kind or POST,
            label=name,
            entry=entry,
            decision=decision,
            ended_by=sources.reported(stored.endedBy) if decision.ending is Ending.REMOVED else None,
            is_confirmed=bool(stored.isConfirmed),
            appeal=Appeal.of(stored),
            is_takedown=bool(stored.isTakedown),
            events=_events(stored),
        )


def _on_the_subjects_of(keys: frozenset[int], entries: list[Record]) -> list[Record]:
    posts = {one.decision.postId for one in entries if not keys.isdisjoint(key for _, _, key in _events(one))}
    return [one for one in entries if one.decision.postId in posts]


def history_of(
    user_id: int, holdings: Holdings, reporter: Reporter, now: datetime, keys: frozenset[int] | None = None
) -> History:
    """`holdings` must have been read `with_history`. Raises NoReport for someone who gets none.

    With the `keys` of some changes, it has only the entries that bear on those.
    """
    standing = audience.require_told("history", holdings, reporter.settings, now)
    if holdings.history is None:
        raise NoReport("no history: an earlier release published the standing; the next run adds it")
    stored = (
        codec.decode(rows.UthUserHistory, holdings.history.value) if holdings.history.value else rows.UthUserHistory()
    )
    wanted = stored.entries or [] if keys is None else _on_the_subjects_of(keys, stored.entries or [])
    entries = list(_entries(user_id, wanted, reporter.catalog, served.expiries_through(standing, now)))
    audience.require_known_if_empty("history", holdings, is_empty=not entries)
    deleted_through = codec.decode(rows.UthUserDecisions, standing.coverage).expiredThroughYyyymmdd
    return History(
        served.as_of_ms(standing),
        sorted(entries, key=lambda entry: entry.cursor, reverse=True),
        audience.caveats_of(standing, reporter.catalog),
        served.silent_since(standing),
        deleted_through and from_yyyymmdd(deleted_through),
        user_id_text=stored.userIdText,
    )
