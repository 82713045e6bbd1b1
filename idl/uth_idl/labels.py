"""Facts about label names that the jobs and the report share."""

MAX_LABEL_LENGTH = 256

FLAG_LABEL = "NSFW_ADMIN_STAMPED"
"""The label under which posts with the `nsfwAdmin` flag are stored."""

FLAG_LABEL_NAME = "NSFW_ADMIN"
"""The label that it is an alias of, in every catalog."""


def match_key(label: str) -> str:
    """Two labels are the same to a catalog when these are equal."""
    return label.replace("_", "").lower()
