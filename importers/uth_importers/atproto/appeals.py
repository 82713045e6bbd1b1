"""Appeals in Ozone's events. Ozone names neither the label that is appealed nor the outcome."""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from uth_idl.days import DAY_MS
from uth_idl.decisions import KINDS_APART
from uth_idl.ids import stable_id
from uth_importers import dataset_files, fields
from uth_importers.atproto import other_records, records, schema
from uth_importers.atproto.subjects import Subject
from uth_importers.fields import Object
from uth_importers.ledger import Ledger

DATASET = "appeal_events"
OPENED, RESOLVED = "Opened", "Resolved"

_REPORT_TYPES = ("com.atproto.moderation.defs#reasonAppeal", "tools.ozone.report.defs#reasonAppeal")

_LINES = f"""
    SELECT printf('{{"%s":"%d","actionType":"%s","timestampMs":%d%s}}\n',
        iif(is_post, 'tweetId', 'userId'), subject, action, time_ms, ',"postKind":"' || kind || '"')
    FROM atproto_appeals LEFT JOIN atproto_other_records ON is_post AND record = subject
    WHERE time_ms >= ?1 * {DAY_MS} AND time_ms < (?1 + 1) * {DAY_MS}
    ORDER BY time_ms, is_post, subject, action"""


class AppealEvent(NamedTuple):
    subject: Subject
    time_ms: int
    action: str


def appeal_event(record: Object) -> AppealEvent | None:
    """None for an Ozone event that neither opens nor closes an appeal."""
    event = fields.part(record, "event")
    match records.event_kind(event):
        case "modEventReport" if event.get("reportType") in _REPORT_TYPES:
            action = OPENED
        case "modEventResolveAppeal":
            action = RESOLVED
        case _:
            return None
    return AppealEvent(records.ozone_subject(record), fields.time_ms(record, "createdAt"), action)


def add(ledger: Ledger, appeal: AppealEvent) -> None:
    subject = appeal.subject
    if subject.kind in KINDS_APART:
        other_records.add(ledger, subject)
    row = appeal.time_ms, bool(subject.key), stable_id(subject.name), appeal.action
    if ledger.sql("INSERT OR IGNORE INTO atproto_appeals VALUES (?, ?, ?, ?)", *row).rowcount:
        dataset_files.mark_stale(ledger, schema.IMPORTER, DATASET, [appeal.time_ms // DAY_MS])


def lines(ledger: Ledger, day: int) -> Iterator[str]:
    return map(itemgetter(0), ledger.sql(_LINES, day))
