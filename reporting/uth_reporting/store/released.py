"""What only the callers of earlier releases need. They name a slot by an integer, its bucket."""

from typing import TYPE_CHECKING, TypeAlias, TypeVar

from uth_idl.days import Month
from uth_reporting.store.slots import Slot

if TYPE_CHECKING:
    from uth_reporting.store.base import Store

SlotOrBucket: TypeAlias = Slot | int
Key = TypeVar("Key", bound=SlotOrBucket)

USERS = 0
STANDING = -2


def post_states_bucket(month: Month) -> int:
    return -month.bucket


def as_slot(key: SlotOrBucket) -> Slot:
    if isinstance(key, Slot):
        return key
    if key in (USERS, STANDING):
        return Slot.users() if key == USERS else Slot.standing()
    month = Month.from_bucket(abs(key))
    return Slot.reports(month) if key > 0 else Slot.post_states(month)


def differing(self: "Store", old: int | None, new: int | None, part: slice) -> set[int]:
    """The users who are in only one of two versions, or whose values differ in that part of their bytes."""
    pairs = self.side_by_side(old, new)
    return {user_id for user_id, one, other in pairs if one is None or other is None or one[part] != other[part]}
