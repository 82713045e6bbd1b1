"""`where`, `columns` and `values`: from a platform's own columns and words to ours."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from pyspark.errors import ParseException, PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.errors import Objections, Refused
from uth_idl.settings.datasets import DatasetSettings
from uth_idl.structs import Struct, inputs
from uth_jobs.columns.choices import first_that_holds
from uth_jobs.columns.faults import FAULT
from uth_jobs.inputs import json_objects
from uth_jobs.inputs.layout import Leaf, leaves, list_names, name_key
from uth_jobs.inputs.source import Named, Source
from uth_jobs.inputs.values import as_text

Value = TypeVar("Value")


def _why(error: PySparkException) -> str:
    """Spark's own words may name what a column holds."""
    text = str(error)
    if re.search("UNRESOLVED_COLUMN|FIELD_NOT_FOUND|missing from the schema|not found in struct", text):
        return "names a column that does not exist"
    if re.search("UNRESOLVED_ROUTINE|unknown function", text):
        return "names a function that does not exist"
    if isinstance(error, ParseException) or re.search("found .* expected", text):
        return "is not an expression of Spark SQL"
    return "does not fit the types of its columns; those of CSV and JSON are text"


class DatasetMapping:
    def __init__(self, dataset: str, struct: Struct, settings: DatasetSettings) -> None:
        self.dataset, self.struct, self.settings = dataset, struct, settings
        objections = Objections()
        self.columns = self._by_leaf("columns", settings.columns, objections)
        self.values = self._by_leaf("values", settings.values, objections)
        objections.refuse()

    def _by_leaf(self, table: str, given: Mapping[str, Value], objections: Objections) -> dict[Leaf, Value]:
        known, found = {leaf.name: leaf for leaf in leaves(self.struct)}, {}
        for name, value in given.items():
            with objections.noted():
                leaf = next((leaf for leaf in known.values() if name_key(name) in leaf.spellings), None)
                if leaf is None:
                    close = difflib.get_close_matches(name, known, n=1)
                    hint = f"did you mean {close[0]}?" if close else f"known: {', '.join(known)}"
                    raise Refused(f"[inputs.{self.dataset}.{table}] {self.dataset} has no field {name} ({hint})")
                if leaf in found:
                    raise Refused(f"[inputs.{self.dataset}.{table}] names {leaf.name} twice")
                found[leaf] = value
        return found

    def _members_named(self, path: str) -> set[str]:
        pattern = rf"(?i)(?<![\w.`]){re.escape(path)}\.(\w+)"
        return {member for expression in self.settings.expressions for member in re.findall(pattern, expression)}

    def _as_struct(self, text: Column, path: str) -> Column:
        """Lets an expression say `account.id` of a column that holds JSON."""
        members = self._members_named(path)
        if not members:
            return text
        whole = json_objects.only_object(json_objects.parse_list(text))
        values = {member: F.try_element_at(whole, F.lit(member)) for member in sorted(members)}
        fields = (self._as_struct(value, f"{path}.{member}").alias(member) for member, value in values.items())
        return F.when(whole.isNotNull(), F.struct(*fields))

    def _under_their_names(self, source: Source, elsewhere: Collection[str]) -> DataFrame:
        """A column that only other files of the dataset have is null."""
        named = {name.lower(): Named(name, F.lit(None), T.NullType()) for name in elsewhere}
        named |= {column.name.lower(): column for column in source.columns}
        values = {}
        for name, column, kind in named.values():
            if self.settings.mentions(name):
                value = column.cast("string") if isinstance(kind, T.NullType) else column
                values[name] = self._as_struct(value, name) if isinstance(kind, T.StringType | T.NullType) else value
        return source.rows.withColumns(values) if values else source.rows

    def _require_usable(self, rows: DataFrame, names: Collection[str]) -> None:
        table, objections = f"inputs.{self.dataset}", Objections()
        settings = {f"[{table}.columns] {leaf.name}": expression for leaf, expression in self.columns.items()}
        where = f"[{table}] where"
        for key, expression in (settings | {where: self.settings.where or "true"}).items():
            with objections.noted():
                try:
                    kind = rows.select("*", F.expr(expression).alias("_tried")).schema[-1].dataType
                    why = "is not true or false" if key == where and kind != T.BooleanType() else None
                except PySparkException as error:
                    why = _why(error)
                if why:
                    raise Refused(f"{key} = {expression!r} {why} (the columns are: {list_names(names)})")
        objections.refuse()

    def _is_replaced(self, column: Named) -> bool:
        """A platform's column `label` that gives `labelType` is not X's object of that name."""
        key, parents = name_key(column.name), {leaf.parent for leaf in leaves(self.struct)}
        if key in parents and isinstance(column.kind, T.StringType):
            return self.settings.mentions(column.name)
        return any(key in leaf.spellings for leaf in self.columns)

    def with_columns(self, sources: list[Source], of_all_days: Callable[[], list[Source]]) -> list[Source]:
        """The rows that `where` admits, with a column for each mapped field.

        A column may be in some files only, or with JSON in some rows only, and those may be of other days.
        """

        def mapped(known: list[Source]) -> list[Source]:
            names = [name for source in known for name in source.names]
            return [self._with_columns(source, names) if source.names else source for source in sources]

        if not self.settings.expressions:
            return sources
        try:
            return mapped(sources)
        except Refused:
            return mapped(of_all_days())

    def _with_columns(self, source: Source, elsewhere: Collection[str]) -> Source:
        rows = self._under_their_names(source, elsewhere)
        self._require_usable(rows, [*source.names, *elsewhere])
        if self.settings.where:  # a row that could not be parsed must still be accounted for
            admits = F.expr(self.settings.where)
            source = replace(source, rows=rows).where(F.isnotnull(FAULT) | admits if source.is_costly else admits)
            rows = source.rows
        for leaf, expression in self.columns.items():
            rows = rows.select("*", F.expr(expression).alias(f"_mapped_{leaf.name}"))
        kinds = {field.name: field.dataType for field in rows.schema}
        mapped = [Named(leaf.path, F.col(name := f"_mapped_{leaf.name}"), kinds[name]) for leaf in self.columns]
        return replace(
            source,
            rows=rows,
            columns=[*mapped, *(column for column in source.columns if not self._is_replaced(column))],
            found_by={leaf.name: expression for leaf, expression in self.columns.items()},
        )

    def with_our_words(self, picked: DataFrame) -> DataFrame:
        """For rows that have a column for each field."""
        if not self.values:
            return picked
        kinds = {field.name: field.dataType for field in picked.schema}
        texts = picked.withColumns({leaf.name: as_text(F.col(leaf.name), kinds[leaf.name]) for leaf in self.values})

        def translated(name: str, words: Mapping[str, object]) -> Column:
            lowered = F.regexp_replace(F.lower(name), r"^(-?[0-9]+)\.0$", "$1")  # pandas writes a code as a float
            ours = [(lowered == theirs.strip().lower(), str(word)) for theirs, word in words.items()]
            return first_that_holds([*ours, (F.lit(True), F.col(name))])

        return texts.withColumns({leaf.name: translated(leaf.name, words) for leaf, words in self.values.items()})


def admitted(sources: list[Source], where: str) -> list[Source]:
    """The rows that can be parsed and that meet a condition on the platform's own columns."""
    found = DatasetMapping("", inputs.Post, DatasetSettings(where=where)).with_columns(sources, lambda: sources)
    return [source.where(F.isnull(FAULT)) for source in found]


def none_of(conditions: Iterable[str]) -> str:
    return " AND ".join(f"NOT coalesce(({condition}\n), false)" for condition in conditions)
