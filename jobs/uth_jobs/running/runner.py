"""Carries a plan out, step by step. Whenever it is cut short, the manifest tells the next plan what is left."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from uth_idl.errors import UthError
from uth_jobs.inputs import Inputs
from uth_jobs.planning import steps
from uth_jobs.planning.steps import Plan, Step
from uth_jobs.running import decisions, deleting, oversight, recent
from uth_jobs.running.days import build_days
from uth_jobs.running.months import write_month
from uth_jobs.running.publish import Review, publish
from uth_jobs.running.standing import publish_standing
from uth_jobs.staging import user_datasets
from uth_jobs.staging.accounting import Accounting
from uth_jobs.warehouse import Warehouse

log = logging.getLogger(__name__)


def conclude(plan: Plan) -> None:
    """Says what the plan's steps do not mend."""
    for warning in plan.warnings:
        log.warning("%s", warning)
    if plan.failure:
        raise UthError(plan.failure)


@dataclass
class Runner:
    """The caller holds the warehouse's lock."""

    warehouse: Warehouse
    inputs: Inputs | None = None
    allow_empty: bool = False
    review: Review = field(default_factory=Review)
    on_accounting: Callable[[Accounting], object] = lambda accounting: None
    _lookups: user_datasets.UserDatasets | None = None

    def carry_out(self, plan: Plan, *, is_input_other: bool = False) -> None:
        """A step saves the survey with its own work. With no step, it is saved only if `is_input_other`."""
        lookups = [name for step in plan.steps if isinstance(step, steps.Publish) for name in step.lookups]
        if self.inputs and lookups:  # first, so that a bad row stops every write
            self._lookups = user_datasets.read_checked(self.inputs, lookups)
        for step in plan.steps:
            log.info("%s: %s", step.describe(), step.reason)
            self._take(step)
        if is_input_other and self.warehouse.manifest.day_runs and not plan.steps:
            self.warehouse.save_manifest()
        conclude(plan)

    def _take(self, step: Step) -> None:
        warehouse = self.warehouse
        match step:
            case steps.BuildDays():
                assert self.inputs
                self.on_accounting(build_days(warehouse, self.inputs, step, allow_empty=self.allow_empty))
            case steps.TakeInRecent():
                assert self.inputs
                recent.take_in(warehouse, self.inputs, step)
            case steps.Replay():
                decisions.update(warehouse)
            case steps.BuildMonth():
                write_month(warehouse, step.month, step.as_of)
            case steps.Publish():
                publish(warehouse, step.months, self._lookups, self.review)
                if self._lookups and not self.review.dry_run:
                    self.on_accounting(self._lookups.accounting)
            case steps.PublishStanding():
                publish_standing(warehouse)
            case steps.Oversee():
                oversight.oversee(warehouse)
            case steps.WithdrawStanding():
                deleting.withdraw_standing(warehouse)
            case steps.DropMonths():
                deleting.drop_months(warehouse, step.months)
            case steps.ForgetDays():
                deleting.forget_days(warehouse, step)
            case steps.ExpireDays():
                deleting.expire_days(warehouse, step.through)
            case steps.KeepOldFiles():
                deleting.keep_old_files(warehouse)
            case steps.Compact():
                deleting.compact(warehouse)
