"""The step that builds days: read, account for every row, and only then write and record."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.cohorts import POST
from uth_idl.days import Days, from_yyyymmdd, listed, now_ms, to_yyyymmdd
from uth_idl.places import for_spark
from uth_idl.sections import DAILY_SECTIONS, Section
from uth_jobs.columns.times import yyyymmdd_among
from uth_jobs.engine.frames import run_concurrently
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.planning import caveats
from uth_jobs.planning.manifest import Build, DayRun, Manifest, State
from uth_jobs.planning.recipes import Shape, sections_on
from uth_jobs.planning.steps import BuildDays
from uth_jobs.running import input_warnings
from uth_jobs.running.actions import ActionWrite
from uth_jobs.running.records import new_build
from uth_jobs.staging.accounting import Accounting
from uth_jobs.staging.staged import Staged
from uth_jobs.tables import actions
from uth_jobs.tables.daily import COUNTS, build_counts
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.warehouse import Warehouse
from uth_jobs.warehouse.tables import ACCOUNT_LABELS, ACTIONS, Table
from uth_reporting.catalog import load_catalog

log = logging.getLogger(__name__)


class Counts(NamedTuple):
    """What is about to be written to the tables of counts."""

    frames: dict[Table, DataFrame]
    shapes: Mapping[str, Shape]
    """By the table's name. A table without one loses the days, and its record of them."""
    run: DayRun
    """What is noted of each day. Its `labels` name the kinds that are counted anew."""
    label_counts: Sequence[DataFrame] = ()
    """To be counted with the accounting's tallies."""


def _begin(manifest: Manifest, days: Days, counts: Counts) -> None:
    for day in map(str, days):
        run = manifest.day_runs.setdefault(day, DayRun())
        for table in counts.frames:
            # Rows of an unknown input must still be known as that, should this run be cut short.
            before = run.tables.get(table.name) or Build(shape=counts.shapes.get(table.name, Shape({})).name)
            run.tables[table.name] = replace(before, state=State.UNFINISHED)


def _finish(manifest: Manifest, days: Days, counts: Counts, accounting: Accounting) -> None:
    builds = {name: new_build(manifest, shape) for name, shape in counts.shapes.items()}
    written = {table.name for table in counts.frames}
    for day in days:
        before = manifest.day_runs[str(day)]
        others = {name: one for name, one in before.tables.items() if name not in written and one.state is State.WHOLE}
        by_kind: dict[str, dict[str, int]] = before.labels | {kind: {} for kind in counts.run.labels}
        manifest.day_runs[str(day)] = replace(
            counts.run, tables=others | builds, labels=by_kind, is_early=day >= accounting.started_on
        )
    for row in accounting.label_counts:
        of_kind = manifest.day_runs[str(from_yyyymmdd(row.yyyymmdd))].labels.setdefault(row.kind, {})
        of_kind[row.label] = of_kind.get(row.label, 0) + row.amount


def write_days(
    warehouse: Warehouse, days: Days, counts: Counts, accounting: Accounting, of_actions: ActionWrite | None = None
) -> None:
    """Delta commits one table at a time, so the days are unfinished until all have theirs."""
    catalog, manifest = load_catalog(warehouse.settings.report.catalog), warehouse.manifest
    writes = [
        partial(warehouse.replace, *pair, *map(to_yyyymmdd, (days.first, days.last))) for pair in counts.frames.items()
    ]
    writes += [partial(warehouse.append, *pair) for pair in accounting.frames(warehouse.spark).items()]
    if counts.frames:
        _begin(manifest, days, counts)
    if of_actions:
        of_actions.begin()
    warehouse.save_manifest()
    run_concurrently([*writes, *([of_actions.write] if of_actions else [])])
    if counts.frames:
        _finish(manifest, days, counts, accounting)
    if of_actions:
        of_actions.finish()
    warehouse.save_manifest()
    if counts.frames:
        input_warnings.warn_of_lacking_labels(manifest, days, catalog)


def write_imported_days(
    warehouse: Warehouse, days: Days, frames: dict[Table, DataFrame], kinds: Iterable[str], accounting: Accounting
) -> None:
    """`kinds` are those whose labels the accounting has counted."""
    run = DayRun(labels={kind: {} for kind in kinds}, is_imported=True)
    write_days(warehouse, days, Counts(frames, {table.name: Shape({}) for table in frames}, run), accounting)


def _with_lost_rows(
    warehouse: Warehouse, staged: Staged, recipe: CountRecipe, rows: Rows, step: BuildDays
) -> DataFrame:
    if recipe.name not in step.keeping or not warehouse.has(recipe.table):
        return rows.frame
    stored = warehouse.read(recipe.table).where(
        yyyymmdd_among(F.col(str(recipe.table.partition)), step.keeping[recipe.name])
    )
    if "countryCodes" in stored.columns and Section.TAKEDOWNS not in staged.settings.report.sections:
        stored = stored.where(F.isnull("countryCodes"))
    return recipe.with_lost_rows(staged, staged.inputs.keep(rows.frame), stored)


def _counts(warehouse: Warehouse, staged: Staged, step: BuildDays) -> Counts:
    inputs, settings, built = staged.inputs, staged.settings, build_counts(staged, step.tables)
    frames = {recipe.table: _with_lost_rows(warehouse, staged, recipe, rows, step) for recipe, rows in built.items()}
    held = {name for day in step.days for name in warehouse.manifest.day_runs.get(str(day), DayRun()).tables}
    for recipe in COUNTS if built else ():
        if recipe.name in held and not recipe.is_on(settings):
            frames[recipe.table] = warehouse.empty(recipe.table)
    run = DayRun(
        sections=sections_on(settings, *DAILY_SECTIONS),
        folder=inputs.folder and for_spark(inputs.folder),
        datasets=[dataset.name for dataset in datasets.ALL if inputs.has_data(dataset)],
        labels={recipe.label_kind: {} for recipe in built if recipe.label_kind},
    )
    label_counts = [frame for rows in built.values() for frame in rows.label_counts]
    return Counts(frames, {recipe.name: recipe.shape(settings) for recipe in built}, run, label_counts)


def _recorded(warehouse: Warehouse, step: BuildDays) -> DataFrame | None:
    lost = caveats.lost_days(warehouse.manifest, datasets.ACCOUNT_LABEL_EVENTS.name, step.days.last)
    if not lost or ACCOUNT_LABELS.name not in step.tables:
        return None
    if caveats.forgotten_account_days(warehouse.manifest, step.days.last):
        log.warning(
            "account_label_events has lost rows of %s, and no decision recalls them, so new days are counted without "
            "them, as their pages say; bring them back, or give an account_label_snapshot",
            listed(lost),
        )
    return warehouse.read(ACTIONS).where(yyyymmdd_among(F.col("dayYyyymmdd"), lost))


def build_days(warehouse: Warehouse, inputs: Inputs, step: BuildDays, *, allow_empty: bool = False) -> Accounting:
    manifest, days, read_ms = warehouse.manifest, step.days, now_ms()
    staged = Staged(inputs, days, warehouse.settings, _recorded(warehouse, step), with_history=step.with_history)
    accounting = Accounting("daily", days)
    counts = _counts(warehouse, staged, step)
    found_actions = staged.actions if actions.RECIPE.name in step.tables else None
    input_warnings.warn_of_lost_datasets(manifest, days, counts.run.datasets)
    input_warnings.warn_of_absent_partitions(staged.read, [day for day in days if not manifest.has_run(day)])
    staged.account_for(accounting, counts.label_counts, allow_empty=allow_empty)
    warehouse.note_settings("daily")
    of_actions = found_actions and ActionWrite.of(warehouse, inputs, step, found_actions, read_ms)
    write_days(warehouse, days, counts, accounting, of_actions)
    if any(found.dataset is datasets.POSTS for found in staged.read):
        input_warnings.warn_of_silence(manifest, days, accounting)
        if not any(run.labels.get(POST) for run in manifest.day_runs.values()):  # else ids have matched before
            input_warnings.warn_of_unmatched_events(accounting)
        input_warnings.warn_of_early_events(accounting)
    return accounting
