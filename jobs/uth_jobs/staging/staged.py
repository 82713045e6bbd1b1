"""The input of a range of days. Each dataset is read, joined and kept when the first table asks for it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.faults import FAULT, FILE, FOUND, IS_BAD
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.staging import action_reading, reading
from uth_jobs.staging.accounting import Accounting, tally, tally_actions, tally_posts
from uth_jobs.transforms import account_labels, daily_actions, late_labels, placing, posts, takedowns

_DISPUTED = "is in another row too, with another author, time or first version"


class StagedPosts(NamedTuple):
    rows: Input
    history: DataFrame | None
    """Their `earlier_versions`."""
    recent: DataFrame
    """Among them all the versions that were written in the days. It is kept."""
    fates: DataFrame
    actions: reading.Actions
    placed: DataFrame
    """The actions, each with its post and its fate."""

    @property
    def versions(self) -> DataFrame:
        return posts.versions(self.rows.valid, self.history)


class StagedTakedowns(NamedTuple):
    on_accounts: DataFrame
    on_posts: DataFrame


class Staged:
    def __init__(
        self,
        inputs: Inputs,
        days: Days,
        settings: Settings,
        recorded: DataFrame | None = None,
        *,
        with_history: bool = False,
    ) -> None:
        self.inputs, self.days, self.settings = inputs, days, settings
        self.with_history = with_history
        """Whether the actions for decisions are also those of all earlier days."""
        self.recorded = recorded
        """What `daily_actions` has of the days on which the account events have lost rows, if any have."""
        self.seen = days.reaching_back(settings.posts.observation_days)
        """The days whose posts are inside their window on one of `days`."""
        self.read: list[Input] = []
        self.tallies: list[DataFrame] = []
        """What becomes of the rows of those."""

    def _note(self, fates: DataFrame, *read: Input) -> None:
        self.tallies.append(fates)
        self.read += read

    def _staged_posts(self) -> StagedPosts:
        """The posts are read twice: the recent ones to be kept, and the whole window for its actions."""
        inputs, days, rows = self.inputs, self.days, self.inputs.read(datasets.POSTS, self.seen)
        history = reading.earlier_versions(inputs, rows, self.seen)
        wanted = rows.rows.where(posts.is_recent(days, self.seen) | F.col(IS_BAD))
        recent = replace(rows, rows=inputs.keep(wanted.drop(FILE, FAULT, FOUND)))
        actions = reading.post_actions(inputs, self.seen, self.settings)
        placed = inputs.keep(reading.placed_on(actions, rows.valid, history, days, self.settings).drop(FAULT, "ownMs"))
        of_days = posts.versions(recent.valid, history)
        fates = tally_posts(recent, posts.created_in(of_days, days))
        return StagedPosts(rows, history, of_days, fates, actions, placed)

    def _reject_disputed(self, found: StagedPosts) -> bool:
        """Rows of one post that disagree show only once they are grouped."""
        with_actions = found.placed.where("isDisputed").select("tweetId")
        disputed = posts.disputed_ids(found.recent, self.days, self.seen).union(with_actions)
        return self.inputs.reject_posts(disputed, _DISPUTED)

    def _reject_other_authors(self, found: StagedPosts) -> bool:
        events = found.actions.inputs[0]
        if not events.has_field("postAuthorId"):
            return False
        wrong = placing.with_other_authors(events.valid, found.placed)
        return self.inputs.reject(datasets.LABEL_EVENTS, wrong, action_reading.OTHER_AUTHOR)

    @cached_property
    def posts(self) -> StagedPosts:
        found = self._staged_posts()
        while self._reject_disputed(found) or self._reject_other_authors(found):
            found = self._staged_posts()
        self._note(found.fates, found.rows)
        self._note(tally_actions(found.placed, *found.actions.inputs), *found.actions.inputs)
        return found

    @cached_property
    def actions(self) -> action_reading.Found:
        """Those for decisions, with their posts."""
        inputs, days, recent = self.inputs, self.days, self.posts.recent
        self.accounts, self.takedowns  # noqa: B018  (so that their rows are accounted for)
        appeals = inputs.read(datasets.APPEAL_EVENTS, self.seen)
        self._note(tally(daily_actions.appeals_with_fate(appeals.rows, days), appeals), appeals)
        if self.with_history:
            return action_reading.of_all_time(inputs, days.last, self.settings)
        return action_reading.of_days(inputs, days, recent, self.settings)

    @cached_property
    def old_posts(self) -> DataFrame | None:
        """The versions that may have a late label. With decisions, their look-up serves for both."""
        if Section.DECISIONS in self.settings.report.sections and not self.with_history:
            return late_labels.past_their_window(self.actions.posts, self.days, self.settings.posts)
        ids = late_labels.candidates(self.posts.placed, self.days)
        return reading.old_versions(self.inputs, ids, self.days, self.settings.posts)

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
        rows, history = self.posts.rows.valid, self.posts.history
        on_posts = self.inputs.keep(reading.placed_on(actions, rows, history, self.days, self.settings))
        self._note(tally(on_accounts.select("fate").union(on_posts.select("fate")), events), events)
        return StagedTakedowns(on_accounts, on_posts)

    def account_for(
        self, accounting: Accounting, label_counts: Sequence[DataFrame] = (), *, allow_empty: bool = False
    ) -> Accounting:
        """Gives every row that was read its fate, and refuses input that is not fit to be counted."""
        read = sorted(self.read, key=lambda found: datasets.ALL.index(found.dataset))
        counts, most_bad = [*self.tallies, *label_counts], self.settings.inputs.max_reject_share
        accounting.settle(counts, read, most_bad, allow_empty=allow_empty)
        return accounting
