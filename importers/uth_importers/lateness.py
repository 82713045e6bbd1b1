"""Notices labels that come too late to count."""

from collections.abc import Iterable

from uth_idl.days import DAY_MS
from uth_idl.settings import PostSettings
from uth_idl.text import counted


def late_warnings(delays_ms: Iterable[int], settings: PostSettings) -> list[str]:
    """`delays_ms` has the time from a post to the first apply, for each label on a post."""
    window_ms = settings.observation_days * DAY_MS
    late = sum(delay >= window_ms for delay in delays_ms)
    if not late:
        return []
    return [
        f"too late to count, at {counted(settings.observation_days, 'day')} or more after the post: "
        f"{counted(late, 'label')}. Raise [posts] observation_days, or let the section late_labels show them"
    ]
