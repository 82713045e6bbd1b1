"""Requests that wait out a rate limit, and are made again after a failure that may pass."""

import logging
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from uth_net.public_web import PublicWeb, Unreachable

log = logging.getLogger(__name__)

PAUSES = (1.0, 4.0)
"""Seconds before each further try, where the host names no time."""

_LONGEST_WAIT = 330
"""A little more than the five minutes over which Bluesky's servers count requests."""

_WAITS_FOR_A_REQUEST = 5
_EPOCH_SECONDS = 10**9
"""Bluesky writes `RateLimit-Reset` as a time, and the standard as the seconds left. Only a time is this large."""


class _NoUse(Exception):
    """Another try would not help."""


def _seconds_asked(reply: httpx.Response) -> float | None:
    for name in ("retry-after", "ratelimit-reset"):
        value = reply.headers.get(name, "")
        if value.isascii() and value.isdigit():
            return float(value) - time.time() + 1 if float(value) > _EPOCH_SECONDS else float(value)
        with suppress(ValueError, OverflowError):
            return parsedate_to_datetime(value).timestamp() - time.time() + 1
    return None


class PatientWeb(PublicWeb):
    """A host that has used up this patience is not asked again, so one that is down costs its wait only once."""

    def __init__(self, *, allow_loopback: bool = False) -> None:
        super().__init__(allow_loopback=allow_loopback, seconds=30)
        self._not_before: dict[str, float] = {}
        self._given_up: dict[str, str] = {}
        self._closed = threading.Event()

    def close(self) -> None:
        """Also ends the waits of other threads."""
        self._closed.set()
        super().close()

    def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        server = "/".join(url.split("/")[:3])
        if server in self._given_up:
            raise Unreachable(self._given_up[server])
        try:
            for pause in PAUSES:
                with suppress(Unreachable):
                    if not (reply := self._within_limit(server, method, url, options)).is_server_error:
                        return reply
                self._sleep(pause)
            return self._within_limit(server, method, url, options)
        except (Unreachable, _NoUse) as error:
            self._given_up[server] = str(error)
            raise Unreachable(str(error)) from error

    def _within_limit(self, server: str, method: str, url: str, options: dict[str, Any]) -> httpx.Response:
        for _ in range(_WAITS_FOR_A_REQUEST):
            self._sleep(self._not_before.get(server, 0) - time.monotonic())
            reply = super().request(method, url, **options)
            is_refused, asked = reply.status_code == 429, _seconds_asked(reply)
            wait = PAUSES[-1] if asked is None else asked
            if (is_refused or reply.headers.get("ratelimit-remaining") == "0") and wait <= _LONGEST_WAIT:
                log.info("waiting %.0f seconds for the rate limit of %s", max(wait, 0), reply.url.host)
                self._not_before[server] = time.monotonic() + wait
            if not is_refused:
                return reply
            if wait > _LONGEST_WAIT:
                break
        raise _NoUse(f"{reply.url.host} takes no more requests for now")

    def _sleep(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise _NoUse("the fetch has ended")
