"""The daily jobs, for one day or a range: read, check, transform, write."""

import logging
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame

from uth_idl.days import Days
from uth_idl.settings import Settings
from uth_jobs import account_labels, post_labels, posts, tables
from uth_jobs.accounting import Accounting, tally
from uth_jobs.inputs import Input, Inputs, datasets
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
    return found, posts.versions(found.rows, seen, history)


def plan_posts(inputs: Inputs, days: Days, settings: Settings) -> Plan:
    window = settings.posts.observation_days
    seen = days.reaching_back(window)
    post_rows, versions = read_posts(inputs, seen)
    events = inputs.read(datasets.LABEL_EVENTS, seen)
    snapshot = inputs.read(datasets.LABEL_SNAPSHOT, Days(seen.first, date.max))
    actions = post_labels.post_actions(events.rows, snapshot.rows)
    joined = post_labels.with_posts(actions, versions, broadcast=actions.count() <= settings.spark.max_broadcast_rows)
    placed = inputs.keep(post_labels.place(joined, days, window))
    return Plan(
        [post_rows, events, snapshot],
        [tally(versions, post_rows), tally(placed, events, snapshot)],
        {
            tables.ELIGIBLE_POSTS: posts.daily_eligible_posts(versions, days),
            tables.POST_LABELS: post_labels.daily_post_labels(placed, versions, days, window),
        },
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
