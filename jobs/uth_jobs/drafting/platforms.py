"""`uth init --platform`: fits a preset to a database. It starts no engine."""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from uth_idl.errors import Refused
from uth_idl.places import is_postgres
from uth_jobs.drafting.preset import DRAFTS, Preset, presets_named
from uth_jobs.inputs.database import Database, with_variables

ROLE = "uth"

_COLUMNS = """SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE pg_table_is_visible(attrelid) AND attnum > 0 AND NOT attisdropped"""


@dataclass(frozen=True)
class PlatformDraft:
    title: str
    files: dict[str, str]
    grants: list[str]
    indexes: tuple[str, ...]
    bots: list[tuple[str, ...]] | None
    """The id, name and present source of each. None if this role may not read them yet."""
    had_password: bool


def without_password(url: str) -> str:
    """As libpq reads it, for which a password may have a `#` or a `?`."""
    address, _, query = re.sub(r"(?<=://)([^:/@]*):[^/@]*@", r"\1@", url, count=1).partition("?")
    kept = "&".join(pair for pair in query.split("&") if "password" not in unquote(pair.partition("=")[0]))
    return f"{address}?{kept}" if kept else address


def _fitting(presets: Sequence[Preset], database: Database) -> Preset:
    with database.asking("the list of columns") as cursor:
        present = set(cursor.execute(_COLUMNS).fetchall())
    closest = min(presets, key=lambda preset: len(preset.lacking(present)))
    if lacking := closest.lacking(present):
        raise Refused(f"{database.name} is not a database of {closest.facts.title}: it lacks {', '.join(lacking)}")
    return closest


def _bots(preset: Preset, settings: str, database: Database) -> list[tuple[str, ...]] | None:
    query = with_variables(preset.facts.moderators, tomllib.loads(settings)["inputs"].get("variables", {}))
    with database.asking("the preset's query for moderators") as cursor:
        try:
            with database.connection.transaction():
                return [tuple(map(str, row)) for row in cursor.execute(query.encode())]
        except psycopg.errors.InsufficientPrivilege:
            return None


def draft_for(platform: str, url: str, site: str, automated: Sequence[int], llm: Sequence[int]) -> PlatformDraft:
    presets = presets_named(platform)
    if not is_postgres(url):
        raise Refused("with --platform, give the database's address, like postgresql://uth@localhost/mastodon")
    if both := set(automated) & set(llm):
        raise Refused(f"{min(both)} cannot be both --automated and --llm")
    ids = {name: f"ARRAY{list(given)}::bigint[]" for name, given in (("automated", automated), ("llm", llm))}
    site = site.rstrip("/")
    given = ids | {"url": without_password(url), "site": site, "site_in_sql": "'" + site.replace("'", "''") + "'"}
    values = {name: json.dumps(value, ensure_ascii=False) for name, value in given.items()}
    with closing(Database(url)) as database:
        preset = _fitting(presets, database)
        files = {name: preset.draft(name, values) for name in DRAFTS}
        bots = _bots(preset, files[DRAFTS[0]], database)
    return PlatformDraft(
        preset.facts.title, files, preset.grants(ROLE), preset.facts.indexes, bots, "password" in conninfo_to_dict(url)
    )
