"""Bad rows: where they are, and whether a run may go on despite them."""

import logging
from collections import Counter
from dataclasses import astuple, dataclass
from urllib.parse import unquote

from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.text import counted, listed_with_counts
from uth_jobs.columns.faults import FAULT, FILE, FOUND
from uth_jobs.inputs.datasets import Input
from uth_jobs.inputs.events import OTHER_ACTION
from uth_jobs.inputs.layout import HIDING_ROWS, list_names
from uth_jobs.inputs.values import MISSING

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reject:
    dataset: str
    file: str
    field: str
    reason: str
    rows: int


def _short_name(source: Input, file: str) -> str:
    """The file's path from the dataset's own name on."""
    assert source.root
    parent = source.root.location.partition(":")[2].lstrip("/").removesuffix(source.root.name)
    return unquote(file).partition(":")[2].lstrip("/").removeprefix(parent)


def admit(source: Input, rejected: int, total: int, max_share: float) -> list[Reject]:
    """The input's rejects, by file and fault. Refuses the input if they are more than the allowed share."""
    if not rejected:
        return []
    groups = source.bad.groupBy(FILE, FAULT).agg(F.count("*").alias("rows"), F.min(FOUND).alias(FOUND)).collect()
    sizes = dict(map(tuple, source.rows.groupBy(FILE).count().collect())) if max_share else {}
    found = []
    for group in groups:
        field, _, reason = group[FAULT].partition(": ")
        lacks_column = reason.startswith(MISSING) and group.rows == sizes.get(group[FILE]) and group.rows > 1
        reject = Reject(source.dataset.name, _short_name(source, group[FILE]), field, reason, group.rows)
        found.append((reason in HIDING_ROWS or lacks_column, reject, group[FOUND]))
    found.sort(key=lambda one: (not one[0], -one[1].rows, astuple(one[1])))
    is_fatal, worst, names = found[0]
    if rejected / total <= max_share and not is_fatal:
        return [reject for _, reject, _ in found]
    columns = f" (found: {list_names(names)})" if worst.reason == MISSING and names else ""
    share = f"{rejected:,} of {total:,} rows of {worst.dataset} are bad, and [inputs] max_reject_share is {max_share:g}"
    raise Refused(
        f"{worst.file}: in {counted(worst.rows, 'row')}, {worst.field} {worst.reason}{columns}. "
        f"{'No share of rejects allows for that' if is_fatal else share}; nothing was written"
    )


def check_actions(events: Input, others: int, good: int, *, allow_empty: bool) -> None:
    """Warns of events that are neither an apply nor a remove, and refuses a dataset that has no other."""
    if not others:
        return
    found = events.valid.where(F.isnotnull(OTHER_ACTION)).groupBy(OTHER_ACTION).count().collect()
    name, words = events.dataset.name, listed_with_counts(Counter(dict(map(tuple, found))))
    if others == good and not allow_empty:
        raise Refused(
            f"not one event of {name} has the actionType Applied or Removed (found: {words}); "
            "rename the actions, or if no label was applied, add --allow-empty. Nothing was written"
        )
    log.warning("%s has actions that are neither Applied nor Removed, and are ignored: %s", name, words)
