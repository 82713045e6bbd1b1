"""The columns by which replication tools mark a row as an old version, or as deleted at its source."""

from collections.abc import Iterable

_IS_TRUE, _IS_NULL = "try_cast({} AS BOOLEAN)", "{} IS NULL"
_IS_NOT_TRUE = f"NOT coalesce({_IS_TRUE}, false)"
_HAS_NO_END = "coalesce(CAST({} AS STRING) LIKE '9999-%', true)"

HISTORY = {
    **dict.fromkeys(("_fivetran_active", "_airbyte_active_row"), _IS_TRUE),
    **dict.fromkeys(("dbt_valid_to", "_dlt_valid_to", "__end_at"), _HAS_NO_END),
}
DELETION_FLAGS = dict.fromkeys(
    ("_fivetran_deleted", "__deleted", "_peerdb_is_deleted", "__hevo__marked_deleted", "dbt_is_deleted"), _IS_NOT_TRUE
)
DELETION_TIMES = dict.fromkeys(("_ab_cdc_deleted_at", "_sdc_deleted_at"), _IS_NULL)
MARKS = HISTORY | DELETION_FLAGS | DELETION_TIMES
"""Each with the condition that a present row meets."""


def marks_among(names: Iterable[str]) -> dict[str, str]:
    """The columns that are such marks, each with its condition in Spark SQL."""
    return {name: MARKS[name.lower()].format(name) for name in names if name.lower() in MARKS}
