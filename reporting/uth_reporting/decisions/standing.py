"""A person's standing: what is in force on their account and their posts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from uth_idl.caveats import Caveat
from uth_idl.days import end_ms, iso_seconds
from uth_idl.decisions import Listing
from uth_idl.sources import APPLIED_BY
from uth_idl.text import counted, printable
from uth_reporting.catalog_texts import spoken
from uth_reporting.caveats import IN_WORDS, WHY_NOTHING_IS_KNOWN
from uth_reporting.decisions import audience, served
from uth_reporting.decisions.served import Decision, LabelDecisions, by_label
from uth_reporting.decisions.wording import moment, reason_line
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings


def _heading(label: LabelDecisions) -> dict[str, Any]:
    texts = {"label": label.name, "about": spoken(label.entry.about), "effect": spoken(label.entry.effect)}
    return texts | {name: value for name, value in (("kind", label.kind), ("isDeleted", label.are_deleted)) if value}


def _terms(decision: Decision) -> dict[str, str]:
    terms = {"source": decision.source, "since": iso_seconds(decision.since_ms)}
    if decision.until_ms is not None:
        terms["until"] = iso_seconds(decision.until_ms)
    return terms | {name: text for name, text in (("scope", decision.scope), ("reason", decision.reason)) if text}


def _post(decision: Decision) -> dict[str, Any]:
    more = {name: text for name, text in (("url", decision.url), ("kind", decision.kind)) if text}
    return {"id": decision.own_post_id} | _terms(decision) | more


def _terms_in_words(decision: Decision) -> str:
    until = "with no end set" if decision.until_ms is None else f"until {moment(decision.until_ms)}"
    place = f"in {decision.scope} " if decision.scope else ""
    reason = f". {reason_line(decision.reason)}" if decision.reason else ""
    return f"{place}since {moment(decision.since_ms)}, {until}; applied by {APPLIED_BY[decision.source]}{reason}"


def _heading_in_words(label: LabelDecisions, place: str) -> list[str]:
    name = f"{label.entry.title} ({label.name})" if label.entry.title else label.name
    return ["", f"{name}, on {place}", f"  {label.entry.about}", f"  {label.entry.effect}"]


@dataclass(frozen=True)
class Standing:
    as_of: date
    on_account: list[LabelDecisions]
    on_posts: list[LabelDecisions]
    nothing_known_since: date | None = None
    """The day from which a feed has been silent. The labels are then only the last that is known."""
    as_of_ms: int | None = None
    caveats: tuple[Caveat, ...] = ()
    """What keeps it from being the whole truth, for everyone alike."""

    @property
    def refreshed_ms(self) -> int | None:
        """The moment as of which it is, unless that is the end of its day."""
        return None if self.as_of_ms == end_ms(self.as_of) - 1 else self.as_of_ms

    def as_json(self) -> dict[str, Any]:
        return {
            "asOf": str(self.as_of),
            "asOfTime": iso_seconds(self.as_of_ms or end_ms(self.as_of) - 1),
            **({"nothingKnownSince": str(self.nothing_known_since)} if self.nothing_known_since else {}),
            "caveats": list(self.caveats),
            "accountLabels": [_heading(label) | _terms(one) for label in self.on_account for one in label.decisions],
            "postLabels": [
                _heading(label)
                | {"count": label.count, "sources": label.sources, "posts": list(map(_post, label.named_posts))}
                for label in self.on_posts
            ],
        }

    def _lines(self) -> Iterator[str]:
        when = moment(self.refreshed_ms) if self.refreshed_ms else f"the end of {self.as_of}"
        if self.nothing_known_since:
            yield f"Nothing is known since {self.nothing_known_since} (UTC). {WHY_NOTHING_IS_KNOWN}"
            has_labels = self.on_account or self.on_posts
            yield "These were last known to be in force." if has_labels else "Until then, we knew of none in force."
        elif self.on_account or self.on_posts:
            yield f"In force at {when}. Times are UTC."
        elif not self.caveats:
            yield f"No label was in force at {when} (UTC)."
        else:
            yield f"No label that reports show is known to have been in force at {when} (UTC)."
        yield from (IN_WORDS[caveat] for caveat in self.caveats)
        for label in self.on_account:
            yield from _heading_in_words(label, "your account")
            yield from (f"  In force {_terms_in_words(decision)}" for decision in label.decisions)
        for label in self.on_posts:
            yield from _heading_in_words(label, counted(label.count, label.kind or "post"))
            yield from (f"  {post.url or post.post_id}  {_terms_in_words(post)}" for post in label.named_posts)
            if unnamed := label.count - len(label.named_posts):
                yield f"  Not listed: {counted(unnamed, label.kind or 'post')}."
            if not label.named_posts:
                yield f"  Applied by {' and by '.join(APPLIED_BY[source] for source in label.sources)}."

    def as_text(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self._lines())


def standing_of(holdings: Holdings, reporter: Reporter, now: datetime) -> Standing:
    """`holdings` must have been read `with_decisions`. Raises NoReport for someone who gets none."""
    stored, catalog = audience.require_told("standing", holdings, reporter.settings, now), reporter.catalog
    on_account, on_posts = (
        by_label(stored, listing, labels, catalog.takedowns, served.expiries_through(stored, now), only_in_force=True)
        for listing, labels in ((Listing.ACCOUNT, catalog.accounts), (Listing.POSTS, catalog.posts))
    )
    audience.require_known_if_empty("standing", holdings, is_empty=not (on_account or on_posts))
    known = served.silent_since(stored), served.as_of_ms(stored), audience.caveats_of(stored, catalog)
    return Standing(served.as_of(stored), on_account, on_posts, *known)
