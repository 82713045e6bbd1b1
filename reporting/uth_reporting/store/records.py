"""What a store gives its readers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from uth_idl.days import Month
from uth_idl.errors import Refused


class NothingPublished(Refused):
    def __init__(self, store: str) -> None:
        super().__init__(f"there is no serving store at {store}; check the path, or run `uth publish` first")


class StoredMonth(NamedTuple):
    coverage: bytes
    """The value of user -1."""
    value: bytes | None
    """The user's own, if they had any post or label."""


@dataclass
class Holdings:
    """All that a store holds for one user at one moment."""

    months: dict[Month, StoredMonth] = field(default_factory=dict)
    user: bytes | None = None
    suspended: bool = False
    standing: StoredMonth | None = None
    """`UthUserDecisions` values, like the next. Both are read only when they are asked for."""
    post_states: dict[Month, StoredMonth] = field(default_factory=dict)
    history: StoredMonth | None = None
    has_users: bool = False
    is_erased: bool = False


@dataclass(frozen=True)
class Publication:
    month: Month
    version: int
    previous: int | None
    users: int
    published_at_ms: int
    coverage: bytes
    is_rolled_back: bool = False
    """Whether a newer version was served, and then withdrawn."""
    previous_coverage: bytes | None = None
