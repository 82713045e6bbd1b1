"""The step of a refresh that writes `recent_actions`. It leaves the table `decisions` to the day's run."""

from dataclasses import asdict
from datetime import timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days, from_ms
from uth_idl.decisions import IN_FORCE_YYYYMMDD, Action
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.planning.feeds import CORRECTED_TIME_DAYS
from uth_jobs.planning.manifest import Recent
from uth_jobs.planning.reach import EVERY_DAY
from uth_jobs.planning.steps import TakeInRecent
from uth_jobs.running import changed_users, left_out
from uth_jobs.running.actions import (
    NewActions,
    recent_actions,
    stored_actions,
    warn_of_actions_ahead,
    warn_of_lost_actions,
)
from uth_jobs.running.records import new_build
from uth_jobs.staging import action_reading
from uth_jobs.tables import actions
from uth_jobs.transforms.lost_rows import differences
from uth_jobs.warehouse import Warehouse, tables


def _touched_by_snapshots(warehouse: Warehouse, changes: DataFrame, recent: DataFrame) -> DataFrame:
    """A snapshot ends the labels that it does not name."""
    in_force = warehouse.read(tables.DECISIONS).where(F.col("endedYyyymmdd") == IN_FORCE_YYYYMMDD)
    labelled = [one.where(F.isnull("postId")).select("userId", "postCreatedMs") for one in (in_force, recent)]
    marks = changes.where(F.col("action") == Action.SNAPSHOT.value).select("action").distinct()
    return labelled[0].union(labelled[1]).crossJoin(marks).drop("action")


def take_in(warehouse: Warehouse, inputs: Inputs, step: TakeInRecent) -> None:
    """It commits only if an action has come, gone or changed."""
    manifest, settings, days = warehouse.manifest, warehouse.settings, Days(step.first, from_ms(step.until_ms).date())
    flagged = action_reading.flagged_or_edited(inputs, days)[1]
    found = action_reading.of_days(inputs, days, flagged, settings, with_edits=False)
    before = stored_actions(warehouse, Days(days.first - timedelta(CORRECTED_TIME_DAYS), days.first - timedelta(1)))
    new = NewActions.of(warehouse, inputs, found, recent_actions(warehouse), [EVERY_DAY], lambda: before)
    new, cut = new.until(step.until_ms)
    none = warehouse.empty(tables.ACTIONS)
    rows, held = new.rows, warehouse.read(tables.RECENT_ACTIONS) if manifest.recent else none
    changes = inputs.keep(differences(rows, held, none))
    if not manifest.recent or not changes.isEmpty():
        touched = changes.select("userId", "postCreatedMs")
        if inputs.has(datasets.ACCOUNT_LABEL_SNAPSHOT):
            touched = touched.union(_touched_by_snapshots(warehouse, changes, rows))
        changed_users.note(warehouse, touched)
        warehouse.overwrite(tables.RECENT_ACTIONS, rows)
    left_out.record(manifest, days, left_out.ON_READING, new.left_out)
    build = new_build(manifest, actions.RECIPE.shape(settings), days.last)
    manifest.recent = Recent(build, str(days.first), **asdict(cut))
    warehouse.save_manifest()
    warn_of_lost_actions(new.days_with_lost_rows)
    warn_of_actions_ahead(manifest)
