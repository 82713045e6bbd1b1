"""The decisions in a serving value, under the catalog's names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple, Self

from uth_idl import codec, sources
from uth_idl.caveats import Caveat
from uth_idl.days import end_ms, from_ms, from_yyyymmdd, to_ms
from uth_idl.decisions import KIND_SEPARATOR, KINDS_APART, Ending, Listing
from uth_idl.sections import MAX_POST_IDS
from uth_idl.structs import Record, rows
from uth_reporting.catalog import Entry, Labels
from uth_reporting.language import N_
from uth_reporting.merging import takedown_name
from uth_reporting.store import StoredMonth

_DAYS_THAT_COUNT_AS_NOW = 2
"""A daily run is through yesterday, and today's may not have ended."""
_ONCE_DELETED = N_("What it was on has been deleted, so it no longer limits anything.")


def as_of(standing: StoredMonth) -> date:
    return from_yyyymmdd(codec.decode(rows.UthUserDecisions, standing.coverage).asOfYyyymmdd)


def as_of_ms(standing: StoredMonth) -> int:
    return codec.decode(rows.UthUserDecisions, standing.coverage).asOfMs or end_ms(as_of(standing)) - 1


def silent_since(standing: StoredMonth) -> date | None:
    day = codec.decode(rows.UthUserDecisions, standing.coverage).silentSinceYyyymmdd
    return from_yyyymmdd(day) if day else None


def caveats(standing: StoredMonth) -> list[Caveat]:
    """An earlier release noted none, and left out both takedowns and the labels on old posts."""
    stored = codec.decode(rows.UthUserDecisions, standing.coverage).caveats
    return [Caveat.TAKEDOWNS, Caveat.OLD_RECORDS] if stored is None else list(map(Caveat, stored))


def is_fresh(as_of_day: date, today: date) -> bool:
    return (today - as_of_day).days <= _DAYS_THAT_COUNT_AS_NOW


def expiries_through(standing: StoredMonth, now: datetime) -> int:
    """A standing that speaks for now lets an expiry take effect when it arrives. An old one speaks for its own time."""
    known = as_of_ms(standing)
    return max(known, to_ms(now)) if is_fresh(from_ms(known).date(), now.date()) else known


@dataclass(frozen=True)
class Decision:
    source: str
    since_ms: int
    until_ms: int | None = None
    """When it will run out, if it is in force and ever will."""
    ending: Ending | None = None
    ended_ms: int | None = None
    post_id: str | None = None
    """As a report lists it. None for an account."""
    written_ms: int | None = None
    url: str | None = None
    kind: str | None = None
    """Of a post that is not of the kind `post`."""
    scope: str | None = None
    reason: str | None = None
    """Users' text."""
    is_deleted: bool = False
    """Whether its post is. The label stays on it all the same."""

    @classmethod
    def of(cls, stored: Record, entry: Entry, through_ms: int) -> Self:
        """From a `UthServedDecision`, as it is once the expiries `through_ms` have arrived."""
        has_run_out = stored.endedMs is None and stored.expiresMs is not None and stored.expiresMs <= through_ms
        return cls(
            source=sources.reported(stored.source),
            since_ms=stored.startedMs,
            until_ms=None if has_run_out or stored.endedMs else stored.expiresMs,
            ending=Ending.EXPIRED if has_run_out else stored.endedAs and Ending(stored.endedAs),
            ended_ms=stored.expiresMs if has_run_out else stored.endedMs,
            post_id=None if stored.postId is None else stored.postIdText or str(stored.postId),
            written_ms=stored.postCreatedMs,
            url=stored.url,
            kind=stored.postKind,
            scope=stored.scope,
            reason=None if entry.withhold_ids else stored.reason,
            is_deleted=bool(stored.isDeleted),
        )

    @property
    def own_post_id(self) -> str | None:
        """As the platform writes it."""
        return self.post_id.removeprefix(self.kind + KIND_SEPARATOR) if self.post_id and self.kind else self.post_id


def once_deleted(entry: Entry) -> Entry:
    """What a label that is still in force does to a post that is no longer there."""
    return replace(entry, effect=_ONCE_DELETED, limits=False)


class _Subjects(NamedTuple):
    """Those on which a label does the same."""

    kind: str | None = None
    are_deleted: bool = False

    @classmethod
    def of(cls, listed: Record) -> Self:
        """A standing has a list for each."""
        first = listed.decisions[0]
        return cls(first.postKind if first.postKind in KINDS_APART else None, bool(first.isDeleted))


@dataclass(frozen=True)
class LabelDecisions:
    name: str
    entry: Entry
    count: int
    """Of subjects, also those that are not listed."""
    decisions: list[Decision]
    """One for each post, newest first, or for each scope on the account."""
    kind: str | None = None
    """One of KINDS_APART. With the next, it tells the entries of one label in a standing apart."""
    are_deleted: bool = False

    @property
    def sources(self) -> list[str]:
        """They are told also where the posts are withheld."""
        return sorted({decision.source for decision in self.decisions})

    @property
    def named_posts(self) -> list[Decision]:
        return [] if self.entry.withhold_ids else self.decisions[:MAX_POST_IDS]


def _merged(on_one_subject: list[Decision]) -> Decision:
    """Two spellings of a label may be on one subject. It holds while either does, and dates from the first of those."""
    holding = [decision for decision in on_one_subject if decision.ending is None]
    if not holding:
        return max(on_one_subject, key=lambda decision: (decision.ended_ms, decision.ending))
    expiries = [decision.until_ms for decision in holding]
    first = min(holding, key=lambda decision: (decision.since_ms, decision.source))
    return replace(first, until_ms=None if None in expiries else max(filter(None, expiries)))


def _count(listed: Record, through_ms: int) -> int:
    return int(listed.count - sum(ms <= through_ms for ms in listed.expiriesMs or ()))


def _decisions_in(lists: Iterable[Record], entry: Entry, through_ms: int) -> list[Decision]:
    return [Decision.of(stored, entry, through_ms) for listed in lists for stored in listed.decisions]


def _label_decisions(
    name: str, entry: Entry, found: Iterable[Decision], at_least: int, subjects: _Subjects
) -> LabelDecisions:
    by_subject: dict[str, list[Decision]] = defaultdict(list)
    for decision in found:
        by_subject[decision.post_id or decision.scope or ""].append(decision)
    merged = {subject: _merged(some) for subject, some in by_subject.items()}
    order = sorted(merged, key=lambda subject: (-(merged[subject].written_ms or 0), subject))
    return LabelDecisions(name, entry, max(len(merged), at_least), [merged[one] for one in order], *subjects)


def _by_countries(reason: str, found: Iterable[Decision]) -> dict[str, list[Decision]]:
    """As a report names them: each subject under the countries in which it is withheld."""
    by_subject: dict[str | None, list[Decision]] = defaultdict(list)
    for decision in found:
        by_subject[decision.post_id].append(decision)
    named: dict[str, list[Decision]] = defaultdict(list)
    for some in by_subject.values():
        countries = {decision.scope for decision in some if decision.scope and decision.ending is None}
        named[takedown_name(reason, sorted(countries))] += [replace(decision, scope=None) for decision in some]
    return named


def by_label(
    stored: StoredMonth | None,
    listing: Listing,
    labels: Labels,
    takedowns: Labels | None = None,
    through_ms: int = 0,
    *,
    only_in_force: bool = False,
) -> list[LabelDecisions]:
    """In order of name, and only those that the catalog shows."""
    groups: dict[tuple[Labels, str, _Subjects], list[Record]] = defaultdict(list)
    for listed in codec.decode(rows.UthUserDecisions, stored.value).labels if stored and stored.value else ():
        known = takedowns if listed.isTakedown else labels
        if listed.listing == listing and known and (name := known.name_of(listed.label)):
            groups[known, name, _Subjects.of(listed) if only_in_force else _Subjects()].append(listed)
    found = []
    for (known, name, subjects), lists in groups.items():
        entry = known.entry_of(name, subjects.kind)
        entry = once_deleted(entry) if subjects.are_deleted else entry
        decisions = [one for one in _decisions_in(lists, entry, through_ms) if not (only_in_force and one.ending)]
        at_least = max((_count(one, through_ms) for one in lists if one.count > len(one.decisions)), default=0)
        named = _by_countries(name, decisions) if known is takedowns else {}
        for shown, some in (named or {name: decisions}).items():
            found.append(_label_decisions(shown, entry, some, at_least, subjects))
    return sorted((one for one in found if one.count), key=lambda one: (one.name, one.are_deleted, one.kind or ""))
