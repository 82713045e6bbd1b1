"""`[atproto]`: how a labeler's labels are fetched and imported, and whether its users sign in."""

import re
from dataclasses import dataclass

from uth_idl.ids import DID
from uth_idl.sources import STORED
from uth_idl.tomlfile import require_among


@dataclass(frozen=True)
class SourceRule:
    """The source of the AT Protocol labels that meet every condition that is set."""

    source: str
    labeler: str | None = None
    tool: str | None = None
    comment_prefix: str | None = None
    label: str | None = None
    created_by: str | None = None

    def __post_init__(self) -> None:
        require_among("source", self.source, STORED)
        if not (self.labeler or self.tool or self.comment_prefix or self.label or self.created_by):
            raise ValueError("a rule needs a labeler, a label, a created_by, a tool or a comment_prefix")
        if self.created_by is not None and not re.fullmatch(DID, self.created_by):
            raise ValueError("created_by must be a DID, like did:plc:..., and not a handle")


@dataclass(frozen=True)
class AtprotoSettings:
    sources: tuple[SourceRule, ...] = ()
    post_url: str = "https://bsky.app/profile/{did}/post/{key}"
    sign_in: bool = False
    plc_url: str = "https://plc.directory"
    handle_resolver: str | None = None
    allow_loopback: bool = False

    def __post_init__(self) -> None:
        for name in ("plc_url", "handle_resolver"):
            if (url := getattr(self, name)) is not None and not re.match(r"https?://[^/]", url):
                raise ValueError(f"{name} must be a web address")
