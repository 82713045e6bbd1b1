"""From the store's changes to notifications, each with a cursor that is greater than those before it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from uth_idl.days import start_ms, to_ms
from uth_idl.errors import NoReport, Refused
from uth_reporting.decisions.history import Change, Event, History, history_of
from uth_reporting.notifications import letters
from uth_reporting.notifications.links import DecisionLinks
from uth_reporting.serving import Reporter, user_of
from uth_reporting.store import Slot, Store
from uth_reporting.store.change_log import FLOOD, KEPT_MS

CURSOR = r"(0[0-9]{28}|1[0-8][0-9]{18})-([0-9a-f]{32}|z)"
"""In the backlog 0, its first day and a user; afterwards 1 and a place in the log. Then one change, or z for all."""
_USER_OFFSET = 2**63


class _Group(NamedTuple):
    """One person's changes that became known together."""

    cursor: str
    user_id: int
    known_ms: int
    has: Callable[[Change], bool]


def _rank(change: Change) -> str:
    return f"{change.time_ms:015d}{list(Event).index(change.event)}{change.key % 2**64:016x}"


@dataclass(frozen=True)
class Notifier:
    store: Store
    reporter: Reporter
    links: DecisionLinks
    now: datetime

    def after(self, cursor: str | None, since: date | None = None) -> Iterator[dict[str, Any]]:
        """With `since`, the backlog from that day on comes first. A cursor within a backlog goes on with it."""
        cursor = (cursor or "").strip()
        if cursor and not re.fullmatch(CURSOR, cursor):
            raise Refused("the cursor must be that of an earlier notification")
        self._require_histories()
        for group in self._groups(cursor, since):
            yield from self._notifications(group, cursor)

    def _require_histories(self) -> int:
        """While there are none, no change may be passed over."""
        version = self.store.served_version(Slot.history())
        if version is None:
            raise NoReport("no notifications: no history is published; that needs a run with the section decisions")
        return version

    def _groups(self, cursor: str, since: date | None) -> Iterator[_Group]:
        group, first_user = cursor.partition("-")[0], -_USER_OFFSET
        if group.startswith("0"):
            since, first_user = _day_of(group[1:9]), min(int(group[9:]) - _USER_OFFSET, _USER_OFFSET - 1)
        if since and not group.startswith("1"):
            yield from (self._backlog(since, user) for user in self.store.users_of(Slot.history(), first_user))
        for told in self.store.changes_from(int(group[1:]) if group.startswith("1") else 0):
            yield _Group(f"1{told.place:019d}", told.user_id, told.known_ms, _among(told.keys))

    def _backlog(self, since: date, user_id: int) -> _Group:
        logged = {key for changes in self.store.changes_of(user_id) for key in changes.keys}
        return _Group(
            f"0{since.toordinal():08d}{user_id + _USER_OFFSET:020d}",
            user_id,
            to_ms(self.now),
            lambda change: change.time_ms >= start_ms(since) and change.key not in logged,
        )

    def _history(self, user_id: int) -> tuple[History, str] | None:
        """With their id as the platform writes it. None for someone who is not told."""
        holdings = self.store.read(user_id, with_history=True)
        if holdings.history is None:
            self._require_histories()
        try:
            history = history_of(user_id, holdings, self.reporter, self.now)
        except NoReport:
            return None
        return history, history.user_id_text or getattr(user_of(holdings), "userIdText", None) or str(user_id)

    def _notifications(self, group: _Group, cursor: str) -> Iterator[dict[str, Any]]:
        if f"{group.cursor}-z" <= cursor or not (found := self._history(group.user_id)):
            return
        (history, user), post_url = found, self.reporter.settings.post_url
        own = [change for change in history.changes() if group.has(change)]
        begun = {one.entry.id for one in own if one.event is Event.STARTED and not one.is_new_end}
        news = (one for one in own if not (one.is_new_end and one.entry.id in begun))
        by_cursor = {f"{group.cursor}-{_rank(one)}": one for one in news}
        changes = {place: by_cursor[place] for place in sorted(by_cursor) if place > cursor}

        def url(change: Change) -> str:
            return self.links.to(change.entry.id, group.user_id, group.known_ms + KEPT_MS)

        def line(own: str, change: Change, subject: str, text: str) -> dict[str, Any]:
            about = {"cursor": own, "userId": user, "decisionId": change.entry.id, "event": change.event.value}
            return about | {"subject": subject, "text": text, "url": url(change)}

        if len(changes) <= FLOOD:
            yield from (line(own, one, *letters.letter(one, url(one), post_url)) for own, one in changes.items())
            return
        pressing = letters.most_pressing_first(list(changes.values()))
        words = letters.digest(pressing, {one.entry.id: url(one) for one in pressing[:FLOOD]}, post_url)
        every = [{"decisionId": one.entry.id, "event": one.event.value, "url": url(one)} for one in changes.values()]
        yield line(f"{group.cursor}-z", pressing[0], *words) | {"digest": every}


def _among(keys: frozenset[int]) -> Callable[[Change], bool]:
    return lambda change: change.key in keys


def _day_of(digits: str) -> date:
    return date.fromordinal(min(max(int(digits), 1), date.max.toordinal()))
