"""What the jobs need of a file system, beside what Spark reads and writes for them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

_WHOLE = 1 << 30
COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
"""By the ending of a text file's name."""


def compression_of(location: str) -> str | None:
    return COMPRESSIONS.get(location.rpartition(".")[2].lower())


class Entry(NamedTuple):
    location: str
    is_folder: bool

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]


class Files(ABC):
    @abstractmethod
    def find(self, location: str) -> Entry | None: ...

    @abstractmethod
    def children(self, location: str) -> list[Entry]:
        """In order of name. A folder that does not exist has none."""

    @abstractmethod
    def head(self, location: str, limit: int) -> bytes:
        """The first bytes of a file, unpacked if its name says that it is compressed."""

    @abstractmethod
    def tail(self, location: str, limit: int) -> bytes:
        """The last bytes of a file, as they are stored."""

    @abstractmethod
    def create(self, location: str, data: bytes = b"", *, overwrite: bool) -> None:
        """Without `overwrite`, this is atomic where the store allows it, and raises FileExistsError."""

    @abstractmethod
    def delete(self, location: str) -> None:
        """A file, or a folder with all in it. It need not exist."""

    def read(self, location: str) -> bytes | None:
        return self.head(location, _WHOLE) if self.find(location) else None
