"""An audit: how its sample is shared among the strata, and what the verdicts say."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from uth_idl.days import Days
from uth_idl.sources import AUTOMATED, LLM, MANUAL, UNKNOWN
from uth_idl.text import counted
from uth_reporting.oversight.intervals import Estimate, Sample, share_among_yes, share_of_yes

YES, NO, UNSURE = "yes", "no", "unsure"
SMALLEST, LARGEST = 20, 20_000
AUTOMATION = (AUTOMATED, LLM)

_ITEMS_FOR_A_DETECTOR = 20
"""Beyond one detector for so many items, the smallest are drawn together."""
_LEAST_OF_A_STRATUM = 2


class Stratum(NamedTuple):
    """With no source, the posts that never had the label. With no detector, all others of that source."""

    source: str | None = None
    detector: str | None = None

    @property
    def order(self) -> tuple[str, str]:
        return self.source or "", self.detector or ""


def strata_of(posts: Mapping[Stratum, int], size: int) -> dict[Stratum, Stratum]:
    """For each source and detector, the stratum in which it is drawn."""
    named = sorted((one for one in posts if one.detector), key=lambda one: (-posts[one], one.order))
    return {one: one for one in posts} | {one: Stratum(one.source) for one in named[size // _ITEMS_FOR_A_DETECTOR :]}


def allocate(posts: Mapping[Stratum, int], size: int) -> dict[Stratum, int]:
    """Half for the unlabelled, and the rest by the square roots of the strata's sizes. None gets more than it has."""
    weights = {one: math.sqrt(count) for one, count in posts.items() if one.source}
    weights[Stratum()] = sum(weights.values()) or 1
    drawn = {one: min(count, _LEAST_OF_A_STRATUM) for one, count in posts.items()}
    claims = [(count / weights[one], one.order, one) for one, count in drawn.items() if count < posts[one]]
    heapq.heapify(claims)
    left = size - sum(drawn.values())
    while claims and left > 0:
        one = heapq.heappop(claims)[2]
        drawn[one], left = drawn[one] + 1, left - 1
        if drawn[one] < posts[one]:
            heapq.heappush(claims, (drawn[one] / weights[one], one.order, one))
    return drawn


def precision(samples: Iterable[tuple[Stratum, Sample]], sources: Collection[str]) -> Estimate | None:
    """None if those sources labelled nothing."""
    own = [sample for stratum, sample in samples if stratum.source in sources]
    return share_of_yes(own) if own else None


def recall(samples: Collection[tuple[Stratum, Sample]], sources: Collection[str] = AUTOMATION) -> Estimate:
    own = [sample for stratum, sample in samples if stratum.source in sources]
    return share_among_yes(own, [sample for stratum, sample in samples if stratum.source not in sources])


def accuracy(samples: Iterable[tuple[Stratum, Sample]], sources: Collection[str] = AUTOMATION) -> Estimate:
    """The share of all posts that those sources rightly labelled, or rightly left."""
    return share_of_yes([sample if stratum.source in sources else sample.opposite() for stratum, sample in samples])


def _rounded(found: Estimate) -> dict[str, float | None]:
    """The interval is rounded outwards."""
    low, high = math.floor(round(found.low * 1e6, 3)) / 1e6, math.ceil(round(found.high * 1e6, 3)) / 1e6
    return {"estimate": None if found.estimate is None else round(found.estimate, 6), "low": low, "high": high}


@dataclass(frozen=True)
class Audit:
    id: str
    label: str
    days: Days
    samples: Mapping[Stratum, Sample]
    unsure: int = 0
    scored_ms: int | None = None
    has_all_posts: bool = True
    """Otherwise it can say nothing of what was missed."""

    @property
    def size(self) -> int:
        return sum(sample.drawn for sample in self.samples.values())

    @property
    def judged(self) -> int:
        return sum(sample.yes + sample.no for sample in self.samples.values())

    def with_verdicts(self, verdicts: Iterable[tuple[Stratum, str]], now_ms: int) -> "Audit":
        counts = Counter(verdicts)
        samples = {one: own._replace(yes=counts[one, YES], no=counts[one, NO]) for one, own in self.samples.items()}
        return replace(self, samples=samples, unsure=sum(counts[one, UNSURE] for one in samples), scored_ms=now_ms)

    def supposing(self, right: float) -> "Audit":
        """If that share of the labels turns out right, and no unlabelled post deserves one."""
        yes = {one: round(own.drawn * right) if one.source else 0 for one, own in self.samples.items()}
        samples = {one: own._replace(yes=yes[one], no=own.drawn - yes[one]) for one, own in self.samples.items()}
        return replace(self, samples=samples)

    def precision_by_source(self) -> dict[str, Estimate]:
        found = {source: precision(self.samples.items(), [source]) for source in (*AUTOMATION, MANUAL, UNKNOWN)}
        return {source: estimate for source, estimate in found.items() if estimate}

    def precision_by_detector(self) -> dict[Stratum, Estimate]:
        named = sorted((one for one in self.samples if one.detector), key=lambda one: one.order)
        return {one: share_of_yes([self.samples[one]]) for one in named}

    @property
    def recall(self) -> Estimate | None:
        return recall(self.samples.items()) if self.has_all_posts else None

    @property
    def accuracy(self) -> Estimate | None:
        return accuracy(self.samples.items()) if self.has_all_posts else None

    @property
    def caveat(self) -> str | None:
        """What may make its recall and its accuracy false."""
        posts = sum(sample.population for one, sample in self.samples.items() if one.source == UNKNOWN)
        if not (posts and self.has_all_posts):
            return None
        return f"Rules and models get no credit for {counted(posts, 'post')} whose label has no recorded source."

    def as_json(self) -> dict[str, Any]:
        label, by_source, by_detector = {"label": self.label}, self.precision_by_source(), self.precision_by_detector()
        unjudged = self.size - self.judged - self.unsure
        return {
            "precision": [label | {"source": source} | _rounded(found) for source, found in by_source.items()],
            "precisionByDetector": [label | one._asdict() | _rounded(found) for one, found in by_detector.items()],
            "recall": [label | _rounded(self.recall)] if self.recall else [],
            "accuracy": [label | _rounded(self.accuracy)] if self.accuracy else [],
            "items": {"drawn": self.size, "judged": self.judged, "unsure": self.unsure, "unjudged": unjudged},
        }


def newest_of(audits: Sequence[Audit], days: Days) -> list[Audit]:
    """The scored audits that reach into the days. Of those of one label that overlap, the one scored last."""
    kept: list[Audit] = []
    for audit in sorted(audits, key=lambda one: -(one.scored_ms or 0)):
        is_replaced = any(other.label == audit.label and other.days.overlaps(audit.days) for other in kept)
        if audit.scored_ms and audit.days.overlaps(days) and not is_replaced:
            kept.append(audit)
    return sorted(kept, key=lambda one: (one.label, one.days.first))
