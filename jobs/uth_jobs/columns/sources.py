"""The source rules of uth_idl.sources, as column expressions."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_idl.sources import MEMBER_PREFIXES, MEMBERS, PADDING, STORED
from uth_idl.structs import fields, inputs
from uth_jobs.columns.choices import first_that_holds


def stripped(text: Column) -> Column:
    """Spark's plain `trim` strips spaces only, and `btrim` is slow, so it is left to the texts that need it."""
    is_bare = (text >= "!") & (F.substring(text, -1, 1) >= "!")
    return F.when(is_bare, text).otherwise(F.btrim(text, F.lit(PADDING)))


def cleaned(token: Column) -> Column:
    """A token as it is stored: one of the three, or null."""
    lowered = F.lower(F.btrim(token, F.lit(PADDING)))
    return F.when(token.isNull() | token.isin(*STORED), token).when(lowered.isin(*STORED), lowered)


def _of_any_spelling(name: Column) -> Column:
    last_piece = F.substring_index(F.rtrim(F.translate(F.btrim(name, F.lit(PADDING)), ".$", "  ")), " ", -1)
    key = F.lower(F.translate(last_piece, "_", ""))
    whole = ((key == member, token) for member, token in MEMBERS.items())
    return first_that_holds([*whole, *((key.startswith(prefix), token) for prefix, token in MEMBER_PREFIXES.items())])


def of_member(name: Column) -> Column:
    """The source for a union member's name, which may be a qualified class name. Null if it is unmapped."""
    # The optimiser works these out once, and not for each row.
    usual = ((name == member.name, _of_any_spelling(F.lit(member.name))) for member in fields(inputs.SafetyLabelSource))
    return first_that_holds([(name.isNull() | (name == ""), None), *usual]).otherwise(_of_any_spelling(name))


def rank(source: Column) -> Column:
    """0 for unset, then 1 to 3 in the order of who wins at one millisecond."""
    return first_that_holds((source == token, place) for place, token in enumerate(STORED, 1)).otherwise(0)


def of_rank(place: Column) -> Column:
    return first_that_holds((place == number, token) for number, token in enumerate(STORED, 1))
