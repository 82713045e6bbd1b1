"""The datasets that a publish looks things up in: `users`, `post_links` and `completeness`."""

import logging
from collections.abc import Collection
from typing import NamedTuple

from pyspark.sql import DataFrame

from uth_idl.text import counted
from uth_jobs.columns.fates import Fate, fate
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.staging.accounting import Accounting, tally
from uth_jobs.staging.text_ids import require_distinct_users
from uth_jobs.transforms import id_texts
from uth_jobs.transforms.user_datasets import current_completeness, current_links, current_users, disagreeing_users
from uth_jobs.warehouse import tables
from uth_jobs.warehouse.tables import Table

log = logging.getLogger(__name__)


_DATASETS = {
    tables.USERS: (datasets.USERS, current_users),
    tables.POST_LINKS: (datasets.POST_LINKS, current_links),
    tables.COMPLETENESS: (datasets.COMPLETENESS, current_completeness),
}


class UserDatasets(NamedTuple):
    tables: dict[Table, DataFrame]
    accounting: Accounting


def read_checked(folder: Inputs, names: Collection[str] | None = None) -> UserDatasets | None:
    """Those of `names`, or of all three, that the input has. None if it has none."""
    wanted = {table: dataset for table, (dataset, _) in _DATASETS.items() if names is None or dataset.name in names}
    found = {table: folder.read(dataset) for table, dataset in wanted.items() if folder.has(dataset)}
    if not found:
        return None
    accounting = Accounting("publish")
    tallies = [tally(source.rows.withColumn("fate", fate({})), source) for source in found.values()]
    accounting.settle(tallies, found.values(), folder.settings.max_reject_share)
    if folder.settings.text_ids:
        require_distinct_users(id_texts.of_users(source.valid for source in found.values()))
    if tables.USERS in found and (count := disagreeing_users(found[tables.USERS].valid).count()):
        log.warning(
            "users has rows that disagree for %s, so the greatest of each field holds, and one who was ever suspended "
            "counts as suspended; if they are versions, keep the present one with `where`",
            counted(count, "user"),
        )
    current = {table: _DATASETS[table][1](source.valid) for table, source in found.items()}
    if tables.USERS in current and not accounting.fates(datasets.USERS.name)[Fate.COUNTED.name.lower()]:
        log.warning("users has no row, so the users that were loaded before stay")
        del current[tables.USERS]
    return UserDatasets(current, accounting)
