"""The tables of a PostgreSQL database. One is read only once something is asked of its rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from pyspark.sql import SparkSession

from uth_idl.settings.datasets import DatasetSettings
from uth_idl.structs import inputs
from uth_jobs.drafting.platforms import without_password
from uth_jobs.drafting.tables import FoundTable
from uth_jobs.engine.files import Entry
from uth_jobs.engine.scratch import Scratch
from uth_jobs.inputs.database import TIMES, Database, Relation
from uth_jobs.inputs.database_rows import InDatabase
from uth_jobs.inputs.datasets import ALL_DAYS
from uth_jobs.inputs.layout import name_key
from uth_jobs.inputs.source import Source

_TABLES = """SELECT class.oid::regclass::text, relname, ARRAY(
        SELECT attname::text FROM pg_attribute WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped
            AND has_schema_privilege(relnamespace, 'USAGE') AND has_column_privilege(attrelid, attnum, 'SELECT')
        ORDER BY attnum)
    FROM pg_class class JOIN pg_namespace space ON space.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm') AND relispopulated AND NOT relispartition
        AND nspname !~ '^(pg_|information_schema$)'
    ORDER BY NOT pg_table_is_visible(class.oid), 1"""


@dataclass(eq=False)
class _DatabaseTable(FoundTable):
    origin: InDatabase = field(kw_only=True)
    readable: list[str] = field(kw_only=True)
    """The columns that the role has the right to."""

    @property
    def names(self) -> list[str]:
        return self.readable

    @property
    def time_columns(self) -> list[str]:
        return [name for name, kind in self.origin.relation.every_column.items() if kind in TIMES]

    def read(self) -> list[Source]:
        return self.origin.sources(ALL_DAYS)


@contextmanager
def tables_at(spark: SparkSession, url: str, known: frozenset[str]) -> Iterator[list[FoundTable]]:
    """As `tables_in`, in one snapshot."""
    address = without_password(url)
    with closing(Database(url)) as database, closing(Scratch()) as scratch:

        def table(in_sql: str, name: str, readable: list[str]) -> FoundTable:
            given = DatasetSettings(url=address, table=in_sql, time_zone="UTC")  # so a time shows if it has no zone
            wanted = [one for one in readable if name_key(one) in known] or readable[:1]  # to count its rows
            relation = Relation(database, name, given, {}, lambda one: one in wanted)
            root = Entry(f"table:/{name}", is_folder=False)
            origin = InDatabase(spark, name, inputs.Post, given, root, relation, scratch)
            return _DatabaseTable(root, [], set(), given, origin=origin, readable=readable)

        with database.asking("the list of tables") as cursor:
            listed = cursor.execute(_TABLES).fetchall()
        yield [table(*row) for row in listed]
