"""A person's standing: what is in force on their account and their posts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from uth_idl.days import from_ms, iso_seconds
from uth_idl.decisions import Listing
from uth_idl.errors import NoReport
from uth_idl.sources import APPLIED_BY
from uth_idl.text import counted, printable
from uth_reporting.decisions.served import Decision, LabelDecisions, as_of, by_label, silent_since
from uth_reporting.eligibility import age_check
from uth_reporting.serving import AGE_UNKNOWN, Reporter, is_suspended, user_of
from uth_reporting.store import Holdings

WHY_NOTHING_IS_KNOWN = "Some of our records stopped arriving, so labels may have been added or lifted since."


def _heading(label: LabelDecisions) -> dict[str, Any]:
    return {"label": label.name, "about": label.entry.about, "effect": label.entry.effect}


def _terms(decision: Decision) -> dict[str, str]:
    terms = {"source": decision.source, "since": iso_seconds(decision.since_ms)}
    if decision.until_ms is not None:
        terms["until"] = iso_seconds(decision.until_ms)
    return terms


def _post(decision: Decision) -> dict[str, Any]:
    post = {"id": decision.post_id} | _terms(decision)
    if decision.url:
        post["url"] = decision.url
    return post


def _terms_in_words(decision: Decision) -> str:
    def moment(ms: int) -> str:
        return from_ms(ms).strftime("%Y-%m-%d %H:%M")

    until = "with no end set" if decision.until_ms is None else f"until {moment(decision.until_ms)}"
    return f"since {moment(decision.since_ms)}, {until}; applied by {APPLIED_BY[decision.source]}"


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

    def as_json(self) -> dict[str, Any]:
        return {
            "asOf": str(self.as_of),
            **({"nothingKnownSince": str(self.nothing_known_since)} if self.nothing_known_since else {}),
            "accountLabels": [_heading(label) | _terms(label.decisions[0]) for label in self.on_account],
            "postLabels": [
                _heading(label) | {"count": label.count, "posts": list(map(_post, label.named_posts))}
                for label in self.on_posts
            ],
        }

    def _lines(self) -> Iterator[str]:
        if self.nothing_known_since:
            yield f"Nothing is known since {self.nothing_known_since} (UTC). {WHY_NOTHING_IS_KNOWN}"
            has_labels = self.on_account or self.on_posts
            yield "These were last known to be in force." if has_labels else "Until then, we knew of none in force."
        elif self.on_account or self.on_posts:
            yield f"In force at the end of {self.as_of}. Times are UTC."
        else:
            yield f"No label that reports show is known to have been in force at the end of {self.as_of} (UTC)."
        yield "This does not cover takedowns."
        for label in self.on_account:
            yield from _heading_in_words(label, "your account")
            yield f"  In force {_terms_in_words(label.decisions[0])}"
        for label in self.on_posts:
            yield from _heading_in_words(label, counted(label.count, "post"))
            yield from (f"  {post.url or post.post_id}  {_terms_in_words(post)}" for post in label.named_posts)
            if unnamed := label.count - len(label.named_posts):
                yield f"  Not listed: {counted(unnamed, 'post')}."

    def as_text(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self._lines())


def standing_of(holdings: Holdings, reporter: Reporter, now: datetime) -> Standing:
    """`holdings` must have been read `with_decisions`. Raises NoReport for someone who gets none."""
    if is_suspended(holdings):
        raise NoReport("no standing: the account is suspended")
    if holdings.standing is None:
        raise NoReport(
            "no standing: none is published; that needs the section decisions and a run with it, "
            "and after a rollback, the month published anew"
        )
    user = user_of(holdings)
    for name, passed in age_check(user, now, reporter.settings).items():
        if not passed:
            raise NoReport(f"no standing: not eligible (needs: {name})" + ("" if user else f"; {AGE_UNKNOWN}"))
    return Standing(
        as_of(holdings.standing),
        by_label(holdings.standing, Listing.ACCOUNT, reporter.catalog.accounts),
        by_label(holdings.standing, Listing.POSTS, reporter.catalog.posts),
        silent_since(holdings.standing),
    )
