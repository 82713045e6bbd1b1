"""Reads any reportJson: ours in either layout, or one downloaded from X. Keys that it does not know are ignored."""

import json
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from uth_idl import sources
from uth_idl.errors import Refused
from uth_idl.text import printable
from uth_reporting.report import NOTES

MAX_FILE_BYTES = 16 << 20
_LONGEST_PERIOD_DAYS = 366
_OUR_NOTES = re.escape(NOTES.partition("{window}")[0]) + "([0-9]{1,4}) day"

Source = Annotated[str, BeforeValidator(lambda token: sources.reported(str(token)))]
Count = Annotated[NonNegativeInt, Field(lt=2**63)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        return (
            {key: value for key, value in values.items() if value is not None} if isinstance(values, dict) else values
        )


class Comparison(_Part):
    followers: str
    posts: str
    accounts: Count
    rate: str
    mean: str
    p50: str
    p90: str
    p99: str


class Row(_Part):
    label: str
    about: str = ""
    effect: str = ""
    peers: Comparison | None = None
    how_to_appeal: str | None = None
    countries: list[str] = []


class PostShare(_Part):
    source: Source | None = None
    """None where the report does not deal in sources, as X's does not."""
    posts: Count
    post_ids: list[str] = []

    @model_validator(mode="after")
    def _counts_all_that_it_lists(self) -> Self:
        """Where a label and its alias are on other posts of one day, reportJson counts only the greater part."""
        self.posts = max(self.posts, len(set(self.post_ids)))
        return self


class PostRow(Row, PostShare):
    total_posts_in_month: Count | None = None
    sources: list[PostShare] = []
    post_ids_complete: bool | None = None
    post_urls: dict[str, str] = {}
    dossier_urls: dict[str, str] = {}
    posts_removed: Count | None = None
    post_ids_most_recent_note: str = ""
    post_ids_not_shown_note: str = ""
    """With the one before, what X says where it lists only some posts, or none."""


class DayShare(_Part):
    source: Source
    days: Count


class AccountRow(Row):
    days: Count
    days_in_period: Count
    sources: list[DayShare] = []
    active_dates: list[date] = []
    active_at_period_end: bool | None = None


class Period(_Part):
    start_date: date
    end_date: date

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if not 0 <= (self.end_date - self.start_date).days < _LONGEST_PERIOD_DAYS:
            raise ValueError(f"must end 0 to {_LONGEST_PERIOD_DAYS - 1} days after it starts")
        return self


class Report(_Part):
    period: Period
    post_count: Count
    notes: str = ""
    generated_at: str = ""
    post_labels: list[PostRow] = []
    account_labels: list[AccountRow] | None = None
    """A list that is missing is not an empty one, which would be an all-clear."""
    late_labels: list[PostRow] | None = None
    only_labelled_posts_known: bool = False

    @property
    def window(self) -> int | None:
        """The days after a post in which its labels count. Only our own notes give it."""
        found = re.match(_OUR_NOTES, self.notes)
        return int(found[1]) if found else None

    @property
    def is_ours(self) -> bool:
        """X's report has other notes, and no sources."""
        return bool(self.window or any(row.source or row.sources for row in self.post_labels))


def read_report(file: Path) -> Report:
    """The file may also be an answer of the API, or a line of `uth export`."""
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise Refused(f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB, so it is not one person's report")
    try:
        found = json.loads(data)
        if isinstance(found, dict) and "reportJson" in found:
            found = found["reportJson"]
        if found is None:
            raise Refused(f"{file} holds no report")
        report = Report.model_validate(json.loads(found) if isinstance(found, str) else found)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the whole"
        raise Refused(f"{file} is not a report: {printable(place)}: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise Refused(f"{file} is not one whole JSON value: {error}") from error
    if "post_labels" not in report.model_fields_set:  # it would read as an all-clear
        raise Refused(f"{file} is not a report: postLabels: Field required")
    return report
