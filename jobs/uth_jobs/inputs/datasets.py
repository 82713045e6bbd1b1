"""The datasets by name."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame

from uth_idl.days import Days
from uth_idl.settings.datasets import ACTIONS, APPEAL_ACTIONS
from uth_idl.structs import Struct, inputs
from uth_jobs.inputs import events

ALL_DAYS = Days(date.min, date.max)


@dataclass(frozen=True)
class Dataset:
    name: str
    struct: Struct
    required: bool = False
    finish: Callable[[DataFrame], DataFrame] = lambda frame: frame
    actions: tuple[str, ...] = ACTIONS
    """The words that its `actionType` may have, if it has that field."""

    @property
    def has_events(self) -> bool:
        return self.name.endswith("_events")


POSTS = Dataset("posts", inputs.Post, required=True, finish=events.post)
LABEL_EVENTS = Dataset("label_events", inputs.LabelEvent, required=True, finish=events.label_event)
LABEL_SNAPSHOT = Dataset("label_snapshot", inputs.LabelSnapshotRow)
ACCOUNT_LABEL_EVENTS = Dataset("account_label_events", inputs.AccountLabelEvent, finish=events.event)
ACCOUNT_LABEL_SNAPSHOT = Dataset("account_label_snapshot", inputs.AccountLabelSnapshotRow)
USERS = Dataset("users", inputs.User)
TAKEDOWN_EVENTS = Dataset("takedown_events", inputs.TakedownEvent, finish=events.takedown_event)
APPEAL_EVENTS = Dataset("appeal_events", inputs.AppealEvent, finish=events.appeal_event, actions=APPEAL_ACTIONS)
POST_LINKS = Dataset("post_links", inputs.PostLink)
COMPLETENESS = Dataset("completeness", inputs.Completeness)
NOTICES = Dataset("notices", inputs.Notice)
ORDERS = Dataset("orders", inputs.Order)

ALL = (
    POSTS,
    LABEL_EVENTS,
    LABEL_SNAPSHOT,
    ACCOUNT_LABEL_EVENTS,
    ACCOUNT_LABEL_SNAPSHOT,
    USERS,
    TAKEDOWN_EVENTS,
    APPEAL_EVENTS,
    POST_LINKS,
    COMPLETENESS,
    NOTICES,
    ORDERS,
)
BY_NAME = {dataset.name: dataset for dataset in ALL}
OF_ACTIONS = (
    LABEL_EVENTS,
    LABEL_SNAPSHOT,
    ACCOUNT_LABEL_EVENTS,
    ACCOUNT_LABEL_SNAPSHOT,
    TAKEDOWN_EVENTS,
    APPEAL_EVENTS,
)
REQUIRED = tuple(dataset for dataset in ALL if dataset.required)
