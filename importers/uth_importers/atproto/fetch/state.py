"""How far the fetches into a folder have come. It lies in the ledger, and is committed with what it speaks of."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from uth_idl.days import DAY_MS, epoch_day, start_ms, today
from uth_idl.settings import SourceRule
from uth_importers.ledger import Ledger

MOST_FAILURES = 7
"""After their month has ended, an author whose server fails is tried on so many days."""

_OVERLAP_MS = DAY_MS
"""A key comes from its author's clock, so a new post can seem a little older than the last listing."""

_TABLES = (
    "atproto_cursors (labeler TEXT, feed TEXT, rules TEXT, cursor TEXT, PRIMARY KEY (labeler, feed))",
    "atproto_first_day (day TEXT)",
    # The whole months from an author's first labelled post, or label, to their last label.
    """atproto_authors (author INTEGER PRIMARY KEY, did TEXT, wanted_from_ms INTEGER, wanted_until_ms INTEGER,
        failures INTEGER DEFAULT 0)""",
    # Whose posts were asked for on that day. Only a month needs them, so once a day is enough.
    "atproto_tried_authors (author INTEGER PRIMARY KEY, day INTEGER)",
)


def _month_start(ms: str, months_later: int) -> str:
    return f"1000 * strftime('%s', {ms} / 1000, 'unixepoch', 'start of month', '+{months_later} months')"


_NOTE_AUTHORS = f"""
    INSERT INTO atproto_authors (author, did, wanted_from_ms, wanted_until_ms)
    SELECT id, name, {_month_start("min(iif(created_ms, created_ms, time_ms))", 0)}, {_month_start("max(time_ms)", 1)}
    FROM new_acts JOIN new_accounts ON id = iif(is_post, author, subject) WHERE is_apply GROUP BY id
    ON CONFLICT DO UPDATE SET wanted_from_ms = min(wanted_from_ms, excluded.wanted_from_ms),
        wanted_until_ms = max(wanted_until_ms, excluded.wanted_until_ms), failures = 0"""

_DUE_AUTHORS = f"""
    SELECT author, did, iif(from_ms <= start_ms, until_ms - {_OVERLAP_MS}, start_ms), wanted_until_ms
    FROM (SELECT *, max(wanted_from_ms, ?1) AS start_ms FROM atproto_authors) LEFT JOIN atproto_listings USING (author)
    WHERE wanted_until_ms > ?1 AND failures < {MOST_FAILURES}
        AND author NOT IN (SELECT author FROM atproto_tried_authors)
        AND NOT coalesce(from_ms <= start_ms AND until_ms >= wanted_until_ms, false)
    ORDER BY author"""


class Author(NamedTuple):
    id: int
    did: str
    start_ms: int
    """From when their posts are to be listed."""
    wanted_until_ms: int


class State:
    def __init__(self, ledger: Ledger, labeler: str, rules: Sequence[SourceRule]) -> None:
        ledger.create_tables(*_TABLES)
        self._ledger, self._labeler = ledger, labeler
        self._rules = hashlib.sha256(repr(list(rules)).encode()).hexdigest()

    def has_fetched(self, feed: str) -> bool:
        query = "SELECT 1 FROM atproto_cursors WHERE (labeler, feed) = (?, ?)"
        return bool(self._ledger.sql(query, self._labeler, feed).fetchall())

    def cursor(self, feed: str) -> str | None:
        """Other rules start over, since what a rule looks at is not stored."""
        query = "SELECT max(cursor) FROM atproto_cursors WHERE (labeler, feed, rules) = (?, ?, ?)"
        found: str | None = self._ledger.sql(query, self._labeler, feed, self._rules).fetchone()[0]
        return found

    def note_page(self, feed: str, cursor: str | None) -> None:
        """Call it when the page's records were the last to be merged."""
        self._ledger.sql(_NOTE_AUTHORS)
        row = self._labeler, feed, self._rules, cursor
        self._ledger.sql("INSERT OR REPLACE INTO atproto_cursors VALUES (?, ?, ?, ?)", *row)

    def first_day(self, given: date | None, default: date) -> date:
        """The day from which posts are listed. It holds until another is given."""
        kept = self._ledger.sql("DELETE FROM atproto_first_day RETURNING day").fetchall()
        day = given or (date.fromisoformat(kept[0][0]) if kept else default)
        self._ledger.sql("INSERT INTO atproto_first_day VALUES (?)", str(day))
        if kept != [(str(day),)]:
            self._ledger.sql("DELETE FROM atproto_tried_authors")
        return day

    def due_authors(self, first_day: date) -> list[Author]:
        """Those with a label in a month for which not all of their posts are known, unless they were tried today."""
        self._ledger.sql("DELETE FROM atproto_tried_authors WHERE day != ?", epoch_day(today()))
        return [Author(*row) for row in self._ledger.sql(_DUE_AUTHORS, start_ms(first_day))]

    def note_try(self, author: Author, now_ms: int) -> None:
        self._ledger.sql("INSERT OR REPLACE INTO atproto_tried_authors VALUES (?, ?)", author.id, now_ms // DAY_MS)

    def note_failure(self, author: Author, now_ms: int, *, is_gone: bool) -> None:
        """Until their month has ended, an author is tried every day: an account can come back."""
        if now_ms >= author.wanted_until_ms:
            statement = "UPDATE atproto_authors SET failures = failures + ? WHERE author = ?"
            self._ledger.sql(statement, MOST_FAILURES if is_gone else 1, author.id)
