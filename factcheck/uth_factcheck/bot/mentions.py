"""What the bot is asked. Its memory holds these, and can be opened without the fact-checker's extra."""

from typing import Any, NamedTuple

from pydantic import AwareDatetime, BaseModel


class Mention(BaseModel):
    id: str
    author: str
    text: str
    time: AwareDatetime
    parent: str | None
    """The post that it replies to, which is the one to check."""
    reply_refs: dict[str, Any]
    """What the platform needs to put a reply under it."""


class News(NamedTuple):
    mentions: list[Mention]
    position: str | None
    """From where to read the next time."""
