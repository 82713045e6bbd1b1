"""Locations, each a path on this machine or a URI that Spark can read."""

import re
from pathlib import Path


def is_uri(location: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", location) is not None


def is_postgres(url: str | None) -> bool:
    return url is not None and url.startswith(("postgresql://", "postgres://"))


def local_path(location: str) -> Path | None:
    """The location as an absolute path, or None when it is not on this machine."""
    if location.startswith("file:/"):
        return Path("/" + location.removeprefix("file:").lstrip("/"))
    return None if is_uri(location) else Path(location).resolve()


def for_spark(location: str) -> str:
    """The location with its scheme: a cluster would look for a bare path on its default file system."""
    path = local_path(location)
    return f"file:{path}" if path else location.rstrip("/")
