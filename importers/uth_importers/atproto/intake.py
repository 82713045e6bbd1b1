"""Gathers one import's posts and acts, and merges them into the ledger so that order and repeats change nothing."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache

from uth_idl.days import DAY_MS
from uth_idl.ids import stable_id
from uth_idl.settings import SourceRule
from uth_importers.atproto import completeness, other_records, schema
from uth_importers.atproto.attribution import source_of
from uth_importers.atproto.records import SUSPEND, TAKEDOWN, Action
from uth_importers.atproto.subjects import POST_COLLECTION, Subject, tid_ms, written_ms
from uth_importers.ledger import Ledger, id_clash, identity
from uth_importers.staging import Staged

_ACT_KEY = "is_post, subject, label, time_ms, is_apply"

_NEW_POSTS = """(
    SELECT subject AS post, author, did, key, created_ms, 0 AS is_captured FROM new_acts WHERE created_ms
    UNION ALL SELECT *, 1 FROM new_captures)"""

_MERGED_POST = """(min(created_ms, excluded.created_ms), is_captured OR excluded.is_captured,
    iif((did, key) = (excluded.did, excluded.key), is_labelled OR excluded.is_labelled, NULL))"""
"""Another post with the same id gives a null, which the table refuses."""

_MERGE_POSTS = f"""
    INSERT INTO atproto_posts SELECT post, author, did, key, created_ms, is_captured, NOT is_captured
    FROM {_NEW_POSTS} WHERE true ORDER BY post
    ON CONFLICT DO UPDATE SET (created_ms, is_captured, is_labelled) = {_MERGED_POST}
    WHERE (created_ms, is_captured, is_labelled) IS NOT {_MERGED_POST}"""

_NOTE_REDATED = """
    INSERT OR REPLACE INTO redated_posts SELECT post, time_ms FROM new_acts CROSS JOIN atproto_posts ON post = subject
    WHERE is_before_key AND atproto_posts.created_ms = time_ms"""

# A verdict proves as much as a label does.
_DATE_BY_VERDICTS = """
    UPDATE atproto_posts SET created_ms = first_ms
    FROM (SELECT post AS checked, min(time_ms) AS first_ms FROM verdicts GROUP BY post)
    WHERE post = checked AND first_ms < created_ms"""

_CLASHING_POST = f"""
    SELECT did, key, post FROM (SELECT post, did, key FROM {_NEW_POSTS} UNION SELECT post, did, key FROM atproto_posts)
    GROUP BY post HAVING count(*) > 1"""

# An Ozone event may be there under another --labeler, or under none.
_DROP_OZONE_ACTS = f"""
    DELETE FROM atproto_acts
    WHERE is_from_ozone AND ({_ACT_KEY}) IN (SELECT {_ACT_KEY} FROM new_acts WHERE is_from_ozone) AND labeler <> ?"""

# Format 2 and earlier took a scheduled takedown for a suspension. Its event, imported again, mends that.
_FALSE_SUSPENSIONS = f"""AS
    SELECT is_post, subject, old.label, time_ms, is_apply FROM new_acts CROSS JOIN atproto_acts AS old
        USING (is_post, subject, time_ms, is_apply, is_from_ozone)
    WHERE is_from_ozone AND is_apply AND new_acts.label = '{TAKEDOWN}' AND old.label = '{SUSPEND}'
        AND old.expires_ms = new_acts.expires_ms"""
_DROP_FALSE_SUSPENSIONS = f"DELETE FROM atproto_acts WHERE is_from_ozone AND ({_ACT_KEY}) IN false_suspensions"

TOUCHED_LABELS = """(
    SELECT is_post, subject, label FROM new_acts UNION ALL SELECT is_post, subject, label FROM false_suspensions)"""
"""After a merge, the labels whose acts may have changed."""

# The later expiry holds, and max() gives null for one that never comes. The new source holds, as rules can change.
_MERGE_ACTS = f"""
    INSERT INTO atproto_acts SELECT {_ACT_KEY}, labeler, is_from_ozone, nullif(expires_ms, 0), nullif(source, '')
    FROM new_acts WHERE true ORDER BY is_post, subject, source
    ON CONFLICT DO UPDATE SET expires_ms = max(expires_ms, excluded.expires_ms), source = excluded.source"""


class Intake:
    """Rows are staged with 0 and "" for none, and with ints for booleans, which sqlite3 binds several times quicker."""

    def __init__(self, ledger: Ledger, rules: Sequence[SourceRule], ozone_labeler: str) -> None:
        self._ledger, self._ozone_labeler = ledger, ozone_labeler
        self._accounts = Staged(ledger, "new_accounts", "id", "digest", "name")
        self._captures = Staged(ledger, "new_captures", "post", "author", "did", "key", "created_ms")
        self._acts = Staged(
            ledger,
            "new_acts",
            *("is_post INTEGER", "subject INTEGER", "author", "did", "key", "created_ms", "is_before_key"),
            *("label TEXT", "time_ms INTEGER", "is_apply INTEGER", "labeler", "is_from_ozone", "expires_ms", "source"),
        )
        self._captured_days: set[int] = set()
        self._uses: set[tuple[str, str]] = set()
        self._account_id = lru_cache(maxsize=1 << 18)(self._add_account)
        self._source_of = lru_cache(maxsize=1 << 10)(lambda signs: source_of(signs, rules) or "")

    def _add_account(self, did: str) -> int:
        number, digest = identity(did)
        self._accounts.add((number, digest, did))
        return number

    def add_capture(self, post: Subject, seen_ms: int) -> None:
        """A post from Jetstream, which sees everyone's."""
        self.add_post(post, seen_ms)
        self._captured_days.add(seen_ms // DAY_MS)

    def add_post(self, post: Subject, seen_ms: int) -> None:
        created = written_ms(post.key or "", seen_ms)
        self._captures.add((stable_id(post.name), self._account_id(post.did), post.did, post.key, created))

    def add_action(self, action: Action, *, is_from_ozone: bool) -> None:
        subject, label, time_ms, is_apply, expires_ms, signs = action
        did, key, collection = subject
        account = self._account_id(did)
        if not key:
            about = (0, account, 0, "", "", 0, 0)
        elif collection == POST_COLLECTION:  # a label proves that its post existed
            created = written_ms(key, time_ms)
            is_before_key = created == time_ms != tid_ms(key)
            about = (1, stable_id(subject.name), account, did, key, created, +is_before_key)
        else:
            other_records.add(self._ledger, subject)
            about = (1, stable_id(subject.name), account, "", "", 0, 0)
        source = self._source_of(signs)
        self._acts.add((*about, label, time_ms, +is_apply, signs.labeler, +is_from_ozone, expires_ms or 0, source))
        self._uses.add((label, signs.labeler))

    def _merge_posts(self) -> None:
        try:
            self._ledger.sql(_MERGE_POSTS)
        except sqlite3.IntegrityError as error:
            did, key, number = self._ledger.sql(_CLASHING_POST).fetchone()
            raise id_clash(Subject(did, key).name, number) from error

    def merge(self) -> None:
        ledger = self._ledger
        for staged in (self._accounts, self._captures, self._acts):
            staged.flush()
        ledger.record_ids("new_accounts")
        self._merge_posts()
        if ledger.has_table("verdicts"):
            ledger.sql(_DATE_BY_VERDICTS)
        ledger.sql(_NOTE_REDATED)
        completeness.add_captured_days(ledger, self._captured_days)
        if ledger.sql(_DROP_OZONE_ACTS, self._ozone_labeler).rowcount:
            schema.find_uses_anew(ledger)
        ledger.create_temporary("false_suspensions", _FALSE_SUSPENSIONS)
        ledger.sql(_DROP_FALSE_SUSPENSIONS)
        ledger.sql(_MERGE_ACTS)
        ledger.sql_for_each("INSERT OR IGNORE INTO atproto_uses VALUES (?, ?)", sorted(self._uses))
