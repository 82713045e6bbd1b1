"""The keys under which a store serves values."""

from dataclasses import dataclass
from enum import StrEnum

from uth_idl.days import Month


class SlotKind(StrEnum):
    """The values are stored, in the column `kind`."""

    REPORTS = "reports"
    USERS = "users"
    STANDING = "standing"
    POST_STATES = "post_states"
    HISTORY = "history"
    CHANGE_KEYS = "change_keys"
    OPERATORS_PAGE = "operators_page"
    """It has one value, which is nobody's."""
    ERASURES = "erasures"
    """Its keys are digests of the ids of erased users."""


@dataclass(frozen=True)
class Slot:
    """A place for one set of values by user. The store serves one version of each slot."""

    kind: SlotKind
    month: Month | None = None

    @classmethod
    def reports(cls, month: Month) -> "Slot":
        return cls(SlotKind.REPORTS, month)

    @classmethod
    def users(cls) -> "Slot":
        return cls(SlotKind.USERS)

    @classmethod
    def standing(cls) -> "Slot":
        return cls(SlotKind.STANDING)

    @classmethod
    def history(cls) -> "Slot":
        return cls(SlotKind.HISTORY)

    @classmethod
    def change_keys(cls) -> "Slot":
        return cls(SlotKind.CHANGE_KEYS)

    @classmethod
    def post_states(cls, month: Month) -> "Slot":
        return cls(SlotKind.POST_STATES, month)

    @property
    def columns(self) -> tuple[str, int]:
        """`kind` and `month`. A primary key holds no NULL, so no month is written as 0."""
        return self.kind.value, self.month.bucket if self.month else 0
