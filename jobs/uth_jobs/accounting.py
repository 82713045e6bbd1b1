"""What became of every input row of a run."""

import time
import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import reduce

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from uth_idl import sources
from uth_idl.days import Days, to_yyyymmdd
from uth_jobs import tables
from uth_jobs.fates import Fate, is_counted
from uth_jobs.inputs import Input
from uth_jobs.inputs.rejects import Reject, admit
from uth_jobs.schemas import literal_rows, schema_of
from uth_jobs.tables import Table
from uth_reporting.percentages import percentage


@dataclass(frozen=True)
class Count:
    dataset: str
    fate: str
    source: str | None
    rows: int
    unmapped: int


def _count(frame: DataFrame, dataset: Column, source: Column, unmapped: Column) -> DataFrame:
    counts = frame.groupBy(dataset.alias("dataset"), "fate", source.alias("source"))
    return counts.agg(F.count("*").alias("rows"), F.count_if(unmapped).alias("unmapped"))


def tally(frame: DataFrame, source: Input) -> DataFrame:
    """Counts the rows of one input by their `fate`."""
    return _count(frame, F.lit(source.dataset.name), F.lit(None).cast("string"), F.lit(False))


def tally_actions(actions: DataFrame, events: Input, snapshot: Input) -> DataFrame:
    dataset = F.when(F.col("isEvent"), events.dataset.name).otherwise(snapshot.dataset.name)
    source = F.when(is_counted() & F.col("isEvent") & F.col("isApply"), F.coalesce("source", F.lit(sources.UNKNOWN)))
    return _count(actions, dataset, source, F.col("unmapped"))


def tally_posts(posts: Input, new: DataFrame) -> DataFrame:
    """The rows that are neither `new` nor bad are all the rest, so they need no scan."""
    known = new.select("isEligible").union(posts.bad.select(F.lit(None)))
    sums = known.select(
        F.count_if("isEligible").alias("yes"), F.count("isEligible").alias("new"), F.count("*").alias("n")
    )
    by_fate = {
        Fate.COUNTED: F.col("yes"),
        Fate.NOT_ELIGIBLE: F.col("new") - F.col("yes"),
        Fate.REJECTED: F.col("n") - F.col("new"),
        Fate.OUTSIDE_DAYS: posts.size - F.col("n"),
    }
    pairs = F.array(*(F.struct(F.lit(fate.value).alias("fate"), rows.alias("rows")) for fate, rows in by_fate.items()))
    constant = {"dataset": F.lit(posts.dataset.name), "source": F.lit(None).cast("string"), "unmapped": F.lit(0)}
    return sums.select(F.inline(pairs)).where(F.col("rows") > 0).withColumns(constant)


@dataclass
class Accounting:
    job: str
    days: Days | None = None
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started_at_ms: int = field(default_factory=lambda: time.time_ns() // 10**6)
    counts: list[Count] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)

    def settle(self, tallies: Iterable[DataFrame], inputs: Iterable[Input], max_reject_share: float) -> None:
        """Compute the counts, and refuse the run if an input has too many bad rows."""
        found = reduce(DataFrame.unionByName, tallies).collect()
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
            self.rejects += admit(source, rejected, sum(row.rows for row in own), max_reject_share)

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
            lines.append(f"{dataset}: {fates.total():,} rows")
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
