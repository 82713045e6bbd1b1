"""95% intervals for what a stratified sample says of all posts.

Each stratum gets the exact hypergeometric interval. They are combined by the method of variance estimates recovery
(MOVER; Zou and Donner, 2008), and for a ratio by Fieller's argument (Donner and Zou, 2012).
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from uth_reporting.decisions.figures import interval, percent

_TAIL = 0.025
_STEPS = 100_000
"""Into which a share from 0 to 1 is divided."""


class Sample(NamedTuple):
    """Of one stratum. Those that were drawn and are neither `yes` nor `no` could be either."""

    population: int
    drawn: int
    yes: int
    no: int

    def opposite(self) -> "Sample":
        return self._replace(yes=self.no, no=self.yes)


class Estimate(NamedTuple):
    estimate: float | None
    """None if a stratum has no verdict, or the share is one of nothing."""
    low: float
    high: float

    def __str__(self) -> str:
        return f"{'not known' if self.estimate is None else percent(self.estimate)} ({interval(self.low, self.high)})"

    def opposite(self) -> "Estimate":
        return Estimate(None if self.estimate is None else 1 - self.estimate, 1 - self.high, 1 - self.low)


def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)


def _chance_of_at_least(found: int, drawn: int, marked: int, population: int) -> float:
    others, ways = population - marked, _log_choose(population, drawn)
    possible = range(max(found, drawn - others), min(drawn, marked) + 1)
    return sum(math.exp(_log_choose(marked, one) + _log_choose(others, drawn - one) - ways) for one in possible)


@cache
def _fewest(found: int, drawn: int, population: int) -> int:
    """The fewest marked posts in the population with which so many could well be drawn."""
    counts = range(found, population - (drawn - found) + 1)
    return found + bisect_left(counts, True, key=lambda one: _chance_of_at_least(found, drawn, one, population) > _TAIL)


class _Total(NamedTuple):
    """A number of posts, and how far its interval reaches from it to one side."""

    posts: float
    margin: float


def _least(samples: Iterable[Sample]) -> _Total:
    """Of the posts that are `yes`, if every doubt is a `no`."""
    pairs = [
        (one.population * one.yes / one.drawn, _fewest(one.yes, one.drawn, one.population)) if one.drawn else (0, 0)
        for one in samples
    ]
    return _Total(sum(count for count, _ in pairs), math.hypot(*(count - low for count, low in pairs)))


def _most(samples: list[Sample]) -> _Total:
    """The same, if every doubt is a `yes`."""
    others = _least(one.opposite() for one in samples)
    return _Total(sum(one.population for one in samples) - others.posts, others.margin)


def _weighted(samples: list[Sample]) -> float | None:
    if all(one.yes + one.no for one in samples):
        return sum(one.population * one.yes / (one.yes + one.no) for one in samples)
    return None


def share_of_yes(samples: list[Sample]) -> Estimate:
    whole, least, most, count = (
        sum(one.population for one in samples),
        _least(samples),
        _most(samples),
        _weighted(samples),
    )
    low, high = (least.posts - least.margin) / whole, (most.posts + most.margin) / whole
    return Estimate(None if count is None else count / whole, max(0.0, low), min(1.0, high))


def _first_share(holds: Callable[[float], bool]) -> float:
    return min(1.0, bisect_left(range(_STEPS + 1), True, key=lambda step: holds(step / _STEPS)) / _STEPS)


def _lowest_part(part: _Total, rest: _Total) -> float:
    """The least share s for which (1 - s) * part - s * rest may be 0."""

    def is_possible(share: float) -> bool:
        margin = math.hypot((1 - share) * part.margin, share * rest.margin)
        return (1 - share) * part.posts - share * rest.posts <= margin

    return _first_share(is_possible)


def share_among_yes(part: list[Sample], rest: list[Sample]) -> Estimate:
    """Of all the posts that are `yes`, the share that lies in the strata of `part`."""
    low, high = _lowest_part(_least(part), _most(rest)), 1 - _lowest_part(_least(rest), _most(part))
    own, other = _weighted(part), _weighted(rest)
    if own is None or other is None or not own + other:
        return Estimate(None, low, high)
    share = own / (own + other)
    return Estimate(share, min(low, share), max(high, share))
