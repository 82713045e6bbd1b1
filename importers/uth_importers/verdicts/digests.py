"""The digest by which a frozen verdict shows that it is as it was written. It is no signature."""

import hashlib
import json

from uth_importers.fields import Object

CHECKER = "uth"
"""A verdict that names this `checker` must have a digest. Other checkers write none."""


def digest_of(verdict: Object) -> str:
    """Of everything but the digest itself, however the JSON was laid out."""
    content = {name: value for name, value in verdict.items() if name != "digest"}
    return "sha256:" + hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def is_altered(verdict: Object) -> bool:
    return verdict.get("checker") == CHECKER and verdict.get("digest") != digest_of(verdict)
