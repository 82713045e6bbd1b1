"""Profiles, lists, feeds and the like. They have decisions as posts do, but are in no month, and so not in `posts`."""

import json
from collections.abc import Iterator

from uth_idl.decisions import FEED, LIST, PROFILE
from uth_idl.ids import stable_id
from uth_importers import dataset_files
from uth_importers.atproto.schema import IMPORTER
from uth_importers.atproto.subjects import Subject
from uth_importers.dataset_files import NO_DAY
from uth_importers.ledger import Ledger

_URLS = {
    PROFILE: "https://bsky.app/profile/{did}",
    LIST: "https://bsky.app/profile/{did}/lists/{key}",
    FEED: "https://bsky.app/profile/{did}/feed/{key}",
}


def add(ledger: Ledger, record: Subject) -> None:
    row = ledger.id_of(record.name), stable_id(record.did), *record, record.kind
    if ledger.sql("INSERT OR IGNORE INTO atproto_other_records VALUES (?, ?, ?, ?, ?, ?)", *row).rowcount:
        dataset_files.mark_stale(ledger, IMPORTER, "post_links", [NO_DAY])


def links(ledger: Ledger) -> Iterator[str]:
    """Their lines of `post_links`. One with no page that we know of has its at:// URI, which is shown as no link."""
    query = """SELECT record, author, record IN atproto_deleted, did, key, collection
        FROM atproto_other_records ORDER BY record"""
    for number, author, is_deleted, *parts in ledger.sql(query):
        record = Subject(*parts)
        url = _URLS.get(record.kind, record.name).format(did=record.did, key=record.key)
        row = {"tweetId": str(number), "userId": str(author), "url": url, "postKind": record.kind}
        yield json.dumps(row | ({"isDeleted": True} if is_deleted else {}), separators=(",", ":")) + "\n"
