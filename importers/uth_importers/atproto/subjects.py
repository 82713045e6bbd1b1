"""What a label is on: an account, a post, or another record such as a profile."""

import re
from typing import NamedTuple

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import FEED, LIST, PROFILE, RECORD
from uth_idl.ids import DID
from uth_importers.fields import Skip, is_believable

POST_COLLECTION = "app.bsky.feed.post"

_KINDS = {POST_COLLECTION: POST, "app.bsky.graph.list": LIST, "app.bsky.feed.generator": FEED}
_PROFILE = ("app.bsky.actor.profile", "self")
_TID_DIGITS = b"234567abcdefghijklmnopqrstuvwxyz"
_TID = re.compile("[2-7a-j][2-7a-z]{12}")
_TO_BASE_32 = bytes.maketrans(_TID_DIGITS, b"0123456789abcdefghijklmnopqrstuv")
_URI = re.compile(rf"({DID})|at://({DID})(?:/([A-Za-z0-9.-]+)/([A-Za-z0-9._:~-]{{1,512}}))?")
_MAX_URI_LENGTH = 8_192


class Subject(NamedTuple):
    did: str
    key: str | None = None
    """That of a record. Two authors can use the same one."""
    collection: str = POST_COLLECTION

    @property
    def name(self) -> str:
        return f"at://{self.did}/{self.collection}/{self.key}" if self.key else self.did

    @property
    def kind(self) -> str:
        """ACCOUNT, POST, or one of KINDS_APART."""
        if not self.key:
            return ACCOUNT
        return PROFILE if (self.collection, self.key) == _PROFILE else _KINDS.get(self.collection, RECORD)


def parse_subject(uri: str) -> Subject:
    match = _URI.fullmatch(uri) if len(uri) <= _MAX_URI_LENGTH else None
    if not match:
        raise Skip("the subject is neither a DID nor an at:// URI with one")
    account, author, collection, key = match.groups()
    return Subject(account or author, key, collection or POST_COLLECTION)


def author_in(name: str) -> str:
    """The DID in a record's at:// URI. Any other name tells no author."""
    return found[1] if (found := re.match(f"at://({DID})/", name)) else ""


def tid_ms(key: str) -> int | None:
    """When a record key says that it was made, if it is a TID."""
    ms = (int(key.encode().translate(_TO_BASE_32), 32) >> 10) // 1000 if _TID.fullmatch(key) else 0
    return ms if is_believable(ms) else None


def written_ms(key: str, seen_ms: int, claimed_ms: int | None = None) -> int:
    """The one rule that dates a post: by its key, or else as it claims, but never after it was seen."""
    return min(tid_ms(key) or claimed_ms or seen_ms, seen_ms)
