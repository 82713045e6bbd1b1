"""Finds the accounts that a person is compared with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from uth_idl.cohorts import PERCENTILES, cohorts_of
from uth_idl.structs import Record
from uth_reporting.percentages import is_above_100, of_hundredths

PeerIndex = Mapping[tuple[str, str, str, str], Record]
_FIGURES = ("mean", *(f"p{percent}" for percent in PERCENTILES))


def index_rates(rates: Iterable[Record] | None) -> PeerIndex:
    """Leaves out a cohort that has a figure above 100%."""
    possible = (rate for rate in rates or () if not any(is_above_100(getattr(rate, name), 10_000) for name in _FIGURES))
    return {(rate.kind, rate.label, rate.followers, rate.posts): rate for rate in possible}


@dataclass(frozen=True)
class Peers:
    """A month's `UthPeerRates`, and the follower count of the person whom the report is about."""

    index: PeerIndex = field(default_factory=dict)
    followers: int | None = None

    def comparison(self, kind: str, label: str, posts: int, own_rate: str) -> dict[str, Any] | None:
        """With the most alike cohort that is large enough to be shown."""
        for follower_class, volume in cohorts_of(self.followers, posts):
            if rates := self.index.get((kind, label, follower_class, volume)):
                cohort = {"followers": follower_class, "posts": volume, "accounts": str(rates.accounts)}
                return cohort | {"rate": own_rate} | {name: of_hundredths(getattr(rates, name)) for name in _FIGURES}
        return None
