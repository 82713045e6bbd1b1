"""A folder that only this account can read, and that does not outlast its process for long, however that ends."""

import atexit
import itertools
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock

_PREFIX = "uth-scratch-"
_LOCK = "owner.lock"


def _clear_abandoned() -> None:
    """Those of killed runs. They hold rows of people who may have been erased since."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(filelock.Timeout, OSError), filelock.FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent)


class Scratch:
    def __init__(self) -> None:
        _clear_abandoned()
        self._cleanup, self._numbers = ExitStack(), itertools.count()
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX)))
        self._cleanup.enter_context(filelock.FileLock(self.folder / _LOCK, thread_local=False))
        atexit.register(self.close)

    def close(self) -> None:
        self._cleanup.close()

    def on_close(self, action: Callable[[], object]) -> None:
        self._cleanup.callback(action)

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def link(self, target: str, suffix: str = "") -> str:
        """A plain name for a path. Sail misreads a space, a % or a glob character in one, and finds no rows."""
        path = self.new_path(suffix)
        path.symlink_to(target)
        return str(path)
