"""`uth audit`: draws a sample for people to judge, and scores their verdicts."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import quote

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uth_idl.days import Days, now_ms, to_yyyymmdd
from uth_idl.errors import Refused
from uth_idl.text import printable
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.frames import literal_rows
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.rejects import admit
from uth_jobs.running import decisions, oversight
from uth_jobs.running.audits import store_audit, stored_audits
from uth_jobs.staging import reading
from uth_jobs.transforms import audit_samples
from uth_jobs.warehouse import Warehouse, tables
from uth_reporting.oversight import sheets
from uth_reporting.oversight.audits import Audit, Stratum, allocate, strata_of
from uth_reporting.oversight.intervals import Sample
from uth_reporting.oversight.sheets import Sheet

_SHARES = T.StructType().add("source", "string").add("detector", "string").add("share", "double")


def _sample(warehouse: Warehouse, posts: DataFrame, size: int, seed: int) -> dict[Stratum, tuple[int, list[Row]]]:
    """For each stratum, how many posts it has, and those that are drawn."""
    counts = {Stratum(*row[:2]): row[2] for row in posts.groupBy("source", "detector").count().collect()}
    strata, sizes = strata_of(counts, size), Counter[Stratum]()
    for one, count in counts.items():
        sizes[strata[one]] += count
    wanted = allocate(sizes, size)
    kept = audit_samples.shares_to_keep(sizes, wanted)
    shares = literal_rows(warehouse.spark, _SHARES, [one._asdict() | {"share": kept[strata[one]]} for one in counts])
    found = defaultdict(list)
    for row in sorted(audit_samples.candidates(posts, shares, seed).collect(), key=lambda row: row.lot):
        found[strata[Stratum(row.source, row.detector)]].append(row)
    return {one: (sizes[one], found[one][: wanted[one]]) for one in sorted(sizes, key=lambda one: one.order)}


def _has_all_posts(inputs: Inputs) -> bool:
    if not inputs.has(datasets.COMPLETENESS):
        return True
    return inputs.read(datasets.COMPLETENESS).valid.where(~F.col("isComplete")).isEmpty()


def _links(items: Sequence[Row], post_url: str) -> list[str] | None:
    """For all or for none, and never a decision's own: a link that only some have would tell which were labelled."""
    if not post_url or any(item.isOtherKind for item in items):
        return None
    return [post_url.replace("{id}", quote(item.postIdText, safe="")) for item in items]


def _store(warehouse: Warehouse, audit: Audit, items: Sequence[tuple[Stratum, Row]]) -> None:
    whole = {"audit": audit.id, "lastYyyymmdd": to_yyyymmdd(audit.days.last)}
    values = [
        whole | stratum._asdict() | {"number": number, "userId": row.userId, "postIdText": row.postIdText}
        for number, (stratum, row) in enumerate(items, 1)
    ]
    frame = literal_rows(warehouse.spark, schema_of(tables.AUDIT_ITEMS.struct), values)
    warehouse.replace_where(tables.AUDIT_ITEMS, frame, f"audit = '{audit.id}'")
    if all(other.id != audit.id for other in stored_audits(warehouse)):  # or it would lose its score
        store_audit(warehouse, audit)


def draw(warehouse: Warehouse, folder: str | None, days: Days, label: str, size: int, seed: int) -> tuple[Audit, str]:
    """Gives the audit and its sheet. The same posts, decisions and seed give the same."""
    settings = warehouse.settings
    warehouse.require_kind_of_ids()
    with warehouse.writing(), Inputs(warehouse.spark, folder, settings.inputs) as inputs:
        if days.last > decisions.require_started_in(warehouse, days):
            raise Refused(f"{days.last} has not run, so its posts would all seem to have no label")
        read, versions = reading.posts(inputs, days)
        admit(read, read.bad.count(), read.size, settings.inputs.max_reject_share)
        with decisions.present(warehouse) as found:
            posts = inputs.keep(warehouse.without_erased(audit_samples.population(versions, found, days, label)))
        sample = _sample(warehouse, posts, size, seed)
        if not any(stratum.source for stratum in sample):
            raise Refused(
                f"no post of {days} has had the label {printable(label)}; `uth decisions --by label` lists them"
            )
        items = [(stratum, row) for stratum, (_, own) in sample.items() for row in own]
        samples = {stratum: Sample(count, len(own), 0, 0) for stratum, (count, own) in sample.items()}
        digest = hashlib.sha256(repr((label, days, samples, [row.postIdText for _, row in items])).encode()).hexdigest()
        random.Random(digest).shuffle(items)
        audit = Audit(digest[:8], label, days, samples, has_all_posts=Stratum() in sample and _has_all_posts(inputs))
        _store(warehouse, audit, items)
    posts_drawn = [row for _, row in items]
    links = _links(posts_drawn, settings.report.post_url)
    return audit, sheets.as_sheet(audit.id, label, [row.postIdText for row in posts_drawn], links)


def score(warehouse: Warehouse, judged: Sequence[Sheet]) -> Audit:
    """Keeps the score, in place of any earlier one. An erased person's post counts as unjudged."""
    wanted = judged[0].audit
    if any(sheet.audit != wanted for sheet in judged):
        raise Refused("the sheets are of different audits; score each by itself")
    warehouse.require_days()
    with warehouse.writing():
        audit = next((one for one in stored_audits(warehouse) if one.id == wanted), None)
        items = {
            row.number: row for row in warehouse.read(tables.AUDIT_ITEMS).where(F.col("audit") == wanted).collect()
        }
        if audit is None or not items:
            raise Refused(f"{warehouse.location} has no items of the audit {wanted}, or retention has deleted them")
        verdicts = sheets.combined(judged)
        if not verdicts:
            raise Refused("no item has a verdict; write yes, no or unsure in that column")
        if strays := [number for number in verdicts if not 1 <= number <= audit.size]:
            raise Refused(f"the audit has {audit.size:,} items, and so no item {min(strays)}")
        for sheet in judged:
            sheets.require_rows_whole(sheet, {number: row.postIdText for number, row in items.items()})
        own = (
            (Stratum(row.source, row.detector), verdicts[number]) for number, row in items.items() if number in verdicts
        )
        audit = audit.with_verdicts(own, now_ms())
        store_audit(warehouse, audit)
        if warehouse.settings.oversight.serve_days:
            oversight.publish_page(warehouse)
    return audit
