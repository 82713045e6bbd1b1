"""Picks the IDL's fields out of rows of names and texts, as JSON and CSV give them.

Every value stays text until it is checked, so an id never passes through a float and nothing turns null unseen.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uth_idl.structs import Struct
from uth_jobs.columns.faults import FAULT, FILE, FOUND, fault
from uth_jobs.columns.lists import field_of_each
from uth_jobs.columns.sources import stripped
from uth_jobs.inputs.layout import MANY_MEMBERS, NO_MEMBER, UNION_NAME, Leaf, leaves, name_key, name_key_column

ENTRIES = "_entries"
"""An array of (key, value) texts."""

_MEMBER_COLUMN = rf"(?i){UNION_NAME}\.([^.]+)"
_RUN_ON_COLUMN = rf"(?i){UNION_NAME}[_ -]+[a-z]"


def of_json(text: Column) -> Column:
    """The entries of a JSON object, nested values as JSON text. Null unless the text is exactly one object."""
    # Without the brackets, Spark would parse the first of two objects on a line and drop the second.
    objects = F.from_json(F.concat(F.lit("["), text, F.lit("]")), "array<map<string,string>>")
    return F.get(F.transform(objects, F.map_entries), F.when(F.size(objects) == 1, 0))


def _keyed(entries: Column, prefix: str = "") -> Column:
    def keyed(entry: Column) -> Column:
        name = F.concat(F.lit(prefix), entry["key"])
        return F.struct(name_key_column(name).alias("key"), stripped(entry["value"]).alias("value"), name.alias("name"))

    return F.filter(F.transform(entries, keyed), lambda entry: entry["value"] != "")


def _values(key: str, *otherwise: str) -> Column:
    found = F.array_distinct(field_of_each(F.filter("_keyed", lambda entry: entry["key"] == key), "value"))
    return F.when(F.size(found) > 0, found).otherwise(_values(*otherwise)) if otherwise else found


def _members(text: Column) -> Column:
    """The union is an object, or a member's bare name, or spread over columns like `….toolAction.agentTool`."""
    spread = F.transform("_keyed", lambda entry: F.regexp_extract(entry["name"], _MEMBER_COLUMN, 1))
    named = F.array_distinct(F.array_remove(spread, ""))
    set_members = field_of_each(F.filter(of_json(text), lambda entry: entry["value"].isNotNull()), "key")
    return (
        F.when(text.startswith("{"), set_members).when(text.isNotNull(), F.array(text)).when(F.size(named) > 0, named)
    )


def _unnest(frame: DataFrame, parent: str) -> DataFrame:
    text = F.get(_values(name_key(parent)), 0)
    frame = frame.withColumn("_nested", _keyed(of_json(text), f"{parent}."))
    return frame.withColumns(
        {
            FAULT: F.coalesce(FAULT, fault(text.isNotNull() & F.isnull("_nested"), parent, "is not an object")),
            "_keyed": F.concat("_keyed", F.coalesce("_nested", F.array())),
        }
    )


def _value(leaf: Leaf) -> Column:
    text = F.get(leaf.name, 0)
    if not leaf.is_union:
        return text
    return F.aggregate(
        _members(text), F.lit(NO_MEMBER), lambda found, name: F.when(found == NO_MEMBER, name).otherwise(MANY_MEMBERS)
    )


def pick_fields(frame: DataFrame, struct: Struct) -> DataFrame:
    """From ENTRIES, FILE and FAULT to the layout that all readers share."""
    wanted = leaves(struct)
    frame = frame.withColumn("_keyed", _keyed(F.col(ENTRIES)))
    for parent in {leaf.parent for leaf in wanted if leaf.parent}:
        frame = _unnest(frame, parent)
    frame = frame.withColumns({leaf.name: _values(*leaf.spellings) for leaf in wanted})
    faults = [fault(F.size(leaf.name) > 1, leaf.path, "is given twice, with different values") for leaf in wanted]
    for union in (leaf for leaf in wanted if leaf.is_union):
        broken = F.get(union.name, 0).isNotNull() & _value(union).isNull()
        run_on = F.exists("_keyed", lambda entry: entry["name"].rlike(_RUN_ON_COLUMN)) & F.get(union.name, 0).isNull()
        faults.append(fault(broken, union.path, "is not valid JSON"))
        faults.append(fault(run_on, union.path, "is spread over columns; join the parts of their names with dots"))
    return frame.select(
        *(_value(leaf).alias(leaf.name) for leaf in wanted),
        FILE,
        F.coalesce(FAULT, *faults).alias(FAULT),
        field_of_each(ENTRIES, "key").alias(FOUND),
    )
