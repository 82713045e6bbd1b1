"""`uth check`: reads the input as a run would, writes nothing, and says what it made of it."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pyspark.sql import functions as F

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.days import EARLIEST_MS, LATEST_MS, Days, from_ms, today
from uth_idl.errors import Objections
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_idl.text import counted, listed_with_counts, printable
from uth_jobs.columns.fates import Fate, fate
from uth_jobs.columns.faults import FAULT, partition_of_row
from uth_jobs.columns.times import day_of
from uth_jobs.engine.failures import FailedExpression, explained
from uth_jobs.inputs import Dataset, Input, Inputs, datasets
from uth_jobs.inputs.events import OTHER_ACTION, OTHER_SOURCE
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.rejects import words_in
from uth_jobs.running import input_warnings
from uth_jobs.staging import user_datasets
from uth_jobs.staging.accounting import Accounting, tally
from uth_jobs.staging.causes import read_causes
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.daily import build_all
from uth_jobs.transforms.posts import own_ms, versions
from uth_reporting.catalog import Catalog, load_catalog

log = logging.getLogger(__name__)

_MOST_DAYS = 366
_OF_A_PUBLISH = (datasets.USERS, datasets.POST_LINKS, datasets.COMPLETENESS)
_OF_A_SECTION = {datasets.TAKEDOWN_EVENTS: Section.TAKEDOWNS, datasets.APPEAL_EVENTS: Section.DECISIONS}
_LABELS = {
    datasets.LABEL_EVENTS: (POST, "labelType"),
    datasets.LABEL_SNAPSHOT: (POST, "labelType"),
    datasets.ACCOUNT_LABEL_EVENTS: (ACCOUNT, "label"),
    datasets.ACCOUNT_LABEL_SNAPSHOT: (ACCOUNT, "label"),
}


@dataclass
class DatasetFindings:
    name: str
    place: str
    fields: dict[str, str | None]
    """The expression or the column that gave each, if any did."""
    rows: int
    days: Days | None
    other_actions: Counter[str]
    other_sources: Counter[str]
    lacking_labels: Counter[str]

    def lines(self) -> Iterator[str]:
        yield f"{self.name}: {counted(self.rows, 'row')} in {printable(self.place)}" + (
            f", {self.days}" if self.days else ""
        )
        yield from (f"  {name:<19}{printable(how or '-')}" for name, how in self.fields.items())
        unknown = {
            "actions that are not understood, and are ignored": self.other_actions,
            "sources that are not understood, and are reported as unknown": self.other_sources,
            "labels that the catalog lacks, and that no report shows": self.lacking_labels,
        }
        yield from (f"  {title}: {listed_with_counts(words)}" for title, words in unknown.items() if words)


@dataclass
class Findings:
    datasets: list[DatasetFindings] = field(default_factory=list)
    accountings: list[Accounting] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        for found in self.datasets:
            yield from (*found.lines(), "")
        for accounting in self.accountings:
            if accounting.days:
                yield f"A run of {accounting.days} would account for the rows so:"
            yield from accounting.lines()


def _days_covered(found: Input) -> Days | None:
    rows = versions(found.valid) if found.dataset is datasets.POSTS else found.valid
    time = next((name for name in ("createdMs", "timestampMs", "createdAtMsec") if name in rows.columns), None)
    if time is None:
        return None
    first, last = rows.where(F.col(time).between(EARLIEST_MS, LATEST_MS)).select(F.min(time), F.max(time)).collect()[0]
    return Days(from_ms(first).date(), from_ms(last).date()) if first else None


def _misplaced(found: Input) -> int:
    """The rows of `posts` or `label_events` whose partition is not the day of their own time."""
    time = own_ms() if found.dataset is datasets.POSTS else F.col("timestampMs")
    own_day = F.date_from_unix_date(day_of(time).try_cast("int")).cast("string")
    partition, own_day = (F.translate(day, "-", "") for day in (partition_of_row(), own_day))
    return found.valid.where((partition != "") & (partition != own_day)).count()


def _findings(found: Input, catalog: Catalog | None) -> DatasetFindings:
    def words(column: str) -> Counter[str]:
        return words_in(found.valid, column) if column in found.rows.columns else Counter()

    assert found.root
    kind, label = _LABELS.get(found.dataset, (None, ""))
    return DatasetFindings(
        found.dataset.name,
        "a table" if found.root.location.startswith("table:") else found.root.location.removeprefix("file:"),
        {leaf.name: found.found_by.get(leaf.name) for leaf in leaves(found.dataset.struct)},
        found.size,
        _days_covered(found),
        words(OTHER_ACTION),
        words(OTHER_SOURCE),
        catalog.lacking(kind, words(label)) if catalog and kind else Counter(),
    )


class _Check:
    def __init__(self, inputs: Inputs, settings: Settings, *, allow_empty: bool) -> None:
        self.inputs, self.settings, self.allow_empty = inputs, settings, allow_empty
        self.findings, self._objections = Findings(), Objections()
        self.findings.refusals = self._objections.messages
        self.catalog: Catalog | None = None
        self.read: dict[Dataset, Input] = {}
        self.unread: set[Dataset] = set()

    @contextmanager
    def noting_refusals(self) -> Iterator[None]:
        with self._objections.noted(), explained():
            yield

    def look_at(self, dataset: Dataset, days: Days) -> None:
        self.unread.add(dataset)
        with self.noting_refusals():
            if dataset.required:
                self.inputs.require_data(dataset, allow_empty=self.allow_empty)
            if self.inputs.has(dataset):
                self._read(dataset, days if dataset.required else datasets.ALL_DAYS)
            self.unread.remove(dataset)

    def _read(self, dataset: Dataset, days: Days) -> None:
        try:
            with explained():
                found = self.inputs.read(dataset, days)
                found.rows.select(F.max(F.length(FAULT))).collect()  # works out every field of every row
                self.findings.datasets.append(_findings(found, self.catalog))
        except FailedExpression as error:
            raise FailedExpression(f"[inputs.{dataset.name}]") from error
        self.read[dataset] = found

    def days_covered(self) -> Days | None:
        """The last year of the posts and their events, as far as it has begun."""
        names = [dataset.name for dataset in datasets.REQUIRED]
        spans = [found.days for found in self.findings.datasets if found.name in names and found.days]
        if not spans:
            return None
        last = min(max(span.last for span in spans), today())
        first = max(min(span.first for span in spans), Days(last, last).reaching_back(_MOST_DAYS - 1).first)
        return Days(min(first, last), last)

    def account_as_a_run(self, days: Days) -> None:
        accounting = Accounting("check", days)
        self.findings.accountings.append(accounting)
        with self.noting_refusals():
            staged = Staged(self.inputs, days, self.settings)
            build_all(staged)
            input_warnings.warn_of_absent_partitions(staged.read, days)
            staged.account_for(accounting, allow_empty=self.allow_empty)
            input_warnings.warn_of_unmatched_events(accounting)

    def check_alone(self, found: Input) -> None:
        """For when another dataset is wrong, so that no run can be planned."""
        reasons = {Fate.OTHER_ACTION: F.isnotnull(OTHER_ACTION)} if OTHER_ACTION in found.rows.columns else {}
        counts = tally(found.rows.withColumn("fate", fate(reasons)), found)
        with self.noting_refusals():
            Accounting("check").settle(
                [counts], [found], self.settings.inputs.max_reject_share, allow_empty=self.allow_empty
            )

    def account(self, days: Days | None) -> None:
        of_a_day = [dataset for dataset in datasets.ALL if dataset not in _OF_A_PUBLISH]
        alone = []
        if days and not self.unread & set(of_a_day):
            self.account_as_a_run(days)
        else:
            alone += of_a_day
        if self.unread & set(_OF_A_PUBLISH):
            alone += _OF_A_PUBLISH
        else:
            with self.noting_refusals():
                if found := user_datasets.read_checked(self.inputs):
                    self.findings.accountings.append(found.accounting)
        if not self.unread & {datasets.NOTICES, datasets.ORDERS}:
            with self.noting_refusals():
                read_causes(self.inputs)
        for dataset in filter(self.read.__contains__, alone):
            self.check_alone(self.read[dataset])

    def warn(self) -> None:
        for found in self.read.values():
            if found.dataset.required and not found.size:
                log.warning("%s has no row; if it has a `where`, that may be wrong", found.dataset.name)
            if found.dataset.required and (misplaced := _misplaced(found)):
                where = counted(misplaced, "row"), found.dataset.name
                log.warning("a run may miss %s of %s, whose partition is not the day of their own time", *where)
        if datasets.USERS not in {*self.read, *self.unread} and self.settings.report.min_account_age_days:
            log.warning("there is no `users` dataset, so nobody would pass the check of account age")


def check(inputs: Inputs, settings: Settings, days: Days | None = None, *, allow_empty: bool = False) -> Findings:
    """Without `days`, all of the input is read."""
    work = _Check(inputs, settings, allow_empty=allow_empty)
    with work.noting_refusals():
        work.catalog = load_catalog(settings.report.catalog)
    with work.noting_refusals():
        input_warnings.warn_of_near_misses(inputs)
    for dataset in datasets.ALL:
        if dataset not in _OF_A_SECTION or _OF_A_SECTION[dataset] in settings.report.sections:
            work.look_at(dataset, days.reaching_back(settings.posts.observation_days) if days else datasets.ALL_DAYS)
    work.account(days or work.days_covered())
    work.warn()
    return work.findings
