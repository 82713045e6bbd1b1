"""What is odd about a run's days or its input, but not certainly wrong."""

import logging
from collections.abc import Collection, Iterable
from datetime import date, timedelta
from statistics import mean

from uth_idl.cohorts import POST
from uth_idl.days import Days, listed, stretches, today
from uth_idl.text import listed_with_counts
from uth_jobs.columns.fates import Fate
from uth_jobs.inputs import Dataset, Input, datasets
from uth_jobs.inputs.folder import InputFolder
from uth_jobs.planning import schedule
from uth_jobs.planning.lacking_labels import LABEL_COUNTS, lacking_labels
from uth_jobs.planning.manifest import Manifest
from uth_jobs.staging.accounting import Accounting
from uth_reporting.catalog import Catalog

log = logging.getLogger(__name__)

_DAY = timedelta(1)
_TELLING_SILENCE = 20
"""So many applies, expected from the days before and all absent, are no chance."""


def warn_of_days(manifest: Manifest, days: Days) -> None:
    if days.last == today():
        log.warning("%s has not ended, yet will count as run; run it again once its input is whole", days.last)
    if schedule.is_far(manifest, days):
        log.warning(
            "%s is far from the days that have run (%s); if that is a slip, `uth forget` undoes it", days, manifest.span
        )
    elif manifest.day_runs and not any(day in Days(days.first - _DAY, days.last + _DAY) for day in manifest.runs()):
        log.warning("%s leaves a gap beside the days that have run (%s)", days, manifest.span)


def warn_of_near_misses(inputs: InputFolder, wanted: Collection[Dataset] = datasets.ALL) -> None:
    for name, dataset in inputs.near_misses(wanted).items():
        log.warning("%s is not read; did you mean to name it %s?", name, dataset)


def warn_of_lost_datasets(manifest: Manifest, days: Days, present: Collection[str]) -> None:
    near = Days(days.first - timedelta(schedule.FAR_DAYS), days.last)
    earlier = {name for day, entry in manifest.runs().items() if day in near for name in entry.datasets}
    for name in sorted(earlier - set(present)):
        log.warning("the input has no data file of %s, and earlier runs had it", name)


def warn_of_absent_partitions(found: Iterable[Input], days: Iterable[date]) -> None:
    for source in found:
        if source.dataset.required and source.partitions and (absent := stretches(set(days) - source.partitions)):
            names = source.dataset.name, listed(absent)
            log.warning("%s has no date= folder for %s; a later catch-up takes in what comes", *names)


def warn_of_lacking_labels(manifest: Manifest, days: Days, catalog: Catalog) -> None:
    for kind, counts in lacking_labels((manifest.day_runs[str(day)] for day in days), catalog).items():
        if counts:
            log.warning(
                "no report shows these %s: %s. Add them to the catalog, or to its list `hidden`",
                LABEL_COUNTS[kind],
                listed_with_counts(counts),
            )


def warn_of_unmatched_events(accounting: Accounting) -> None:
    """Two datasets that write an id in two ways look like posts without labels."""
    fates = {Fate[name.upper()] for name in +accounting.fates(datasets.LABEL_EVENTS.name)}
    if Fate.POST_NOT_ELIGIBLE_OR_NOT_FOUND in fates and not fates & {Fate.COUNTED, Fate.BEFORE_POST, Fate.AFTER_WINDOW}:
        log.warning("not one event of label_events is on an eligible post; do the two datasets write ids alike?")


def warn_of_early_events(accounting: Accounting) -> None:
    fates = accounting.fates(datasets.LABEL_EVENTS.name)
    early, in_time = (fates[fate.name.lower()] for fate in (Fate.BEFORE_POST, Fate.COUNTED))
    if early > 1 and early * 10 > in_time:
        log.warning(
            "%s events of label_events come before their posts, and are not counted; "
            "if by hours, a dataset may be in local time, so set its time_zone",
            f"{early:,}",
        )


def warn_of_silence(manifest: Manifest, days: Days, accounting: Accounting) -> None:
    """A feed that has stalled looks like days on which nobody got a label."""
    for dataset in datasets.REQUIRED:
        if not accounting.fates(dataset.name).total():
            log.warning("%s has no row for %s", dataset.name, days)
    applies = {day: sum(entry.labels.get(POST, {}).values()) for day, entry in manifest.runs().items()}
    for silent in stretches(day for day, count in applies.items() if not count and day <= days.last):
        before = [count for day, count in applies.items() if 0 < (silent.first - day).days <= schedule.FAR_DAYS]
        if silent.last >= days.first and before and mean(before) * len(silent) >= _TELLING_SILENCE:
            log.warning(
                "no post got a label on %s, after %.10g a day before; a later catch-up takes in what comes",
                silent,
                round(mean(before), 1),
            )
