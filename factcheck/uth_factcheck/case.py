"""What is to be checked."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

from uth_factcheck.records import CheckedPost, Verdict
from uth_idl.errors import Refused
from uth_idl.ids import parse_id, stable_id
from uth_importers.atproto.subjects import author_in
from uth_importers.verdicts.post_ids import IdKind

MAX_TEXT_LENGTH, MAX_IMAGES, MAX_IMAGE_BYTES = 25_000, 4, 5_000_000
VIDEO = "a video"

_IMAGE_TYPES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF....WEBP": "image/webp",
}


class Image(NamedTuple):
    data: bytes
    media_type: str

    @classmethod
    def of(cls, data: bytes, name: str) -> Self:
        if len(data) > MAX_IMAGE_BYTES:
            raise Refused(f"{name} is larger than {MAX_IMAGE_BYTES:,} bytes")
        for start, media_type in _IMAGE_TYPES.items():
            if re.match(start, data, re.DOTALL):
                return cls(data, media_type)
        raise Refused(f"{name} is not a PNG, JPEG, GIF or WebP image")

    @classmethod
    def read(cls, file: Path) -> Self:
        with file.open("rb") as stream:
            return cls.of(stream.read(MAX_IMAGE_BYTES + 1), str(file))


class PostId(NamedTuple):
    """As the input datasets write it. It is empty for a claim that is no post."""

    text: str = ""
    kind: IdKind = IdKind.NUMBER
    author: str = ""
    """Where the post's name tells."""

    @classmethod
    def of(cls, name: str, *, text_ids: bool = False) -> Self:
        """From a number or an at:// URI, or with `text_ids` from any text."""
        if not text_ids and not re.fullmatch("[0-9]+|at://.*", name):
            raise Refused(f"{name[:80]!r} is not the id of a post; write a number, or an at:// URI")
        number = parse_id(name, text_ids=text_ids)
        if text_ids:
            return cls(name, IdKind.TEXT, author_in(name))
        return cls(str(number), IdKind.NUMBER if name.isdecimal() else IdKind.HASH, author_in(name))

    @classmethod
    def in_verdict(cls, verdict: Verdict) -> Self:
        return cls(verdict.target_tweet_id, verdict.id_kind, verdict.author_in_id)

    @property
    def number(self) -> int:
        """By which the import knows the post."""
        return stable_id(self.text) if self.kind is IdKind.TEXT else int(self.text)


@dataclass(frozen=True)
class Case:
    text: str
    request: str = ""
    """What the summoner asked for."""
    thread: tuple[str, ...] = ()
    """The posts above it, oldest first."""
    quoted: str = ""
    """The post that it quotes, or the card of its link. Like the thread, these are not its author's words."""
    images: tuple[Image, ...] = ()
    has_video: bool = False
    """The same as `VIDEO` in `not_shown`."""
    cutoff: date | None = None
    post_id: PostId = field(default_factory=PostId)
    post: CheckedPost | None = None
    quoted_images: int = 0
    """So many of the images, at the end, are those of the post that it quotes."""
    not_shown: tuple[str, ...] = ()
    """In words, the parts of the post that no judge gets to see."""
    asked_by: str = ""
    """The summoner's account."""

    def __post_init__(self) -> None:
        if self.has_video and VIDEO not in self.not_shown:
            object.__setattr__(self, "not_shown", (*self.not_shown, VIDEO))
        if not self.text.strip() and not self.images:
            raise Refused("there is nothing to check: the claim is empty")
        if max(len(self.text), len(self.request)) > MAX_TEXT_LENGTH:
            raise Refused(f"a claim or a request can have at most {MAX_TEXT_LENGTH:,} characters")
        if len(self.images) > MAX_IMAGES:
            raise Refused(f"at most {MAX_IMAGES} images can be checked")
        if re.search("[\ud800-\udfff]", "".join([self.text, self.request, self.quoted, *self.thread])):
            raise Refused("the claim or the request is not valid Unicode text")
