"""Ids as people write them, and the ids of accounts and posts that have only a name."""

import hashlib
import re

from uth_idl.errors import Refused
from uth_idl.structs import COVERAGE_USER_ID

DID = r"did:[a-z]+:[A-Za-z0-9._:%-]*[A-Za-z0-9._-]"
HANDLE = r"@[A-Za-z0-9_]{1,64}"


def canonical(name: str) -> str:
    return name.lower() if name.startswith("@") else name


def stable_id(name: str) -> int:
    """The first 63 bits of the name's SHA-256. Warehouses hold these, so this must never change."""
    return int.from_bytes(hashlib.sha256(canonical(name).encode()).digest()[:8]) >> 1


def parse_id(text: str) -> int:
    """A number, or the stable id of a DID, an at:// URI or an @handle."""
    if re.fullmatch(rf"{DID}|{HANDLE}|at://{DID}/[!-~]+", text):
        return stable_id(text)
    if not re.fullmatch(r"-?[0-9]{1,19}", text) or not -(2**63) <= int(text) < 2**63 or int(text) == COVERAGE_USER_ID:
        raise Refused(f"{text[:80]!r} is not an id; write a whole number of at most 64 bits, a DID or an @handle")
    return int(text)
