"""Reads the actions on eligible posts within `late_days`, and those on accounts."""

from dataclasses import dataclass, replace
from datetime import date
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days
from uth_idl.settings import Settings
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.inputs.rejects import admit
from uth_jobs.released import daily_actions
from uth_jobs.staging import reading
from uth_jobs.transforms import id_texts, post_labels
from uth_jobs.transforms.account_labels import account_actions
from uth_jobs.transforms.posts import edits_made_in


@dataclass(frozen=True)
class FoundActions:
    rows: DataFrame
    """Not yet `completed`."""
    appeals: Input
    is_opening: bool = False
    """Whether the posts of all days have been looked through."""

    def where(self, condition: Column) -> "FoundActions":
        return replace(self, rows=self.rows.where(condition))


def with_old_posts(
    inputs: Inputs, found: FoundActions, old: DataFrame | None, days: Days, settings: Settings
) -> DataFrame:
    """The rows as they are stored. Those that lack their post get it from `old`, if it is there."""
    actions, is_waiting = found.rows, daily_actions.lacks_its_post()
    waiting, reach = daily_actions.without_posts(actions.where(is_waiting)), settings.posts.reach_days
    if old is not None:
        joined = post_labels.with_posts(waiting, old, days.reaching_back(reach))
        undisputed = joined.where(~F.col("isDisputed").eqNullSafe(True))
        actions = actions.where(~is_waiting).union(daily_actions.on_posts(undisputed, settings.posts))
    if not settings.inputs.text_ids:
        return actions.drop("tweetId")
    posts = inputs.read(datasets.POSTS, Days(BEGINNING, days.last) if found.is_opening else days.reaching_back(reach))
    return daily_actions.with_post_texts(actions, id_texts.of_posts(posts.valid))


def of_days(inputs: Inputs, placed: DataFrame, versions: DataFrame, days: Days, settings: Settings) -> FoundActions:
    """Also those of the window before the days, of which an early one belongs to the day of its post."""
    seen = days.reaching_back(settings.posts.observation_days)
    appeal_events = inputs.read(datasets.APPEAL_EVENTS, seen)
    labels, appeals = daily_actions.label_actions(placed), daily_actions.appeal_actions(appeal_events.rows, seen)
    on_posts = labels.unionByName(daily_actions.with_posts_of(daily_actions.without_posts(appeals), labels))
    on_accounts = account_actions(*(found.rows for found in reading.account_inputs(inputs, days)))
    parts = [
        daily_actions.on_posts(on_posts, settings.posts),
        daily_actions.of_edits(edits_made_in(versions, days)),
        daily_actions.on_accounts(on_accounts, days),
        daily_actions.of_account_appeals(appeals),
    ]
    return FoundActions(reduce(DataFrame.union, parts), appeal_events)


def placed(actions: reading.Actions, post_versions: DataFrame, days: Days, settings: Settings) -> DataFrame:
    seen, fits = (
        days.reaching_back(settings.posts.observation_days),
        reading.fits_a_broadcast(actions.rows, actions.size, settings),
    )
    return post_labels.with_fate(
        post_labels.with_posts(actions.rows, post_versions, seen, broadcast=fits), days, settings.posts
    )


def of_all_time(inputs: Inputs, last: date, settings: Settings) -> FoundActions:
    """The run accounts only for the rows of its own days, so the bad rows of earlier ones are refused here."""
    days = Days(BEGINNING, last)
    post_rows, versions = reading.posts(inputs, days)
    actions = reading.post_actions(inputs, days, settings)
    for found in (post_rows, *actions.inputs):
        if bad := found.bad.count():
            admit(found, bad, found.size, settings.inputs.max_reject_share)
    with_posts = inputs.keep(placed(actions, versions, days, settings))
    return replace(of_days(inputs, with_posts, versions, days, settings), is_opening=True)
