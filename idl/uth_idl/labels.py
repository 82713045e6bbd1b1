"""Facts about label names that the jobs and the report share."""

import re

MAX_LABEL_LENGTH = 256

LABEL_FAULTS = {
    f"is longer than {MAX_LABEL_LENGTH} characters": rf"(?s)^.{{{MAX_LABEL_LENGTH + 1}}}",
    "is not UTF-8 text": "\ufffd",
    "is an object or a list, not a name": r"^[\[{]",
}
"""What makes a text unfit as a label, each with a pattern that Python and every engine read alike."""

MERGES = (("source", "sum"), ("label", "max"))
"""How the stored counts of one day become the count of one shown label: what is merged away, in order, and by what.

A post has one source for each spelling, so sources add up. Two spellings may be on the same posts, so they do not.
"""

FLAG_LABEL = "NSFW_ADMIN_STAMPED"
"""The label under which posts with the `nsfwAdmin` flag are stored."""

FLAG_LABEL_NAME = "NSFW_ADMIN"
"""The label that it is an alias of, in every catalog."""


def match_key(label: str) -> str:
    """Two labels are the same to a catalog when these are equal."""
    return label.replace("_", "").lower()


def is_valid_label(name: str) -> bool:
    return bool(name) and not any(re.search(pattern, name) for pattern in LABEL_FAULTS.values())
