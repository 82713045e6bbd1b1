"""Bad rows: where they are, and whether a run may go on despite them."""

from dataclasses import dataclass
from urllib.parse import unquote

from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.text import counted
from uth_jobs.inputs.datasets import Input
from uth_jobs.inputs.layout import FAULT, FILE, FOUND, list_names
from uth_jobs.inputs.thrift_records import BROKEN_FRAMING
from uth_jobs.inputs.values import MISSING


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
    # After broken framing nobody knows how many records are lost, so no share can allow for it.
    groups.sort(key=lambda group: (group[FAULT] != BROKEN_FRAMING, -group.rows, group[FILE], group[FAULT]))
    rejects = []
    for group in groups:
        field, _, reason = group[FAULT].partition(": ")
        rejects.append(Reject(source.dataset.name, _short_name(source, group[FILE]), field, reason, group.rows))
    if rejected / total <= max_share and groups[0][FAULT] != BROKEN_FRAMING:
        return rejects
    worst, names = rejects[0], groups[0][FOUND]
    found = f" (found: {list_names(names)})" if worst.reason == MISSING and names else ""
    raise Refused(
        f"{worst.file}: in {counted(worst.rows, 'row')}, {worst.field} {worst.reason}{found}. "
        f"{rejected:,} of {total:,} rows of {worst.dataset} are bad, and [inputs] max_reject_share is {max_share:g}; "
        "nothing was written"
    )
