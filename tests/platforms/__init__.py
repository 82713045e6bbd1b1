"""Small databases of the known platforms, with the cases that their logs do not tell plainly."""

import re
import uuid
from pathlib import Path

import psycopg

from tests.command import uth


def sql(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements)
        return cursor.fetchall() if cursor.description else None


def make_database(name, url):
    """Gives its URL for a new role that has no rights yet, and that role."""
    sql(url, (Path(__file__).parent / f"{name}.sql").read_text())
    role = f"reader_{uuid.uuid4().hex}"
    sql(url, f"CREATE ROLE {role} LOGIN; ALTER ROLE {role} SET timezone = 'Asia/Tokyo'")
    return url.replace("//uth:", f"//{role}:"), role


def grant(url, role, printed):
    """Only the rights that `init` has printed."""
    grants = re.findall(r"GRANT SELECT \((.*?)\) ON (\w+) TO uth;", printed)
    sql(url, "; ".join(f"GRANT SELECT ({columns}) ON {table} TO {role}" for columns, table in grants))
    for index in re.findall("CREATE INDEX .*", printed):
        sql(url, index)


def set_up(name, url, folder, *words):
    """As its operator would. Gives the options for a command."""
    readers_url, role = make_database(name, url)
    grant(url, role, uth("init", readers_url, *words, platform=name.partition("-")[0], out=folder).out)
    return {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}
