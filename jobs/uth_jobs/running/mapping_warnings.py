"""Signs that a mapping misreads a platform's tables. Each costs a scan, so only `uth check` looks for them."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from uth_idl.days import Days
from uth_idl.decisions import CLOSINGS, Action
from uth_idl.settings.datasets import DatasetSettings
from uth_idl.text import counted, printable
from uth_jobs.inputs import Dataset, Input, Inputs, datasets, replication
from uth_jobs.inputs.folder import DatasetPart
from uth_jobs.inputs.mapping import admitted, none_of
from uth_jobs.inputs.rejects import words_in

log = logging.getLogger(__name__)


def warn_of_untaken_rows(inputs: Inputs, read: Mapping[Dataset, Input], days: Days) -> None:
    """Those that a replication tool has marked as old or deleted need no warning."""
    sharing: dict[tuple[str | None, str], list[DatasetPart]] = defaultdict(list)
    for part in (part for dataset in read for part in inputs.parts(dataset)):
        given = part.settings
        sharing[given.url, given.table or given.query or part.root.location.removeprefix("file:")].append(part)
    for (_, place), parts in sharing.items():
        if all(part.settings.where for part in parts):
            first, found = parts[0], read[parts[0].dataset]
            are_present = replication.marks_among((found.parts or [found])[first.number].columns).values()
            untaken = " AND ".join([none_of(str(part.settings.where) for part in parts), *are_present])
            sources = inputs.sources(first._replace(settings=replace(first.settings, where=untaken)), days)
            if rows := sum(source.rows.count() for source in admitted(sources, untaken)):
                name = f"the query of {first.dataset.name}" if first.settings.query else printable(place)
                log.warning("no dataset's `where` takes %s of %s", counted(rows, "row"), name)


def _warn_of_marks(found: Input, given: list[DatasetSettings]) -> None:
    marks = replication.marks_among(name for part in found.parts or [found] for name in part.columns)
    for name, condition in marks.items():
        if not any(part.mentions(name) for part in given):
            log.warning(
                '%s also reads the rows that %s marks as old or deleted; where = "%s" leaves them out',
                *(found.dataset.name, name, condition),
            )


def _warn_of_unopened_appeals(appeals: Input) -> None:
    actions = words_in(appeals.valid, "action")
    if sum(actions[closing.value] for closing in CLOSINGS) > actions[Action.OPENED.value]:
        log.warning(
            "appeal_events closes more appeals than it opens, and one that was never opened is not shown; "
            "if a row holds both times, give each its own [[inputs.appeal_events]]"
        )


def warn_of_state(found: Input, given: list[DatasetSettings]) -> None:
    """For a table that holds the state of things, and is read as if each row were one fact."""
    if found.dataset is not datasets.POSTS:  # a deleted post still counts, and its versions count once
        _warn_of_marks(found, given)
    if found.dataset is datasets.APPEAL_EVENTS:
        _warn_of_unopened_appeals(found)
