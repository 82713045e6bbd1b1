"""Who has just heard of so many changes that their next ones can wait."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial

from uth_idl.cohorts import ACCOUNT
from uth_idl.errors import NoReport
from uth_idl.settings import ReportSettings
from uth_reporting.decisions.history import history_of
from uth_reporting.serving import Reporter
from uth_reporting.store import Store
from uth_reporting.store.change_log import FLOOD


def who_can_wait(store: Store, settings: ReportSettings) -> Callable[[int, frozenset[int], frozenset[int]], bool]:
    """For `tell_changes`. It reads the catalog only if it is asked, and then once."""
    reporter = cache(partial(Reporter, settings))
    return lambda user_id, told, new: _can_wait(store, reporter(), user_id, told, new)


def _can_wait(store: Store, reporter: Reporter, user_id: int, told: frozenset[int], new: frozenset[int]) -> bool:
    """Both are keys of changes. Hidden labels do not count, and account news never waits behind that of posts."""
    try:
        holdings = store.read(user_id, with_history=True)
        history = history_of(user_id, holdings, reporter, datetime.now(UTC), told | new)
    except NoReport:
        return False
    changes = list(history.changes())
    is_on_account = any(change.key in new and change.entry.kind == ACCOUNT for change in changes)
    heard = [change for change in changes if change.key in told and (change.entry.kind == ACCOUNT or not is_on_account)]
    return len(heard) >= FLOOD
