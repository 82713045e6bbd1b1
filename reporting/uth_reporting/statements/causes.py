"""The notices and the orders that lead to decisions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from uth_reporting.statements.categories import FOR_NOTICES, FOR_ORDERS, Topic

MEMBER_STATES = "AT BE BG CY CZ DE DK EE EL ES FI FR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK".split()  # noqa: SIM905
"""As Eurostat writes them."""


class Notice(NamedTuple):
    received_ms: int
    topic: Topic
    items: int | None
    is_trusted: bool
    is_automated: bool | None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Notice":
        topic = Topic.of(row["category"], row["keyword"], FOR_NOTICES)
        return cls(row["receivedAtMsec"], topic, row["items"], bool(row["isTrustedFlagger"]), row["isAutomated"])


class Order(NamedTuple):
    received_ms: int
    topic: Topic
    items: int | None
    country: str
    is_for_information: bool
    acknowledged_ms: int | None
    done_ms: int | None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Order":
        country = {"GR": "EL"}.get(row["country"].upper(), row["country"].upper())
        if country not in MEMBER_STATES:
            raise ValueError("country is not the two letters of a Member State")
        times = row["acknowledgedAtMsec"], row["doneAtMsec"]
        if any(time is not None and time < row["receivedAtMsec"] for time in times):
            raise ValueError("a time is before receivedAtMsec")
        topic = Topic.of(row["category"], row["keyword"], FOR_ORDERS)
        return cls(row["receivedAtMsec"], topic, row["items"], country, bool(row["isForInformation"]), *times)


Causes = Mapping[str, Notice | Order]
"""By the `ledBy` that names each."""
