"""What a label is on: an account, or a post."""

import re
from typing import NamedTuple

from uth_idl.ids import DID
from uth_importers.fields import Skip, is_believable

POST_COLLECTION = "app.bsky.feed.post"

_TID_DIGITS = b"234567abcdefghijklmnopqrstuvwxyz"
_TID = re.compile("[2-7a-j][2-7a-z]{12}")
_TO_BASE_32 = bytes.maketrans(_TID_DIGITS, b"0123456789abcdefghijklmnopqrstuv")
_URI = re.compile(rf"({DID})|at://({DID})(?:/([A-Za-z0-9.-]+)/([A-Za-z0-9._:~-]{{1,512}}))?")
_MAX_URI_LENGTH = 8_192


class Subject(NamedTuple):
    did: str
    key: str | None = None
    """The record key of a post. Two authors can use the same one."""

    @property
    def name(self) -> str:
        return f"at://{self.did}/{POST_COLLECTION}/{self.key}" if self.key else self.did


def parse_subject(uri: str) -> Subject:
    match = _URI.fullmatch(uri) if len(uri) <= _MAX_URI_LENGTH else None
    if not match:
        raise Skip("the subject is neither a DID nor an at:// URI with one")
    account, author, collection, key = match.groups()
    if collection not in (None, POST_COLLECTION):
        raise Skip("the subject is a record other than a post, such as a profile or a list")
    return Subject(account or author, key)


def tid_ms(key: str) -> int | None:
    """When a record key says that it was made, if it is a TID."""
    ms = (int(key.encode().translate(_TO_BASE_32), 32) >> 10) // 1000 if _TID.fullmatch(key) else 0
    return ms if is_believable(ms) else None
