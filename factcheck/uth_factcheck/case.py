"""What is to be checked."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

from uth_factcheck.records import CheckedPost
from uth_idl.errors import Refused

MAX_TEXT_LENGTH, MAX_IMAGES, MAX_IMAGE_BYTES = 25_000, 4, 5_000_000

_IMAGE_TYPES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


class Image(NamedTuple):
    data: bytes
    media_type: str

    @classmethod
    def of(cls, data: bytes, name: str) -> Self:
        if len(data) > MAX_IMAGE_BYTES:
            raise Refused(f"{name} is larger than {MAX_IMAGE_BYTES:,} bytes")
        for start, media_type in _IMAGE_TYPES.items():
            if data.startswith(start):
                return cls(data, media_type)
        raise Refused(f"{name} is not a PNG, JPEG, GIF or WebP image")

    @classmethod
    def read(cls, file: Path) -> Self:
        with file.open("rb") as stream:
            return cls.of(stream.read(MAX_IMAGE_BYTES + 1), str(file))


@dataclass(frozen=True)
class Case:
    text: str
    request: str = ""
    """What the summoner asked for."""
    thread: tuple[str, ...] = ()
    """The posts above it, oldest first, and one that it quotes."""
    images: tuple[Image, ...] = ()
    cutoff: date | None = None
    post_id: int | None = None
    post: CheckedPost | None = None

    def __post_init__(self) -> None:
        if not self.text.strip() and not self.images:
            raise Refused("there is nothing to check: the claim is empty")
        if max(len(self.text), len(self.request)) > MAX_TEXT_LENGTH:
            raise Refused(f"a claim or a request can have at most {MAX_TEXT_LENGTH:,} characters")
        if len(self.images) > MAX_IMAGES:
            raise Refused(f"at most {MAX_IMAGES} images can be checked")
        if any("\ud800" <= letter <= "\udfff" for text in (self.text, self.request, *self.thread) for letter in text):
            raise Refused("the claim or the request is not valid Unicode text")
