"""The input of a range of days. Each dataset is read, joined and kept when the first table asks for it."""

from datetime import date
from functools import cached_property
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl.days import Days
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.faults import FAULT
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.staging import reading
from uth_jobs.staging.accounting import Accounting, tally, tally_actions, tally_posts
from uth_jobs.transforms import account_labels, daily_actions, posts, takedowns

_DISPUTED = "is in another row too, with another author, time or first version"


class StagedPosts(NamedTuple):
    rows: Input
    versions: DataFrame
    actions: reading.Actions
    placed: DataFrame
    """The actions, each with its post and its fate."""


class StagedTakedowns(NamedTuple):
    on_accounts: DataFrame
    on_posts: DataFrame


class Staged:
    def __init__(self, inputs: Inputs, days: Days, settings: Settings) -> None:
        self.inputs, self.days, self.settings = inputs, days, settings
        self.seen = days.reaching_back(settings.posts.observation_days)
        """The days whose posts are inside their window on one of `days`."""
        self.read: list[Input] = []
        self.tallies: list[DataFrame] = []
        """What becomes of the rows of those."""

    def _note(self, fates: DataFrame, *read: Input) -> None:
        self.tallies.append(fates)
        self.read += read

    def _undisputed_posts(self) -> StagedPosts:
        """Rows of one post that disagree show only once they are grouped. They are rejected, and it starts over."""
        unused = [FAULT] if Section.DECISIONS in self.settings.report.sections else [FAULT, "ownMs"]
        while True:
            rows, versions = reading.posts(self.inputs, self.seen)
            if self.inputs.reject_posts(posts.disputed_ids(versions, self.days, self.seen), _DISPUTED):
                continue
            actions = reading.post_actions(self.inputs, self.seen, self.settings)
            placed = self.inputs.keep(reading.placed(actions, versions, self.days, self.settings).drop(*unused))
            if not self.inputs.reject_posts(placed.where("isDisputed").select("tweetId"), _DISPUTED):
                return StagedPosts(rows, versions, actions, placed)

    @cached_property
    def posts(self) -> StagedPosts:
        found = self._undisputed_posts()
        self._note(tally_posts(found.rows, posts.created_in(found.versions, self.days)), found.rows)
        self._note(tally_actions(found.placed, *found.actions.inputs), *found.actions.inputs)
        return found

    @cached_property
    def accounts(self) -> DataFrame:
        """The actions on accounts, from their start, each with its fate."""
        events, snapshot = reading.account_inputs(self.inputs, self.days)
        actions = account_labels.with_fate(account_labels.account_actions(events.rows, snapshot.rows), self.days)
        self._note(tally_actions(actions, events, snapshot), events, snapshot)
        return actions

    @cached_property
    def takedowns(self) -> StagedTakedowns | None:
        if Section.TAKEDOWNS not in self.settings.report.sections or not self.inputs.has(datasets.TAKEDOWN_EVENTS):
            return None
        events = self.inputs.read(datasets.TAKEDOWN_EVENTS, Days(date.min, self.days.last))
        on_accounts = account_labels.with_fate(takedowns.account_actions(events.rows), self.days)
        actions = reading.Actions(takedowns.post_actions(events.rows), [events])
        on_posts = self.inputs.keep(reading.placed(actions, self.posts.versions, self.days, self.settings))
        self._note(tally(on_accounts.select("fate").union(on_posts.select("fate")), events), events)
        return StagedTakedowns(on_accounts, on_posts)

    def note_appeals(self, appeals: Input) -> None:
        self._note(tally(daily_actions.appeals_with_fate(appeals.rows, self.days), appeals), appeals)

    def account_for(self, accounting: Accounting, *, allow_empty: bool = False) -> Accounting:
        """Gives every row that was read its fate, and refuses input that is not fit to be counted."""
        read = sorted(self.read, key=lambda found: datasets.ALL.index(found.dataset))
        accounting.settle(self.tallies, read, self.settings.inputs.max_reject_share, allow_empty=allow_empty)
        return accounting
