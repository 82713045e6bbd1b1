"""The rules of uth_idl.ids, as column expressions. A test holds the two together."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_jobs.columns.hashes import hash_of


def text_of(id_column: str) -> str:
    """The name of the column that holds an id's text."""
    return f"{id_column}Text"


def canonical(name: Column) -> Column:
    return F.when(name.startswith("@"), F.lower(name)).otherwise(name)


def stable_id(name: Column) -> Column:
    digest = F.sha2(canonical(name), 256)
    # In two pieces, since Sail's `conv` stops short of 64 bits.
    first_60, next_4 = (F.conv(F.substring(digest, *digits), 16, 10).cast("long") for digits in ((1, 15), (16, 1)))
    return F.shiftleft(first_60, 3) + F.shiftright(next_4, 1)


def version_key(post_id: Column) -> Column:
    """Stands for the id of a post whose author may not be known, and whose rows an erasure could then not find."""
    return F.when(post_id.isNotNull(), hash_of(post_id.cast("string")))
