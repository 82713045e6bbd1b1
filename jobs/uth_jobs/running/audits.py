"""The audits that a warehouse keeps."""

from collections import defaultdict

from uth_idl.days import Days, from_yyyymmdd, to_yyyymmdd
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.frames import literal_rows
from uth_jobs.warehouse import Warehouse, tables
from uth_reporting.oversight.audits import Audit, Stratum
from uth_reporting.oversight.intervals import Sample


def stored_audits(warehouse: Warehouse) -> list[Audit]:
    by_audit = defaultdict(list)
    for row in warehouse.read(tables.AUDITS).collect() if warehouse.has(tables.AUDITS) else ():
        by_audit[row.audit].append(row)
    return [
        Audit(
            first.audit,
            first.label,
            Days(from_yyyymmdd(first.firstYyyymmdd), from_yyyymmdd(first.lastYyyymmdd)),
            {Stratum(row.source, row.detector): Sample(row.population, row.drawn, row.yes, row.no) for row in own},
            first.unsure,
            first.scoredMs,
            first.hasAllPosts,
        )
        for own in by_audit.values()
        for first in own[:1]
    ]


def store_audit(warehouse: Warehouse, audit: Audit) -> None:
    """In place of the one with its id."""
    whole = {
        "audit": audit.id,
        "label": audit.label,
        "firstYyyymmdd": to_yyyymmdd(audit.days.first),
        "lastYyyymmdd": to_yyyymmdd(audit.days.last),
        "unsure": audit.unsure,
        "scoredMs": audit.scored_ms,
        "hasAllPosts": audit.has_all_posts,
    }
    values = [whole | stratum._asdict() | sample._asdict() for stratum, sample in audit.samples.items()]
    frame = literal_rows(warehouse.spark, schema_of(tables.AUDITS.struct), values)
    warehouse.replace_where(tables.AUDITS, frame, f"audit = '{audit.id}'")
