"""For each post that a report lists, its date and what has become of its label."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from uth_idl import codec
from uth_idl.days import Month, from_ms, iso_seconds
from uth_idl.decisions import Ending, Listing
from uth_idl.structs import rows
from uth_reporting.decisions.served import Decision, as_of, by_label, expiries_through
from uth_reporting.merging import post_id_texts
from uth_reporting.serving import Answer, Reporter
from uth_reporting.store import Holdings


class PostState(StrEnum):
    HOLDS = "holds"
    LIFTED = "lifted"
    EXPIRED = "expired"
    UNKNOWN = "unknown"
    """No decision is known: without the section, after retention, or where a takedown now has other countries."""


_STATES = {None: PostState.HOLDS, Ending.REMOVED: PostState.LIFTED, Ending.EXPIRED: PostState.EXPIRED}


@dataclass(frozen=True)
class ListedPost:
    id: str
    written: date | None
    url: str | None
    decision: Decision | None
    """The latest one of that label on it."""

    @classmethod
    def of(cls, decision: Decision) -> "ListedPost":
        return cls(str(decision.post_id), _day(decision.written_ms), decision.url, decision)

    @property
    def state(self) -> PostState:
        return _STATES[self.decision.ending] if self.decision else PostState.UNKNOWN

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"id": self.id, "date": self.written and str(self.written), "state": self.state.value}
        if decision := self.decision:
            times = {"since": decision.since_ms, "until": decision.until_ms, "ended": decision.ended_ms}
            found |= {name: iso_seconds(ms) for name, ms in times.items() if ms is not None}
        if self.url:
            found["url"] = self.url
        return found


@dataclass(frozen=True)
class PostStates:
    """The posts are by the report's names of labels, newest first."""

    month: Month
    as_of: date | None
    """None if no state is known."""
    posts: dict[str, list[ListedPost]]
    late_posts: dict[str, list[ListedPost]]

    def as_json(self) -> dict[str, Any]:
        def listed(labels: dict[str, list[ListedPost]]) -> list[dict[str, Any]]:
            return [{"label": name, "posts": [post.as_json() for post in posts]} for name, posts in labels.items()]

        return {
            "month": str(self.month),
            "asOf": self.as_of and str(self.as_of),
            "postLabels": listed(self.posts),
            "lateLabels": listed(self.late_posts),
        }


def _day(ms: int | None) -> date | None:
    return from_ms(ms).date() if ms else None


def _times_written(value: bytes | None) -> dict[str, int]:
    """By the ids that a report gives."""
    if value is None:
        return {}
    month = codec.decode(rows.UthUserMonthAggregate, value)
    texts = post_id_texts(month)
    return {
        texts.get(post) or str(post): ms
        for label in month.postLabelAgg or ()
        for post, ms in zip(label.postIds or (), label.postTimesMs or (), strict=False)  # X's values have no times
    }


def post_states(holdings: Holdings, reporter: Reporter, answer: Answer, now: datetime | None = None) -> PostStates:
    """Raises NoReport if the answer has none. The states are unknown unless `holdings` was read `with_decisions`."""
    report, labels = answer.require_report(), reporter.catalog.posts
    stored, times = holdings.post_states.get(answer.month), _times_written(holdings.months[answer.month].value)
    through_ms = expiries_through(holdings.standing, now) if holdings.standing and now else 0
    decisions = {
        (label.name, decision.post_id): decision
        for label in by_label(stored, Listing.POSTS, labels, reporter.catalog.takedowns, through_ms)
        for decision in label.decisions
    }

    def decision_on(name: str, post: str) -> Decision | None:
        """A takedown that has ended is under its reason alone."""
        ended = decisions.get((name.partition("(")[0], post))
        return decisions.get((name, post)) or (ended if ended and ended.ending else None)

    urls: dict[str, dict[str, str | None]] = defaultdict(dict)
    for row in report["postLabels"]:
        urls[row["label"]] |= {post: row.get("postUrls", {}).get(post) for post in row.get("postIds", ())}
    posts = {
        name: [
            ListedPost(post, _day(times.get(post)), of_label[post], decision_on(name, post))
            for post in sorted(of_label, key=lambda post: -times.get(post, 0))
        ]
        for name, of_label in urls.items()
    }
    reported_late = {row["label"] for row in report.get("lateLabels", ())}
    late_posts = {
        label.name: list(map(ListedPost.of, label.named_posts))
        for label in by_label(stored, Listing.LATE_POSTS, labels, through_ms=through_ms)
        if label.name in reported_late
    }
    known_as_of = as_of(holdings.standing) if stored and holdings.standing else None
    return PostStates(answer.month, known_as_of, posts, late_posts)
