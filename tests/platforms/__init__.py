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


def set_up(name, url, folder, *words):
    """As its operator would, with a role that has only the rights which `init` prints. Gives the options and those."""
    sql(url, (Path(__file__).parent / f"{name}.sql").read_text())
    role = f"reader_{uuid.uuid4().hex}"
    sql(url, f"CREATE ROLE {role} LOGIN; ALTER ROLE {role} SET timezone = 'Asia/Tokyo'")
    printed = uth("init", url.replace("//uth:", f"//{role}:"), *words, platform=name.partition("-")[0], out=folder).out
    grants = re.findall(r"GRANT SELECT \((.*)\) ON (\w+) TO uth;", printed)
    sql(url, "; ".join(f"GRANT SELECT ({columns}) ON {table} TO {role}" for columns, table in grants))
    return {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}, role
