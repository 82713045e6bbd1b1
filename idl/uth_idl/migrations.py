"""Brings an older manifest up to the present format.

The steps run in memory whenever a manifest is read, so a reader needs no write access. The result is stored by the
next command that writes, in its one atomic save, so an interruption leaves either the old format or the new.
"""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

Values = dict[str, Any]


def _to_format_2(values: Values) -> None:
    """Format 1 knew only the last store, and of the settings only each day's sections."""
    days, store = values.get("days", {}), values.get("store")
    sections = days[max(days)].get("sections", []) if days else []
    values["settings_used"] = {"daily": [f"the section {name}" for name in sections]}
    if store:
        values["settings_used"]["publish"] = ["[store] url"]
        # It named PostgreSQL without port and user, so only the settings can lead there.
        values["stores"] = [{"name": store, "address": store if PurePath(store).is_absolute() else None}]
    for month in values.get("months", {}).values():
        month["published"] = True


_STEPS: tuple[Callable[[Values], None], ...] = (_to_format_2,)
FORMAT_VERSION = 1 + len(_STEPS)


def migrate(values: Values) -> None:
    for step in _STEPS[values["format_version"] - 1 :]:
        step(values)
    values["format_version"] = FORMAT_VERSION
