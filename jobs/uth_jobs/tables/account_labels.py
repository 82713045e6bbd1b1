"""`daily_account_labels`: the labels that were in force on each account as a day began."""

from collections.abc import Mapping

from pyspark.sql import DataFrame

from uth_idl.cohorts import ACCOUNT
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.inputs.datasets import ACCOUNT_LABEL_EVENTS, ACCOUNT_LABEL_SNAPSHOT, TAKEDOWN_EVENTS
from uth_jobs.planning.feeds import CORRECTED_TIME_DAYS
from uth_jobs.planning.recipes import ALL_EARLIER, Shape
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.recipe import CountRecipe, Rows
from uth_jobs.transforms import account_labels, lost_rows, takedowns, tallies
from uth_jobs.warehouse.tables import ACCOUNT_LABELS, Table


def _shape(settings: Settings) -> Shape:
    needed = [ACCOUNT_LABEL_EVENTS, ACCOUNT_LABEL_SNAPSHOT]
    needed += [TAKEDOWN_EVENTS] * (Section.TAKEDOWNS in settings.report.sections)
    return Shape({dataset.name: ALL_EARLIER for dataset in needed})


def _build(staged: Staged, built: Mapping[Table, DataFrame]) -> Rows:
    actions = staged.accounts
    if staged.recorded is not None:  # a label stays in force, or lifted, though the event that said so is gone
        actions = actions.union(lost_rows.lost_account_actions(staged.recorded, actions, CORRECTED_TIME_DAYS))
    active = staged.inputs.keep(account_labels.daily_account_labels(actions, staged.days))
    counts = [tallies.accounts_by_label(active)]
    if not staged.takedowns:
        return Rows(active, counts)
    withheld = account_labels.daily_account_labels(staged.takedowns.on_accounts, staged.days)
    return Rows(active.union(takedowns.withheld_accounts(withheld)), counts)


def _with_lost_rows(staged: Staged, new: DataFrame, stored: DataFrame) -> DataFrame:
    actions, inputs = staged.accounts, staged.inputs
    if retracted := inputs.retracted(ACCOUNT_LABEL_EVENTS):
        taken_back = account_labels.account_actions(retracted.rows, inputs.read(ACCOUNT_LABEL_SNAPSHOT).rows)
        actions = actions.unionByName(account_labels.with_fate(taken_back, staged.days))
    if staged.takedowns:
        actions = actions.unionByName(takedowns.by_reason(staged.takedowns.on_accounts), allowMissingColumns=True)
    return lost_rows.with_unexplained_account_labels(new, stored, actions)


RECIPE = CountRecipe(
    name=ACCOUNT_LABELS.name,
    table=ACCOUNT_LABELS,
    shape=_shape,
    build=_build,
    with_lost_rows=_with_lost_rows,
    label_kind=ACCOUNT,
)
