"""What the ledger knows of the labelers themselves: their names, and which labels each defines now."""

import json
from collections import defaultdict
from collections.abc import Iterable

from uth_importers.atproto.timeline import UNNAMED
from uth_importers.ledger import Ledger


def note_handle(ledger: Ledger, labeler: str, handle: str | None) -> None:
    ledger.sql("INSERT OR REPLACE INTO atproto_handles VALUES (?, ?)", labeler, handle)


def names(ledger: Ledger) -> list[str]:
    """For the page: each one's handle where a fetch found it, and else its DID."""
    found = ledger.sql(
        """SELECT coalesce('@' || handle, labeler) FROM (
            SELECT labeler FROM atproto_uses UNION SELECT labeler FROM atproto_handles)
        LEFT JOIN atproto_handles USING (labeler) WHERE labeler != ? ORDER BY 1""",
        UNNAMED,
    )
    return [name for (name,) in found] or ["this labeler"]


def note_declaration(ledger: Ledger, labeler: str, labels: Iterable[str]) -> None:
    """A service record has all of a labeler's definitions, so it withdraws those that it lacks."""
    ledger.sql("INSERT OR REPLACE INTO atproto_declarations VALUES (?, ?)", labeler, json.dumps(sorted(labels)))


def undefined_labels(ledger: Ledger) -> set[str]:
    """Those that are in use, and that every labeler who uses them is known not to define.

    A declaration that names no labeler is that of the only one. Among several, it is not known whose it is.
    """
    users: dict[str, set[str]] = defaultdict(set)
    for label, labeler in ledger.sql("SELECT label, labeler FROM atproto_uses"):
        users[label].add(labeler)
    named = {labeler for some in users.values() for labeler in some} - {UNNAMED}
    declared: dict[str, list[str]] = {}
    for labeler, labels in ledger.sql("SELECT labeler, labels FROM atproto_declarations ORDER BY rowid"):
        is_of_the_only_one = len(named) <= 1 and (labeler == UNNAMED or named <= {labeler})
        declared |= dict.fromkeys({*named, UNNAMED} if is_of_the_only_one else {labeler}, json.loads(labels))
    return {
        label for label, some in users.items() if all(one in declared and label not in declared[one] for one in some)
    }
