"""Finds the labelled records that their authors have deleted. A labeler is not told, so its labels stay on them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import libipld

from uth_idl.decisions import PROFILE
from uth_idl.ids import stable_id
from uth_importers import dataset_files
from uth_importers.atproto.schema import IMPORTER
from uth_importers.atproto.subjects import POST_COLLECTION, Subject
from uth_importers.dataset_files import NO_DAY
from uth_importers.ledger import Ledger
from uth_net.atproto_identity import Identities, NoSuchAccount
from uth_net.public_web import PublicWeb, WebError

RECORDS_IN_A_FETCH, PAUSE_MS = 500, 3_600_000
"""Each record takes a request, so they take turns, and none is asked for twice within the pause."""

_SECONDS_FOR_AN_AUTHOR = 60
_TABLE = "atproto_asked_for (subject INTEGER PRIMARY KEY, time_ms INTEGER)"

# A label on a profile acts whether or not that record exists.
_RECORDS = f"""
    SELECT post AS subject, did, key, '{POST_COLLECTION}' AS collection, created_ms FROM atproto_posts WHERE is_labelled
    UNION ALL SELECT record, did, key, collection, 0 FROM atproto_other_records WHERE kind != '{PROFILE}'"""

_DUE = f"""
    SELECT did, key, collection FROM ({_RECORDS}) LEFT JOIN atproto_asked_for USING (subject)
    WHERE coalesce(time_ms, 0) <= ? ORDER BY time_ms, created_ms DESC LIMIT ?"""

_LABELLED_SINCE_DELETED = f"""
    SELECT DISTINCT did, key, collection FROM atproto_deleted JOIN atproto_asked_for AS asked USING (subject)
    JOIN ({_RECORDS}) USING (subject) CROSS JOIN atproto_acts AS act
    WHERE act.is_post = 1 AND act.subject = asked.subject AND is_apply AND act.time_ms > asked.time_ms"""


def due(ledger: Ledger, now_ms: int) -> list[list[Subject]]:
    """A list for each author. Those that seem deleted are among them, since a key can be used again.

    A later label is a sign of that, so its record no longer counts as deleted until it has been looked for again.
    """
    ledger.create_tables(_TABLE)
    relabelled = map(Subject._make, ledger.sql(_LABELLED_SINCE_DELETED).fetchall())
    note(ledger, dict.fromkeys(relabelled, False).items(), now_ms=0)
    by_author = defaultdict(list)
    for record in map(Subject._make, ledger.sql(_DUE, now_ms - PAUSE_MS, RECORDS_IN_A_FETCH)):
        by_author[record.did].append(record)
    return list(by_author.values())


def _is_deleted(record: Subject, pds: str, web: PublicWeb) -> bool | None:
    """By the repository's own proof. `repo.getRecord` would answer the same for a record that was taken down."""
    wanted = {"did": record.did, "collection": record.collection, "rkey": record.key}
    reply = web.request("GET", f"{pds}/xrpc/com.atproto.sync.getRecord", params=wanted)
    with suppress(ValueError, RecursionError):
        if reply.is_success and (blocks := libipld.decode_car(reply.content)[1]):
            return not any(isinstance(block, dict) and "$type" in block for block in blocks.values())
    return None


def look_for(records: Sequence[Subject], identities: Identities, web: PublicWeb) -> dict[Subject, bool | None]:
    """Whether each of one author's is deleted. None where their server does not tell, as for a suspended account."""
    found: dict[Subject, bool | None] = dict.fromkeys(records)
    with suppress(NoSuchAccount, WebError):
        pds, deadline = identities.of_did(records[0].did).pds, time.monotonic() + _SECONDS_FOR_AN_AUTHOR
        for record in records:
            if time.monotonic() > deadline:  # the rest stay due
                del found[record]
            else:
                found[record] = _is_deleted(record, pds, web)
    return found


def note(ledger: Ledger, answers: Iterable[tuple[Subject, bool | None]], now_ms: int) -> None:
    for record, is_deleted in answers:
        subject = stable_id(record.name)
        ledger.sql("INSERT OR REPLACE INTO atproto_asked_for VALUES (?, ?)", subject, now_ms)
        adding = "INSERT OR IGNORE INTO atproto_deleted VALUES (?)"
        change = adding if is_deleted else "DELETE FROM atproto_deleted WHERE subject = ?"
        if is_deleted is not None and ledger.sql(change, subject).rowcount:
            (day,) = ledger.sql("SELECT day FROM atproto_posts WHERE post = ?", subject).fetchone() or (NO_DAY,)
            dataset_files.mark_stale(ledger, IMPORTER, "post_links", [day])
