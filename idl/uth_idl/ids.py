"""Ids as people write them, and the ids of accounts and posts that have only a name."""

import hashlib
import re

from uth_idl.errors import Refused
from uth_idl.sources import PADDING
from uth_idl.structs import COVERAGE_USER_ID

DID = r"did:[a-z]+:[A-Za-z0-9._:%-]*[A-Za-z0-9._-]"
HANDLE = r"@[A-Za-z0-9_]{1,64}"
MAX_TEXT_ID_LENGTH = 512


def canonical(name: str) -> str:
    return name.lower() if name.startswith("@") else name


def stable_id(name: str) -> int:
    """The first 63 bits of the name's SHA-256. Warehouses hold these, so this must never change."""
    return int.from_bytes(hashlib.sha256(canonical(name).encode()).digest()[:8]) >> 1


def erasure_digest(user_id: int) -> str:
    """What is kept of an erased user, so that later runs can leave them out."""
    return hashlib.sha256(str(user_id).encode()).hexdigest()


def parse_id(text: str, *, text_ids: bool = False) -> int:
    """A number, or the stable id of a DID, an at:// URI or an @handle. With `text_ids`, that of any text."""
    if text_ids:
        name = text.strip(PADDING)
        if not 0 < len(name) <= MAX_TEXT_ID_LENGTH or re.search("[\0\ud800-\udfff]", name):
            raise Refused(f"{text[:80]!r} is not an id; write a text of 1 to {MAX_TEXT_ID_LENGTH} characters")
        return stable_id(name)
    if re.fullmatch(rf"{DID}|{HANDLE}|at://{DID}/[!-~]+", text):
        return stable_id(text)
    if not re.fullmatch(r"-?[0-9]{1,19}", text) or not -(2**63) <= int(text) < 2**63 or int(text) == COVERAGE_USER_ID:
        raise Refused(f"{text[:80]!r} is not an id; write a whole number of at most 64 bits, a DID or an @handle")
    return int(text)


def other_kind_of_ids(place: str, *, has_text_ids: bool) -> Refused:
    """Read the other way, an id would lead to nobody, or to somebody else."""
    return Refused(
        f"{place} was built with [inputs] text_ids = {str(has_text_ids).lower()}, and these settings differ; "
        "give its settings, or use a new warehouse"
    )
