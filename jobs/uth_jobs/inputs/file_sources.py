"""A dataset's files, each through the reader of its format."""

from pyspark.sql import SparkSession

from uth_idl.errors import Objections
from uth_idl.structs import Struct
from uth_jobs.engine import engine_of
from uth_jobs.inputs import delimited, json_lines, parquet, thrift_records
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.listing import Format, Listing
from uth_jobs.inputs.source import Source, Wanted


def delta_source(spark: SparkSession, root: str) -> Source:
    tables = engine_of(spark).tables
    return Source.of_table(tables.read(root), tables.file_of_row(root), root)


def sources_of(
    spark: SparkSession,
    listing: Listing,
    struct: Struct,
    wanted: Wanted,
    quotes: str | None = None,
    *,
    keeps_local: bool = False,
) -> list[Source]:
    """One for each kind of file. `struct` is what Thrift records are decoded as."""
    if listing.is_delta:
        return [delta_source(spark, listing.root.location)]
    found: list[Source] = []
    objections = Objections()
    for kind, paths in listing.files.items():
        with objections.noted():
            match kind:
                case Format.PARQUET:
                    parts = parquet.sources(spark, paths, wanted, keeps_local=keeps_local)
                case Format.JSON_LINES:
                    parts = [json_lines.source(spark, paths, wanted)]
                case Format.DELIMITED:
                    fields = frozenset(key for leaf in leaves(struct) for key in leaf.spellings)
                    parts = delimited.sources(spark, paths, wanted, quotes, fields)
                case Format.THRIFT:
                    parts = [thrift_records.source(spark, paths, struct)]
            found += [part.with_folder_keys(listing.folder_keys(paths)) for part in parts]
    objections.refuse()
    return found
