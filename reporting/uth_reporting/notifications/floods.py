"""Who has just heard of so many changes that their next ones can wait."""

from datetime import UTC, datetime

from uth_idl.cohorts import ACCOUNT
from uth_idl.errors import NoReport
from uth_idl.settings import ReportSettings
from uth_reporting.decisions.history import history_of
from uth_reporting.serving import Reporter
from uth_reporting.store import Store
from uth_reporting.store.change_log import FLOOD


def can_wait(store: Store, settings: ReportSettings, user_id: int, told: frozenset[int], new: frozenset[int]) -> bool:
    """Both are keys of changes. Hidden labels do not count, and account news never waits behind that of posts."""
    try:
        history = history_of(user_id, store.read(user_id, with_history=True), Reporter(settings), datetime.now(UTC))
    except NoReport:
        return False
    changes = list(history.changes())
    is_on_account = any(change.key in new and change.entry.kind == ACCOUNT for change in changes)
    heard = [change for change in changes if change.key in told and (change.entry.kind == ACCOUNT or not is_on_account)]
    return len(heard) >= FLOOD
