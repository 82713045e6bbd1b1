"""Bad rows: where they are, and whether a run may go on despite them."""

import logging
import re
from collections import Counter
from dataclasses import astuple, dataclass
from urllib.parse import unquote

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.errors import Refusals, Refused
from uth_idl.text import counted, listed_with_counts
from uth_jobs.columns.faults import FAULT, FILE, FOUND, PARTITION
from uth_jobs.inputs.events import OTHER_ACTION
from uth_jobs.inputs.layout import HIDING_ROWS, list_names
from uth_jobs.inputs.typed_rows import Input
from uth_jobs.inputs.values import MISSING

log = logging.getLogger(__name__)

_NO_SHARE = "No share of rejects allows for that"


@dataclass(frozen=True)
class Reject:
    dataset: str
    file: str
    field: str
    reason: str
    rows: int


def _short_name(source: Input, file: str) -> str:
    """The file's path from the dataset's own name on."""
    path = re.sub(f"/{PARTITION}=[0-9-]+/$", "", unquote(file)).partition(":")[2].lstrip("/")
    for root in filter(None, (part.root for part in source.parts or [source])):
        if path.startswith(own := root.location.partition(":")[2].lstrip("/")):
            return path.removeprefix(own.removesuffix(root.name))
    return path


def _described(reject: Reject, names: list[str] | None) -> str:
    columns = f" (found: {list_names(names)})" if reject.reason == MISSING and names else ""
    return f"{reject.file}: in {counted(reject.rows, 'row')}, {reject.field} {reject.reason}{columns}"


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
    is_allowed = rejected / total <= max_share
    share = f"{rejected:,} of {total:,} rows of {source.dataset.name} are bad"
    share += f", and [inputs] max_reject_share is {max_share:g}"
    messages = [
        f"{_described(reject, names)}. {_NO_SHARE if is_fatal else share}; nothing was written"
        for is_fatal, reject, names in found
        if is_fatal or not is_allowed
    ]
    if messages:
        raise Refusals(messages)
    return [reject for _, reject, _ in found]


def words_in(rows: DataFrame, column: str) -> Counter[str]:
    return Counter(dict(map(tuple, rows.where(F.isnotnull(column)).groupBy(column).count().collect())))


def check_actions(events: Input, others: int, good: int, *, allow_empty: bool) -> None:
    """Warns of events whose action is not understood, and refuses a dataset that has no other."""
    if not others:
        return
    name, words = events.dataset.name, listed_with_counts(words_in(events.valid, OTHER_ACTION))
    known = events.dataset.actions
    if others == good and not allow_empty:
        raise Refused(
            f"not one event of {name} has the actionType {' or '.join(known)} (found: {words}); "
            f"map them under [inputs.{name}.values], or if there was none, add --allow-empty. Nothing was written"
        )
    log.warning("%s has actions that are neither %s, and are ignored: %s", name, " nor ".join(known), words)
