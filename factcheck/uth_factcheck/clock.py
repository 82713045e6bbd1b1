"""The time of day, for verdicts and for the bot."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
