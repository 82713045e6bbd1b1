"""The tables in a folder, and what can be asked of one."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl.errors import Refused
from uth_idl.places import for_spark
from uth_idl.settings.datasets import DatasetSettings
from uth_idl.structs import inputs
from uth_idl.text import printable
from uth_jobs.columns.faults import FAULT
from uth_jobs.engine import engine_of
from uth_jobs.engine.failures import explained
from uth_jobs.engine.files import Entry
from uth_jobs.inputs.datasets import ALL_DAYS
from uth_jobs.inputs.file_sources import sources_of
from uth_jobs.inputs.layout import name_key
from uth_jobs.inputs.listing import Format, Listing, is_beside_the_data, list_files
from uth_jobs.inputs.mapping import admitted
from uth_jobs.inputs.source import Source
from uth_jobs.inputs.values import as_text

log = logging.getLogger(__name__)

MOST_VALUES = 500
_SAMPLE_ROWS = 2_000


@dataclass(eq=False)
class FoundTable:
    root: Entry
    sources: list[Source]
    folder_keys: set[str]
    in_database: DatasetSettings | None = None
    """Its `url` and its `table`, if it is in one."""
    _samples: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return printable(str(self.in_database.table) if self.in_database else self.root.name)

    @property
    def stem(self) -> str:
        return self.root.name.partition(".")[0].lower()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for source in self.sources for name in source.names))

    @property
    def time_columns(self) -> list[str]:
        """Those by which a database can give some days without the others."""
        return []

    def read(self) -> list[Source]:
        return self.sources

    def only(self, where: str | None) -> "FoundTable":
        """Its rows that meet a condition, and can be parsed."""
        return FoundTable(self.root, admitted(self.read(), where), self.folder_keys) if where else self

    def size(self) -> int:
        return sum(source.rows.count() if source.size is None else source.size for source in self.read())

    def column(self, keys: Iterable[str]) -> str | None:
        """The first that the table has."""
        by_key = {name_key(name): name for name in self.names}
        return next((by_key[key] for key in keys if key in by_key), None)

    def _texts(self, *names: str) -> DataFrame:
        def texts(source: Source) -> DataFrame:
            held = {column.name: as_text(column.column, column.kind) for column in source.columns}
            cells = (held.get(name, F.lit(None)).cast("string").alias(f"_{n}") for n, name in enumerate(names))
            return source.rows.where(F.isnull(FAULT)).select(*cells)

        return reduce(DataFrame.union, map(texts, self.read()))

    def sample(self, name: str) -> list[str]:
        if name not in self._samples:
            self._samples[name] = [row[0] for row in self._texts(name).where(F.isnotnull("_0")).take(_SAMPLE_ROWS)]
        return self._samples[name]

    def has_empty_cells(self, name: str) -> bool:
        return not self._texts(name).where(F.isnull("_0")).isEmpty()

    def combinations(self, *names: str) -> Counter[tuple[str | None, ...]]:
        """Of the columns' values. No more than one past MOST_VALUES are given."""
        texts = self._texts(*names)
        return Counter({row[:-1]: row[-1] for row in texts.groupBy(*texts.columns).count().take(MOST_VALUES + 1)})

    def words(self, name: str) -> Counter[str]:
        return Counter({word: rows for (word,), rows in self.combinations(name).items() if word})

    def lowered_words(self, name: str) -> Counter[str]:
        return sum((Counter({word.lower(): rows}) for word, rows in self.words(name).items()), Counter())


def _table(spark: SparkSession, listing: Listing, known: frozenset[str]) -> FoundTable:
    listing.files.pop(Format.THRIFT, None)  # its fields are ours already
    sources = sources_of(spark, listing, inputs.Post, lambda name: name_key(name) in known, keeps_local=True)
    paths = [path for of_format in listing.files.values() for path in of_format]
    return FoundTable(listing.root, sources, listing.folder_keys(paths))


def tables_in(spark: SparkSession, folder: str, known: frozenset[str]) -> list[FoundTable]:
    """Only the columns whose key is `known` can be asked about."""
    files, found = engine_of(spark).files, []
    root = files.find(for_spark(folder))
    if root is None or not root.is_folder:
        raise Refused(f"{folder} is not a folder")
    for entry in files.children(root.location):
        if not (is_beside_the_data(entry) or entry.name.endswith(".toml")):
            try:
                with explained():
                    found.append(_table(spark, list_files(files, entry, ALL_DAYS), known))
            except Refused as error:
                log.warning("%s is passed over: %s", entry.name, error)
    return found
