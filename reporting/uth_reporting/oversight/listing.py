"""`uth decisions --list`: each decision, with what it takes to undo it."""

from collections.abc import Mapping
from typing import Any

from uth_idl import sources
from uth_idl.days import iso_seconds
from uth_idl.decisions import Ending
from uth_reporting.decisions.history import STATES

COLUMNS = (
    *("since", "userId", "kind", "postId", "label", "scope", "source", "detector"),
    *("state", "ended", "endedBy", "isReversed", "url"),
)


def for_operator(row: Mapping[str, Any]) -> dict[str, Any]:
    """In the words of a history."""
    ending = row["endedAs"] and Ending(row["endedAs"])
    told = {
        "since": iso_seconds(row["startedMs"]),
        "state": STATES[ending],
        "ended": iso_seconds(row["endedMs"]) if ending in (Ending.REMOVED, Ending.EXPIRED) else None,
        "endedBy": sources.reported(row["endedBy"]) if ending is Ending.REMOVED else None,
    }
    return {name: told[name] if name in told else row[name] for name in COLUMNS}
