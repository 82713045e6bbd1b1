"""`[inputs.<dataset>]`: where a platform keeps a dataset, and how its columns and words become ours."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from zoneinfo import available_timezones

from uth_idl.places import is_postgres
from uth_idl.sources import REPORTED
from uth_idl.tomlfile import Scalar, path_field, require_among

APPLIED, REMOVED = ACTIONS = ("Applied", "Removed")
CONFIRMED, NOTED = "Confirmed", "Noted"
APPEAL_ACTIONS = ("Opened", "Granted", "Denied", "Resolved")

PASSWORD_VARIABLE = "UTH_DB_PASSWORD"

_OUR_WORDS = {"source": REPORTED, "actiontype": (*ACTIONS, CONFIRMED, NOTED, *APPEAL_ACTIONS)}


class Quotes(StrEnum):
    """How a quote is written inside a quoted cell of CSV."""

    DOUBLED = "doubled"
    BACKSLASH = "backslash"
    NONE = "none"
    """No cell is quoted, so a quote is a letter like any other."""


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def _check_words(name: str, words: dict[str, Scalar]) -> None:
    known = _OUR_WORDS.get(re.sub(r"[\W_]", "", name).lower())
    meanings: dict[str, str] = {}
    for theirs, ours in words.items():
        if known and str(ours).lower() not in map(str.lower, known):
            raise ValueError(f"values: {name} cannot be {ours!r} (known: {', '.join(known)})")
        if meanings.setdefault(theirs.strip().lower(), str(ours).lower()) != str(ours).lower():
            raise ValueError(f"values: {name} gives {theirs!r} two meanings, and letter case is ignored")


def require_database_url(url: str | None) -> None:
    if url and not is_postgres(url):
        raise ValueError("url must be like postgresql://uth@localhost/mastodon")
    if url and re.search(r"://[^/@]*:[^/]*@|[?&]password=", url):
        raise ValueError(f"url must hold no password; put that in {PASSWORD_VARIABLE}")


@dataclass(frozen=True)
class DatasetSettings:
    path: str | None = path_field()
    table: str | None = None
    query: str | None = None
    format: str | None = None
    options: dict[str, Scalar] = field(default_factory=dict, repr=False)
    where: str | None = None
    partition: str | None = None
    quotes: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, Scalar]] = field(default_factory=dict)
    url: str | None = None
    time_zone: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        require_database_url(self.url)
        if self.url and (self.format or not (self.table or self.query)):
            raise ValueError("url goes with a table or a query, and with no format")
        if len([place for place in (self.path, self.table, self.query) if place]) > 1:
            raise ValueError("give only one of path, table and query")
        if self.options and not (self.format or self.table):
            raise ValueError("options go to the reader that format names, and there is no format")
        if self.quotes:
            require_among("quotes", self.quotes, list(Quotes))
        if self.date_order:
            require_among("date_order", self.date_order, list(DateOrder))
        if self.time_zone and self.time_zone not in available_timezones():
            raise ValueError(f"time_zone {self.time_zone!r} is not the name of a zone, like Europe/Berlin")
        for name, words in self.values.items():
            _check_words(name, words)

    @property
    def is_for_spark_reader(self) -> bool:
        """Whether Spark reads it as it is told, and we look at no file."""
        return bool(self.table or self.query or self.format) and not self.url

    @property
    def is_jdbc(self) -> bool:
        return str(self.format).lower() == "jdbc"

    @property
    def is_at_a_path(self) -> bool:
        """That of `path`, or else one in the input folder."""
        return not (self.table or self.query or self.is_jdbc)

    @property
    def expressions(self) -> Iterable[str]:
        return [*self.columns.values(), *filter(None, [self.where])]

    def mentions(self, column: str) -> bool:
        """Whether the column may be needed. A word in a quoted text counts too, which does no harm."""
        word = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)", re.IGNORECASE)
        return bool(column) and any(map(word.search, [*self.expressions, self.partition or ""]))
