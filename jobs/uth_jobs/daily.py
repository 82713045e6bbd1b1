"""The daily jobs, for one day or a range: read, check, transform, write."""

import logging
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame

from uth_idl.days import Days
from uth_idl.settings import Settings
from uth_jobs import account_labels, post_labels, posts, tables
from uth_jobs.accounting import Accounting, tally, tally_posts
from uth_jobs.buckets import buckets_a_day
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.inputs.layout import FAULT
from uth_jobs.tables import Table
from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)


@dataclass
class Plan:
    """A job before it runs: what it reads, how it accounts for that, and what it would write."""

    inputs: list[Input]
    tallies: list[DataFrame]
    tables: dict[Table, DataFrame]


def read_posts(inputs: Inputs, seen: Days) -> tuple[Input, DataFrame]:
    """The posts that were created in `seen`, as read and as versions."""
    found, history = inputs.read(datasets.POSTS, seen), None
    if not found.valid.where(posts.is_dated_edit()).isEmpty():
        history = inputs.read(datasets.POSTS, seen.reaching_back(posts.EDIT_DAYS)).valid
    return found, posts.versions(found.valid, history)


def read_actions(inputs: Inputs, seen: Days, settings: Settings) -> tuple[Input, Input, DataFrame]:
    """The events and the snapshot that can bear on posts created in `seen`, as read and as actions."""
    first = seen.reaching_back(1 if settings.posts.early_label_seconds else 0).first
    events = inputs.read(datasets.LABEL_EVENTS, Days(first, seen.last))
    snapshot = inputs.read(datasets.LABEL_SNAPSHOT, Days(first, date.max))
    return events, snapshot, post_labels.post_actions(events.rows, snapshot.rows)


def place(actions: DataFrame, size: int, versions: DataFrame, days: Days, settings: Settings) -> DataFrame:
    seen, fits = days.reaching_back(settings.posts.observation_days), size <= settings.spark.max_broadcast_rows
    return post_labels.place(post_labels.with_posts(actions, versions, seen, broadcast=fits), days, settings.posts)


def plan_posts(inputs: Inputs, days: Days, settings: Settings) -> Plan:
    window = settings.posts.observation_days
    seen = days.reaching_back(window)
    post_rows, versions = read_posts(inputs, seen)
    events, snapshot, actions = read_actions(inputs, seen, settings)
    size = events.size + snapshot.size
    placed = inputs.keep(place(actions, size, versions, days, settings).drop("tweetId", "ownMs", FAULT))
    labelled = post_labels.labelled_posts(placed, days, settings.posts, buckets_a_day(size, seen))
    labels = post_labels.daily_post_labels(labelled, days, window)
    flags = post_labels.daily_post_labels(post_labels.flagged_posts(versions, days), days, window, always_final=True)
    eligible = posts.daily_eligible_posts(versions, days, buckets_a_day(post_rows.size, seen))
    return Plan(
        [post_rows, events, snapshot],
        [tally_posts(post_rows, posts.created_in(versions, days)), tally(placed, events, snapshot)],
        {tables.ELIGIBLE_POSTS: eligible, tables.POST_LABELS: labels.union(flags)},
    )


def plan_accounts(inputs: Inputs, days: Days) -> Plan:
    events = inputs.read(datasets.ACCOUNT_LABEL_EVENTS, Days(date.min, days.last))
    snapshot = inputs.read(datasets.ACCOUNT_LABEL_SNAPSHOT)
    actions = account_labels.account_actions(events.rows, snapshot.rows, days)
    active = account_labels.daily_account_labels(actions, days)
    return Plan([events, snapshot], [tally(actions, events, snapshot)], {tables.ACCOUNT_LABELS: active})


def commit(warehouse: Warehouse, job: str, days: Days, plans: list[Plan]) -> Accounting:
    """Account for every input row, and only then write."""
    accounting = Accounting(job, days)
    accounting.settle(
        [counts for plan in plans for counts in plan.tallies],
        [source for plan in plans for source in plan.inputs],
        warehouse.settings.inputs.max_reject_share,
    )
    log.info("writing %s", days)
    daily = {table: frame for plan in plans for table, frame in plan.tables.items()}
    warehouse.replace_days(days, daily, accounting.frames(warehouse.spark), accounting.run_id)
    return accounting


def run_daily(warehouse: Warehouse, input_folder: str | None, days: Days) -> Accounting:
    settings = warehouse.settings
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        warehouse.require_window()
        log.info("reading the input for %s", days)
        return commit(warehouse, "daily", days, [plan_posts(inputs, days, settings), plan_accounts(inputs, days)])
