"""The columns by which replication tools mark a row as an old version, or as deleted at its source."""

import re
from collections.abc import Iterable

from uth_jobs.inputs.mapping import none_of

_IS_NOT_FALSE = "coalesce(try_cast({} AS BOOLEAN), true)"
_IS_NOT_TRUE = "NOT coalesce(try_cast({} AS BOOLEAN), false)"
_IS_EMPTY = "nullif(CAST({} AS STRING), '') IS NULL"
_HAS_NO_END = "coalesce(nullif(CAST({} AS STRING), '') LIKE '9999-%', true)"

HISTORY = {
    **dict.fromkeys(("_fivetran_active", "_airbyte_active_row"), _IS_NOT_FALSE),
    **dict.fromkeys(("dbt_valid_to", "_dlt_valid_to", "__end_at"), _HAS_NO_END),
}
DELETION_FLAGS = dict.fromkeys(
    ("_fivetran_deleted", "__deleted", "_peerdb_is_deleted", "__hevo__marked_deleted", "dbt_is_deleted"), _IS_NOT_TRUE
)
DELETION_TIMES = dict.fromkeys(("_ab_cdc_deleted_at", "_sdc_deleted_at"), _IS_EMPTY)
MARKS = HISTORY | DELETION_FLAGS | DELETION_TIMES
"""Each with the condition that a present row meets."""


def marks_among(names: Iterable[str]) -> dict[str, str]:
    """The columns that are such marks, each with its condition in Spark SQL."""
    return {name: MARKS[name.lower()].format(name) for name in names if name.lower() in MARKS}


def marked_rows_outside(where: str) -> str | None:
    """The condition for the old and deleted rows that a dataset's `where` leaves out. None if it names no mark."""
    marks = marks_among(re.findall(r"\w+", where))
    return none_of([where, " AND ".join(marks.values())]) if marks else None
