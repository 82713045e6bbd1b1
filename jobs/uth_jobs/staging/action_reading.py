"""Reads the actions that decisions are made of, and looks their posts up, whatever their age."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import reduce
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.days import (
    BEGINNING,
    EARLIEST_MS,
    SNOWFLAKE_EPOCH_MS,
    SNOWFLAKE_SHIFT,
    Days,
    from_ms,
    start_ms,
    to_yyyymmdd,
)
from uth_idl.decisions import KIND_SEPARATOR
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.columns.faults import GIVEN_TIME
from uth_jobs.columns.ids import version_key
from uth_jobs.columns.times import first_snowflake
from uth_jobs.inputs import Dataset, Input, Inputs, datasets
from uth_jobs.inputs.rejects import admit
from uth_jobs.staging import reading
from uth_jobs.transforms import daily_actions, placing, posts

OTHER_AUTHOR = "is not the author that posts has for that post, or that an earlier event named"
_MOST_IDS = 100_000


class Found(NamedTuple):
    days: Days
    rows: DataFrame
    """In the shape that `daily_actions.py` describes. Some are of later days: snapshots, and actions on later posts."""
    posts: DataFrame
    """The versions that those name, as far as `posts` has them."""
    lacking: int
    """How many actions of the days name one that `posts` may lack."""
    read: dict[Dataset, Days]


def _days_to_read(days: Days, settings: Settings) -> dict[Dataset, Days]:
    """An action may precede the version that it names by up to the window."""
    seen = days.reaching_back(settings.posts.observation_days + bool(settings.posts.early_label_seconds))
    read = {
        datasets.LABEL_EVENTS: seen,
        datasets.LABEL_SNAPSHOT: Days(seen.first, date.max),
        datasets.ACCOUNT_LABEL_EVENTS: days,
        datasets.ACCOUNT_LABEL_SNAPSHOT: datasets.ALL_DAYS,
        datasets.APPEAL_EVENTS: seen,
    }
    return read | ({datasets.TAKEDOWN_EVENTS: seen} if Section.TAKEDOWNS in settings.report.sections else {})


def _in_one_shape(found: Input, days: Days) -> DataFrame:
    if found.dataset is datasets.ACCOUNT_LABEL_SNAPSHOT:
        return daily_actions.of_account_snapshots(found.rows, days)
    return {
        datasets.LABEL_EVENTS: daily_actions.of_label_events,
        datasets.LABEL_SNAPSHOT: daily_actions.of_label_snapshot,
        datasets.ACCOUNT_LABEL_EVENTS: daily_actions.of_account_events,
        datasets.APPEAL_EVENTS: daily_actions.of_appeals,
        datasets.TAKEDOWN_EVENTS: daily_actions.of_takedowns,
    }[found.dataset](found.rows)


class _PostSearch:
    """First among the posts within `late_days`, and only for the ids that those lack among all earlier ones."""

    def __init__(self, inputs: Inputs, days: Days, settings: Settings) -> None:
        self.inputs, self.days, self.settings = inputs, days, settings
        self.near = days.reaching_back(settings.posts.reach_days)
        self.is_by_id = inputs.finds_posts_by_id()
        self.are_dated = inputs.read(datasets.POSTS, self.near, post_ids=()).has_field("createdAtMsec")

    def _own_ids(self, actions: DataFrame) -> list[int] | None:
        """Those that the platform writes as numbers. None if they are too many to ask a database for."""
        text = F.regexp_replace("postIdText", f"^.*{KIND_SEPARATOR}", "")
        own = F.when(F.isnull("postIdText"), F.col("tweetId")).when(text.rlike("^-?[0-9]+$"), text.try_cast("long"))
        found = actions.select(own.alias("id")).dropna().distinct().limit(_MOST_IDS + 1).collect()
        return sorted(row[0] for row in found) if len(found) <= _MOST_IDS else None

    def _among(self, days: Days, actions: DataFrame) -> DataFrame:
        found = self.inputs.read(datasets.POSTS, days, self._own_ids(actions) if self.is_by_id else None)
        lowest_id, count = actions.select(F.min("tweetId"), F.count("*")).collect()[0]
        since = found.valid.where(F.col("tweetId") >= (lowest_id or 0))  # Parquet skips the row groups of older posts
        named = reading.among(since, actions.select("tweetId"), count, self.settings)
        history = reading.earlier_versions(self.inputs, found, days)
        return self.inputs.keep(placing.facts_of(posts.versions(named, history)))

    def _first_day_to_search(self, lowest_id: int) -> date:
        bound, first = self.settings.posts.search_days, BEGINNING
        if bound:
            first = max(first, self.days.first - timedelta(bound))
        if not self.are_dated:
            first = max(first, from_ms(max(lowest_id >> SNOWFLAKE_SHIFT, 0) + SNOWFLAKE_EPOCH_MS).date())
        return first

    def versions_named_by(self, actions: DataFrame) -> tuple[DataFrame, int]:
        """Also gives for how many actions none may have been found."""
        found = self._among(self.near, actions)
        missing = actions.where(daily_actions.is_of_days(self.days)).join(found, "tweetId", "left_anti")
        count, lowest_id, timeless = missing.select(
            F.count("*"), F.min("tweetId"), F.count_if(F.isnull("timeMs"))
        ).collect()[0]
        if timeless:  # such a row of a snapshot belongs to the day of its post, which may be yet to run
            later = Days(self.days.last + timedelta(1), date.max)
            found = found.union(self._among(later, missing.where(F.isnull("timeMs"))))
        if lowest_id is not None and (first := self._first_day_to_search(lowest_id)) < self.near.first:
            found = found.union(self._among(Days(first, self.near.first), missing))
        return found, count


def flagged_or_edited(inputs: Inputs, days: Days) -> tuple[Input, DataFrame]:
    """At least those posts of the days, which are actions themselves. A database is not asked for any in vain."""
    found = inputs.read(datasets.POSTS, days, post_ids=())
    return reading.posts(
        inputs, days, None if found.has_field("nsfwAdmin") or found.has_field("initialTweetId") else ()
    )


def _may_be_of_or_for(days: Days) -> Column:
    """For a label event, where ids tell the time: false if it and the version that it names both precede the days."""
    start, time = start_ms(days.first), F.col(GIVEN_TIME)
    has_no_time = time.isNull() | (time < EARLIEST_MS)
    return has_no_time | (time >= start) | (F.col("tweetId") >= first_snowflake(start))


def of_days(inputs: Inputs, days: Days, versions: DataFrame, settings: Settings, *, with_edits: bool = True) -> Found:
    """Among `versions` are all the flagged ones and the edits that were written in the days."""
    read, search = _days_to_read(days, settings), _PostSearch(inputs, days, settings)
    only = {} if search.are_dated else {datasets.LABEL_EVENTS: _may_be_of_or_for(days)}
    given = (_in_one_shape(inputs.read(one, read[one], only=only.get(one)), days) for one in read if inputs.has(one))
    day, is_on_post = F.col("dayYyyymmdd"), F.isnotnull("tweetId")
    may_be_new = is_on_post if search.are_dated else F.col("tweetId") >= first_snowflake(start_ms(days.first))
    is_early = (day < to_yyyymmdd(days.first)) & may_be_new & F.isnull("leftOut")
    is_wanted = daily_actions.is_of_days(days) | is_early | F.isnotnull("snapshotMs")
    actions = inputs.keep(reduce(DataFrame.union, given).where(is_wanted))
    named, lacking = search.versions_named_by(actions.where(is_on_post))
    parts = [placing.with_found_posts(actions, named, settings.posts), daily_actions.of_flags(versions, days)]
    parts += [daily_actions.of_new_edits(versions, days)] if with_edits else []
    rows = reduce(DataFrame.union, parts).where(daily_actions.is_of_days(Days(days.first, date.max)))
    return Found(days, rows, named, lacking, read)


def _without_posts(events: Iterable[Input], days: Days) -> DataFrame:
    """An event on a post has only the `versionKey` of the id that it names."""
    found = reduce(DataFrame.union, (_in_one_shape(one, days) for one in events))
    return found.withColumn("versionKey", version_key(F.col("tweetId")))


def events_of(inputs: Inputs, days: Days, settings: Settings) -> DataFrame:
    events = (inputs.read(one, days) for one in _days_to_read(days, settings) if inputs.has(one) and one.has_events)
    return _without_posts(events, days).where(daily_actions.is_of_days(days))


def retracted_events(inputs: Inputs, days: Days, settings: Settings) -> DataFrame | None:
    events = [found for pair in _days_to_read(days, settings).items() if (found := inputs.retracted(*pair))]
    return _without_posts(events, days) if events else None


def of_all_time(inputs: Inputs, last: date, settings: Settings) -> Found:
    """The run accounts only for the posts of its own days, so the bad ones of earlier days are refused here."""
    days = Days(BEGINNING, last)
    found, versions = flagged_or_edited(inputs, days)
    if bad := found.bad.count():
        admit(found, bad, found.size, settings.inputs.max_reject_share)
    return of_days(inputs, days, versions, settings)
