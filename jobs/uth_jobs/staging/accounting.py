"""What became of every input row of a run."""

import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import partial, reduce

from pyspark.sql import DataFrame, Row, SparkSession

from uth_idl import sources
from uth_idl.days import Days, from_ms, now_ms, to_yyyymmdd
from uth_idl.errors import Objections
from uth_idl.text import counted
from uth_jobs.columns.fates import Fate
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.frames import literal_rows
from uth_jobs.inputs import Input
from uth_jobs.inputs.rejects import Reject, admit, check_actions
from uth_jobs.transforms import tallies
from uth_jobs.warehouse import tables
from uth_jobs.warehouse.tables import Table
from uth_reporting.percentages import percentage


@dataclass(frozen=True)
class Count:
    dataset: str
    fate: str
    source: str | None
    rows: int
    unmapped: int


def tally(frame: DataFrame, source: Input) -> DataFrame:
    """Counts the rows of one input by their `fate`."""
    return tallies.fates_of_rows(frame, source.dataset.name)


def tally_actions(actions: DataFrame, events: Input, snapshot: Input) -> DataFrame:
    return tallies.fates_of_actions(actions, events.dataset.name, snapshot.dataset.name)


def tally_posts(posts: Input, new: DataFrame) -> DataFrame:
    return tallies.fates_of_posts(new, posts.bad, posts.dataset.name, posts.size)


@dataclass
class Accounting:
    job: str
    days: Days | None = None
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started_at_ms: int = field(default_factory=now_ms)
    counts: list[Count] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    label_counts: list[Row] = field(default_factory=list)

    @property
    def started_on(self) -> date:
        return from_ms(self.started_at_ms).date()

    def settle(
        self,
        tallies: Iterable[DataFrame],
        inputs: Iterable[Input],
        max_reject_share: float,
        *,
        allow_empty: bool = False,
    ) -> None:
        """Compute the counts, and refuse the run if an input has too many bad rows, or no action that is understood.

        `tallies` may be by fate or by label. They are all one action.
        """
        found = reduce(partial(DataFrame.unionByName, allowMissingColumns=True), tallies).collect()
        self.label_counts += [row for row in found if row.dataset is None]
        objections = Objections()
        for source in inputs:
            own = sorted(
                (row for row in found if row.dataset == source.dataset.name),
                key=lambda row: (row.fate, row.source or ""),
            )
            self.counts += [
                Count(row.dataset, Fate(row.fate).name.lower(), row.source, row.rows, row.unmapped) for row in own
            ]
            if source.root and not own:
                self.counts.append(Count(source.dataset.name, Fate.COUNTED.name.lower(), None, 0, 0))
            rejected = sum(row.rows for row in own if row.fate == Fate.REJECTED)
            total, others = sum(row.rows for row in own), sum(row.rows for row in own if row.fate == Fate.OTHER_ACTION)
            with objections.noted():
                self.rejects += admit(source, rejected, total, max_reject_share)
            with objections.noted():
                check_actions(source, others, total - rejected, allow_empty=allow_empty)
        objections.refuse()

    def fates(self, dataset: str) -> Counter[str]:
        found: Counter[str] = Counter()
        for count in self.counts:
            if count.dataset == dataset:
                found[count.fate] += count.rows
        return found

    def frames(self, spark: SparkSession) -> dict[Table, DataFrame]:
        run = {"runId": self.run_id, "startedAtMs": self.started_at_ms, "job": self.job}
        if self.days:
            run |= {"fromYyyymmdd": to_yyyymmdd(self.days.first), "toYyyymmdd": to_yyyymmdd(self.days.last)}
        logs = {
            tables.RUNS: [run | asdict(count) for count in self.counts],
            tables.REJECTS: [run | asdict(reject) for reject in self.rejects],
        }
        return {table: literal_rows(spark, schema_of(table.struct), found) for table, found in logs.items() if found}

    def lines(self) -> list[str]:
        lines = []
        for dataset in dict.fromkeys(count.dataset for count in self.counts):
            fates, own = self.fates(dataset), [count for count in self.counts if count.dataset == dataset]
            lines.append(f"{dataset}: {counted(fates.total(), 'row')}")
            lines += [f"  {rows:>12,}  {Fate[name.upper()].description}" for name, rows in fates.items()]
            if applies := {count.source: count.rows for count in own if count.source}:
                shares = (
                    f"{name} {percentage(applies.get(name, 0), sum(applies.values()))}" for name in sources.REPORTED
                )
                lines.append(f"  sources of counted applies: {', '.join(shares)}")
            if applies or any(count.unmapped for count in own):
                lines.append(f"  events with an unmapped union member: {sum(count.unmapped for count in own):,}")
        lines += [f"rejected {bad.rows:,} in {bad.file}: {bad.field} {bad.reason}" for bad in self.rejects]
        return lines
