"""What the listener needs of a platform, and what the platforms share."""

import os
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Protocol

import httpx

from uth_factcheck import clock
from uth_factcheck.bot.mentions import Mention, News
from uth_factcheck.case import MAX_IMAGE_BYTES, MAX_IMAGES, Case, Image
from uth_idl.errors import Refused
from uth_net.public_web import PublicWeb, WebError

MOST_PARENTS = 5
_LONGEST_WAIT = timedelta(days=1)


class Gone(WebError):
    """The post was deleted, or is hidden from the bot."""


class NotNow(WebError):
    """The platform did nothing, and may do it later."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class LockedOut(NotNow):
    """The platform refuses the bot whatever it asks, until the operator sees to it. No mention is to blame."""


class Platform(Protocol):
    name: str
    account: str
    """The bot's own."""

    def news(self, position: str | None, since: datetime) -> News: ...

    def case_of(self, mention: Mention) -> Case: ...

    def reply(self, mention: Mention, text: str, link: str) -> str:
        """Gives the reply's id."""

    def delete(self, reply_id: str) -> None:
        """One that is gone already is no failure."""


def open_web(*, allow_loopback: bool) -> PublicWeb:
    return PublicWeb(allow_loopback=allow_loopback, seconds=30, max_bytes=MAX_IMAGE_BYTES)


def from_environment(*names: str) -> list[str]:
    if missing := [name for name in names if not os.environ.get(name, "").strip()]:
        raise Refused(f"the bot signs in with {', '.join(names)}; set {', '.join(missing)}")
    return [os.environ[name].strip() for name in names]


def require_no_outage(reply: httpx.Response, reset_header: str) -> None:
    """The header gives the end of a rate limit in epoch seconds. A write that fails may have been done all the same."""
    if reply.is_server_error and reply.request.method == "GET":
        raise NotNow(f"{reply.url.host} answered with status {reply.status_code}")
    if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
        reset = reply.headers.get(reset_header, "")
        seconds = float(reset) - clock.now().timestamp() if reset.isdecimal() else 0
        raise NotNow(f"{reply.url.host} limits the rate", min(seconds, _LONGEST_WAIT.total_seconds()))


def images_at(web: PublicWeb, urls: Iterable[str]) -> tuple[Image, ...]:
    """One that cannot be had stops the check, since a post without its image may say something else."""
    try:
        replies = [web.request("GET", url) for url in list(urls)[:MAX_IMAGES]]
    except WebError as error:  # as Unreachable, it would hold up every later mention
        raise Gone(f"an image of the post cannot be fetched: {error}") from error
    return tuple(Image.of(reply.content, "an image of the post") for reply in replies)
