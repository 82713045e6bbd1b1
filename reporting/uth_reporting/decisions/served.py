"""The decisions in a serving value, under the catalog's names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from uth_idl import codec, sources
from uth_idl.days import from_yyyymmdd
from uth_idl.decisions import Ending, Listing
from uth_idl.sections import MAX_POST_IDS
from uth_idl.structs import Record, rows
from uth_reporting.catalog import Entry, Labels
from uth_reporting.store import StoredMonth


@dataclass(frozen=True)
class Decision:
    source: str
    since_ms: int
    until_ms: int | None = None
    """When it will run out, if it is in force and ever will."""
    ending: Ending | None = None
    ended_ms: int | None = None
    post_id: str | None = None
    """As the platform writes it. None for an account."""
    written_ms: int | None = None
    url: str | None = None


@dataclass(frozen=True)
class LabelDecisions:
    name: str
    entry: Entry
    count: int
    """Of subjects, also those that are not listed."""
    decisions: list[Decision]
    """One for each subject, newest post first."""

    @property
    def named_posts(self) -> list[Decision]:
        return [] if self.entry.withhold_ids else self.decisions[:MAX_POST_IDS]


def as_of(standing: StoredMonth) -> date:
    return from_yyyymmdd(codec.decode(rows.UthUserDecisions, standing.coverage).asOfYyyymmdd)


def silent_since(standing: StoredMonth) -> date | None:
    day = codec.decode(rows.UthUserDecisions, standing.coverage).silentSinceYyyymmdd
    return from_yyyymmdd(day) if day else None


def _merged(on_one_subject: list[Record]) -> Decision:
    """Two spellings of a label may be on one subject. It holds while either does, and dates from the first of those."""
    holding = [stored for stored in on_one_subject if stored.endedMs is None]
    if holding:
        shown = min(holding, key=lambda stored: (stored.startedMs, stored.source or ""))
    else:
        shown = max(on_one_subject, key=lambda stored: (stored.endedMs, stored.endedAs))
    expiries = [stored.expiresMs for stored in holding]
    return Decision(
        source=sources.reported(shown.source),
        since_ms=shown.startedMs,
        until_ms=None if None in expiries else max(expiries, default=None),
        ending=None if holding else Ending(shown.endedAs),
        ended_ms=shown.endedMs,
        post_id=None if shown.postId is None else shown.postIdText or str(shown.postId),
        written_ms=shown.postCreatedMs,
        url=shown.url,
    )


def _label_decisions(name: str, entry: Entry, lists: Iterable[Record]) -> LabelDecisions:
    by_subject: dict[tuple[int, int], list[Record]] = defaultdict(list)
    counts = []
    for listed in lists:
        counts.append(listed.count)
        for stored in listed.decisions:
            by_subject[stored.postCreatedMs, stored.postId].append(stored)
    decisions = [_merged(by_subject[subject]) for subject in sorted(by_subject, reverse=True)]
    return LabelDecisions(name, entry, max(len(decisions), *counts), decisions)


def by_label(stored: StoredMonth | None, listing: Listing, labels: Labels) -> list[LabelDecisions]:
    """In order of name, and only those of the catalog."""
    groups: dict[str, list[Record]] = defaultdict(list)
    for listed in codec.decode(rows.UthUserDecisions, stored.value).labels if stored and stored.value else ():
        if listed.listing == listing and (name := labels.name_of(listed.label)):
            groups[name].append(listed)
    return [_label_decisions(name, labels.entries[name], groups[name]) for name in sorted(groups)]
