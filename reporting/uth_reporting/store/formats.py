"""The store's tables, and how those of earlier formats are read and upgraded.

Format 1 lacks `uth_identity`. Formats 1 and 2 lack `uth_changes`.
They have `uth_published` in place of `uth_served`, and no column `kind`:
their `month` is 0 for the users, -2 for the standing, and negative for post states.
"""

from functools import cache

STORE_FORMAT = 3

_SERVED = """CREATE TABLE IF NOT EXISTS uth_served (
    month INTEGER NOT NULL, version BIGINT NOT NULL, previous BIGINT, kind TEXT NOT NULL, PRIMARY KEY (kind, month))"""

TABLES = (
    "CREATE TABLE IF NOT EXISTS uth_format (format INTEGER PRIMARY KEY)",
    # All but a version's number is filled in when it is first served.
    """CREATE TABLE IF NOT EXISTS uth_versions (
        version BIGINT PRIMARY KEY, month INTEGER NOT NULL, coverage {blob}, users BIGINT, published_at_ms BIGINT,
        kind TEXT)""",
    _SERVED,
    """CREATE TABLE IF NOT EXISTS uth_values (
        version BIGINT NOT NULL, user_id BIGINT NOT NULL, value {blob} NOT NULL,
        PRIMARY KEY (version, user_id))""",
    "CREATE TABLE IF NOT EXISTS uth_suspensions (user_id BIGINT PRIMARY KEY)",
    "CREATE TABLE IF NOT EXISTS uth_identity (identity TEXT PRIMARY KEY)",
    """CREATE TABLE IF NOT EXISTS uth_changes (
        place BIGINT PRIMARY KEY, user_id BIGINT NOT NULL, state TEXT NOT NULL, change_keys {blob} NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS uth_changes_by_user ON uth_changes (user_id)",
    "CREATE INDEX IF NOT EXISTS uth_changes_waiting ON uth_changes (place) WHERE state = 'waiting'",
)

_OLD_KIND = """CASE WHEN month > 0 THEN 'reports' WHEN month = 0 THEN 'users' WHEN month = -2 THEN 'standing'
               ELSE 'post_states' END"""
_OLD_MONTH = "CASE WHEN month = -2 THEN 0 ELSE abs(month) END"
_OLD_SERVED = f"SELECT {_OLD_MONTH} AS month, version, previous, {_OLD_KIND} AS kind FROM uth_published"
_OLD_VERSIONS = f"SELECT {_OLD_MONTH} AS month, version, published_at_ms, {_OLD_KIND} AS kind FROM uth_versions"


@cache
def in_format(query: str, store_format: int) -> str:
    """Fills in `{served}` and `{versions}`, so that both have `kind` and `month` whatever the format."""
    if store_format < 3:
        return query.format(served=f"({_OLD_SERVED})", versions=f"({_OLD_VERSIONS})")
    return query.format(served="uth_served", versions="uth_versions")


def may_be_of_another_format(error: Exception) -> bool:
    """A query for the wrong format fails, and names the table that it misses."""
    return "uth_served" in str(error) or "uth_published" in str(error)


_SPLIT_MONTH = f"SET kind = {_OLD_KIND}, month = {_OLD_MONTH}"
_UPGRADE_VERSIONS = ("ALTER TABLE uth_versions ADD COLUMN kind TEXT", f"UPDATE uth_versions {_SPLIT_MONTH}")

SQLITE_UPGRADE = (*_UPGRADE_VERSIONS, _SERVED, f"INSERT INTO uth_served {_OLD_SERVED}", "DROP TABLE uth_published")

POSTGRES_UPGRADE = (
    "SET LOCAL lock_timeout = '2s'",  # readers queue behind a lock that is waited for
    "LOCK TABLE uth_format, uth_published, uth_versions",  # in the order in which readers take them
    *_UPGRADE_VERSIONS,
    # A new table would lack the privileges that were granted on this one.
    "ALTER TABLE uth_published RENAME TO uth_served",
    "ALTER TABLE uth_served DROP CONSTRAINT uth_published_pkey, ADD COLUMN kind TEXT",
    f"UPDATE uth_served {_SPLIT_MONTH}",
    "ALTER TABLE uth_served ADD PRIMARY KEY (kind, month)",
)
