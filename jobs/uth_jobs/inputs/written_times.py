"""Times as people and programs write them, into epoch milliseconds. The session's time zone has no say."""

from typing import NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from uth_idl.days import DAY_MS, EARLIEST_MS, LATEST_MS
from uth_idl.settings.datasets import DateOrder

EITHER_ORDER = r"^(0?[1-9]|1[0-2])[/-](0?[1-9]|1[0-2])[/-]\d{4}"
SERIAL_DATE = r"^[2-7]\d{4}([.,]\d+)?$"
"""A spreadsheet's count of days, from 1900 or from 1904."""
HAS_ZONE = r"(?i)\d:\d\d.*(z|utc|gmt|[+-]\d\d(:?\d\d)?)( \d{4})?$"

_ISO_TIME = r"^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d?:\d\d)(:\d\d(?:\.\d+)?)? ?(?:[Zz]|UTC|([+-]\d\d(?::?\d\d)?))?)?$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"({'|'.join(_MONTHS)})"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PAST_TWELVE = r"(1[3-9]|2\d|3[01])"
_IN_FIGURES = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})"

_Rewrite = tuple[str, str]
_ORDERS: dict[str | None, list[_Rewrite]] = {
    DateOrder.DAY_FIRST: [(_IN_FIGURES, "$3-$2-$1")],
    DateOrder.MONTH_FIRST: [(_IN_FIGURES, "$3-$1-$2")],
    None: [
        (rf"^(?:(\d\d?)\.(\d\d?)\.|{_PAST_TWELVE}[/-](\d\d?)[/-])(\d{{4}})", "$5-$2$4-$1$3"),
        (rf"^(\d\d?)[/-]{_PAST_TWELVE}[/-](\d{{4}})", "$3-$1-$2"),
    ],
}
_NAMED_MONTHS: list[_Rewrite] = [
    (rf"{_WEEKDAY}(\d\d?)\.?[ -]{_MONTH}[a-z]*\.?[ -](\d{{4}})", "$3-$2-$1"),
    (rf"{_WEEKDAY}{_MONTH}[a-z]*\.? +(\d\d?),?( \d\d:.*)? (\d{{4}})", "$4-$1-$2$3"),
]
_DAY_AND_TIME = (
    r"^(\d{4})[./-](\d\d?)[./-](\d\d?)"
    r"(?:(?:t|,? +(?:at )?)(\d\d?:\d\d)(:\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?)?$"
)
_GAPS: list[_Rewrite] = [(f"{_DAY_AND_TIME}|(?s:.+)", "$1-$2-$3 $4 $5 $6"), ("  ( .*)$", " 0:00 $1")]
"""They leave the day, the hour and minute, the seconds and the offset, with a space between each two."""


class Clock(NamedTuple):
    """What a dataset's settings say of its times."""

    zone: str | None = None
    order: str | None = None

    def in_utc(self, local_ms: Column) -> Column:
        """For a time that named no zone, and was read as UTC. One that stands for "none" or "never" stays."""
        if not self.zone:
            return local_ms
        moved = F.unix_millis(F.to_utc_timestamp(F.timestamp_millis(local_ms), self.zone))
        return F.when(local_ms.between(EARLIEST_MS, LATEST_MS), moved).otherwise(local_ms)

    def ms(self, text: Column) -> Column:
        """Null for a text that is no time, or could be two."""
        found = F.when(text.like("____-__-__%"), _iso_ms(text)).otherwise(_other_ms(F.lower(text), self.order))
        return F.when(text.rlike(HAS_ZONE), found).otherwise(self.in_utc(found)) if self.zone else found


def _iso_ms(text: Column) -> Column:
    def part(number: int, default: str) -> Column:
        return F.coalesce(F.nullif(F.regexp_extract(text, _ISO_TIME, number), F.lit("")), F.lit(default))

    whole = F.concat(part(1, "?"), F.lit("T"), part(2, "00:00"), part(3, ":00"), part(4, "Z"))
    return F.unix_millis(whole.try_cast("timestamp"))


def _rewritten(text: Column, rewrites: list[_Rewrite]) -> Column:
    for pattern, replacement in rewrites:
        text = F.regexp_replace(text, pattern, replacement)
    return text


def _other_ms(text: Column, order: str | None) -> Column:
    """Rewrites the text as ISO 8601. Each step uses the one before only once, which keeps the plan small."""
    month = F.array_position(F.array(*map(F.lit, _MONTHS)), F.regexp_extract(text, _MONTH, 1)).cast("string")
    year_first = F.regexp_replace(_rewritten(text, [*_ORDERS[order], *_NAMED_MONTHS]), F.lit(_MONTH), month)
    filled = [(r"(:\d\d)  ", "$1 :00 "), (r"^(\S+) (\S+) (\S+) $", "$1 $2 $3 Z"), (r" (\S+) (\S+) (\S+)$", "T$1$2$3")]
    on_the_dial = F.unix_millis(_rewritten(year_first, [*_GAPS, *filled]).try_cast("timestamp"))
    half_days = F.when(text.rlike(r" (0?[1-9]|1[01]):[\d:.]+ ?pm"), 1).when(text.rlike(r" 12:[\d:.]+ ?am"), -1)
    return on_the_dial + half_days.otherwise(0) * (DAY_MS // 2)
