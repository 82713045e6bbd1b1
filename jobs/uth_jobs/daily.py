"""The daily jobs, for one day or a range: read, check, transform, write."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from pyspark.sql import DataFrame

from uth_idl.days import Days, stretches
from uth_idl.manifest import DayEntry
from uth_idl.places import for_spark
from uth_idl.sections import DAILY_SECTIONS, Section
from uth_idl.settings import Settings
from uth_jobs import account_labels, late_labels, post_labels, posts, reading, tables, takedowns
from uth_jobs.accounting import Accounting, tally, tally_actions, tally_posts
from uth_jobs.buckets import buckets_a_day
from uth_jobs.inputs import Input, Inputs, datasets
from uth_jobs.inputs.layout import FAULT
from uth_jobs.post_sums import daily_post_labels
from uth_jobs.tables import Table
from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)


@dataclass
class Plan:
    """A job before it runs: what it reads, how it accounts for that, and what it would write."""

    inputs: list[Input]
    tallies: list[DataFrame]
    tables: dict[Table, DataFrame]


def _plan_posts(post_rows: Input, versions: DataFrame, days: Days, settings: Settings) -> Plan:
    buckets = buckets_a_day(post_rows.size, days.reaching_back(settings.posts.observation_days))
    written = {
        tables.ELIGIBLE_POSTS: posts.daily_eligible_posts(versions, days, buckets),
        tables.POST_LABELS: daily_post_labels(post_labels.flagged_posts(versions, days), days, settings, is_final=True),
    }
    return Plan([post_rows], [tally_posts(post_rows, posts.created_in(versions, days))], written)


def _late_labels(inputs: Inputs, placed: DataFrame, days: Days, settings: Settings) -> DataFrame:
    seen = days.reaching_back(settings.posts.late_days)
    chains = late_labels.whole_chains(reading.posts(inputs, seen)[1], late_labels.candidates(placed, days))
    joined = post_labels.with_posts(reading.post_actions(inputs, seen, settings).rows, chains, seen, how="inner")
    return late_labels.daily_late_labels(joined, days, settings.posts)


def _plan_labels(inputs: Inputs, versions: DataFrame, days: Days, settings: Settings) -> Plan:
    seen = days.reaching_back(settings.posts.observation_days)
    actions = reading.post_actions(inputs, seen, settings)
    placed = inputs.keep(reading.placed(actions, versions, days, settings).drop("ownMs", FAULT))
    labelled = post_labels.labelled_posts(placed, days, settings.posts, buckets_a_day(actions.size, seen))
    written = {tables.POST_LABELS: daily_post_labels(labelled, days, settings)}
    if Section.LATE_LABELS in settings.report.sections:
        written[tables.LATE_LABELS] = _late_labels(inputs, placed, days, settings)
    return Plan(actions.inputs, [tally_actions(placed, *actions.inputs)], written)


def _plan_accounts(inputs: Inputs, days: Days) -> Plan:
    events = inputs.read(datasets.ACCOUNT_LABEL_EVENTS, Days(date.min, days.last))
    snapshot = inputs.read(datasets.ACCOUNT_LABEL_SNAPSHOT)
    actions = account_labels.judged(account_labels.account_actions(events.rows, snapshot.rows), days)
    active = account_labels.daily_account_labels(actions, days)
    return Plan([events, snapshot], [tally_actions(actions, events, snapshot)], {tables.ACCOUNT_LABELS: active})


def _plan_takedowns(inputs: Inputs, versions: DataFrame, days: Days, settings: Settings) -> Plan:
    events = inputs.read(datasets.TAKEDOWN_EVENTS, Days(date.min, days.last))
    actions = reading.Actions(takedowns.post_actions(events.rows), [events])
    on_posts = inputs.keep(reading.placed(actions, versions, days, settings))
    on_accounts = account_labels.judged(takedowns.account_actions(events.rows), days)
    written = {
        tables.POST_LABELS: daily_post_labels(takedowns.withheld_posts(on_posts, days, settings.posts), days, settings),
        tables.ACCOUNT_LABELS: takedowns.withheld_accounts(account_labels.daily_account_labels(on_accounts, days)),
    }
    return Plan([events], [tally(on_posts.select("fate").union(on_accounts.select("fate")), events)], written)


def plans(inputs: Inputs, days: Days, settings: Settings) -> list[Plan]:
    post_rows, versions = reading.posts(inputs, days.reaching_back(settings.posts.observation_days))
    found = [
        _plan_posts(post_rows, versions, days, settings),
        _plan_labels(inputs, versions, days, settings),
        _plan_accounts(inputs, days),
    ]
    if Section.TAKEDOWNS in settings.report.sections and inputs.locate(datasets.TAKEDOWN_EVENTS):
        found.append(_plan_takedowns(inputs, versions, days, settings))
    return found


def merged_tables(parts: Iterable[Plan]) -> dict[Table, DataFrame]:
    merged: dict[Table, DataFrame] = {}
    for table, frame in (pair for plan in parts for pair in plan.tables.items()):
        merged[table] = merged[table].union(frame) if table in merged else frame
    return merged


def commit(warehouse: Warehouse, job: str, days: Days, parts: list[Plan], **noted: Any) -> Accounting:
    """Account for every input row, and only then write. `noted` goes into each day's entry of the manifest."""
    accounting = Accounting(job, days)
    accounting.settle(
        [counts for plan in parts for counts in plan.tallies],
        [source for plan in parts for source in plan.inputs],
        warehouse.settings.inputs.max_reject_share,
    )
    log.info("writing %s", days)
    entry = DayEntry(complete=True, run_id=accounting.run_id, **noted)
    warehouse.replace_days(days, merged_tables(parts), accounting.frames(warehouse.spark), entry)
    return accounting


def _warn_of_input_to_come(parts: list[Plan], days: Days) -> None:
    if days.last >= datetime.now(UTC).date():
        log.warning("%s has not ended, yet will count as run; run it again once its input is whole", days.last)
    for found in (found for plan in parts for found in plan.inputs if found.dataset.required and found.partitions):
        if absent := stretches(set(days) - found.partitions):
            names = found.dataset.name, ", ".join(map(str, absent))
            log.warning("%s has no date= folder for %s; if that input is late, run those days again", *names)


def run_daily(warehouse: Warehouse, input_folder: str | None, days: Days) -> Accounting:
    settings = warehouse.settings
    with warehouse.writing(), Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        warehouse.require_window()
        log.info("reading the input for %s", days)
        parts = plans(inputs, days, settings)
        _warn_of_input_to_come(parts, days)
        if warehouse.has(tables.LATE_LABELS):  # with the section off, the days lose the rows of an earlier run
            parts.append(Plan([], [], {tables.LATE_LABELS: warehouse.empty(tables.LATE_LABELS)}))
        sections = [section.value for section in DAILY_SECTIONS if section in settings.report.sections]
        return commit(
            warehouse, "daily", days, parts, sections=sections, input=input_folder and for_spark(input_folder)
        )
