"""A lock on a file system that frees nothing when its holder dies.

Each holder creates the next numbered file, which only one contender can do, and rewrites it while it lives. A contender
that sees no change for the whole term takes the next number. It goes by its own clock, so no two clocks need agree.
"""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from uth_idl.errors import Busy, UthError
from uth_jobs.engine.files import Files

log = logging.getLogger(__name__)

_FOLDER = "_locks"
_FREE = b"free"
_RENEWALS_A_TERM = 12
_TRIES_TO_FREE = 3


class Lease:
    def __init__(self, files: Files, warehouse: str, seconds: int) -> None:
        self.files, self.warehouse, self.seconds = files, warehouse, seconds
        self._number: int | None = None

    def _file(self, number: int) -> str:
        return f"{self.warehouse}/{_FOLDER}/{number}"

    def _numbers(self) -> list[int]:
        names = (entry.name for entry in self.files.children(f"{self.warehouse}/{_FOLDER}"))
        return sorted(int(name) for name in names if name.isdigit())

    def _taken(self) -> UthError:
        return Busy(f"another run is writing to {self.warehouse}; try again when it has ended")

    def _sign_of_life(self, number: int) -> bytes | None:
        try:
            return self.files.read(self._file(number))
        except UthError:  # it was rewritten under the reader
            return uuid.uuid4().bytes

    def _wait_until_dead(self, number: int) -> None:
        seen = self._sign_of_life(number)
        if seen == _FREE:
            return
        log.info("the warehouse is locked; waiting up to %d s for a sign of life from that run", self.seconds)
        deadline = time.monotonic() + self.seconds
        while time.monotonic() < deadline:
            time.sleep(min(1, self.seconds / _RENEWALS_A_TERM))
            if (now := self._sign_of_life(number)) == _FREE:
                return
            if now != seen:
                raise self._taken()
        log.warning("the run that held the lock has been silent for %d s, so this one takes over", self.seconds)

    def _renew(self, number: int, *, is_new: bool = False) -> None:
        self.files.create(self._file(number), uuid.uuid4().hex.encode(), overwrite=not is_new)

    def _acquire(self) -> int:
        earlier = self._numbers()
        if earlier:
            self._wait_until_dead(earlier[-1])
        number = max(earlier, default=0) + 1
        try:
            self._renew(number, is_new=True)
        except FileExistsError as error:
            raise self._taken() from error
        if self._numbers()[-1] != number:  # others came and went meanwhile, and cleared this number away
            raise self._taken()
        for old in earlier:
            self.files.delete(self._file(old))
        return number

    def require_held(self) -> None:
        """A run that stood still for the whole term must not write when it wakes."""
        if self._number is not None and self._numbers()[-1:] != [self._number]:
            raise UthError(f"this run was silent for so long that another took over {self.warehouse}; run it again")

    def _free(self, number: int) -> None:
        """After a signal, py4j closes the connections of all threads, so a first try can fail."""
        for _ in range(_TRIES_TO_FREE):
            try:
                self.files.create(self._file(number), _FREE, overwrite=True)
                return
            except Exception:
                log.debug("a try to free the lock failed", exc_info=True)
        log.warning("the lock could not be freed; it expires in %d s", self.seconds)

    def _keep_until(self, ended: threading.Event, number: int) -> None:
        """This thread also frees the lock, since a signal can leave the main one with a broken line to the JVM."""
        while not ended.wait(self.seconds / _RENEWALS_A_TERM):
            try:
                self._renew(number)
            except Exception:  # the next renewal may work, and `require_held` guards every write
                log.debug("the lock could not be renewed", exc_info=True)
        self._free(number)

    @contextmanager
    def held(self) -> Iterator[None]:
        number, ended = self._acquire(), threading.Event()
        keeper = threading.Thread(target=self._keep_until, args=(ended, number), daemon=True)
        keeper.start()
        self._number = number
        try:
            yield
        finally:
            self._number = None
            ended.set()
            keeper.join()
