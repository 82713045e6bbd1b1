"""Fetches pages from the public web, as an honest robot."""

import time
from collections.abc import Callable

import httpx
from protego import Protego

from uth_factcheck.evidence.pages import Page
from uth_factcheck.evidence.reading import page_of_html, unwrapped_lines
from uth_net.public_web import PublicWeb, WebError

ROBOT = "uth-factcheck"
SECONDS, MAX_BYTES = 8, 512 * 1024
_MOST_REDIRECTS, _ROBOTS_SECONDS = 5, 3_600


def _html_of(reply: httpx.Response) -> bytes | str:
    """A page that was cut may end inside a character, and would then be taken for another encoding."""
    if reply.charset_encoding:
        return reply.text
    return reply.content.rpartition(b"<")[0] if len(reply.content) == MAX_BYTES else reply.content


class Fetcher:
    def __init__(self, about_url: str | None = None, *, allow_loopback: bool = False) -> None:
        self._web = PublicWeb(allow_loopback=allow_loopback, seconds=SECONDS, max_bytes=MAX_BYTES)
        self._allows_http = allow_loopback
        self._agent = f"{ROBOT} (an automated fact-checker{f'; +{about_url}' if about_url else ''})"
        self._robots: dict[str, Protego] = {}
        self._robots_since = time.monotonic()

    def close(self) -> None:
        self._web.close()

    def fetch(self, url: str, seconds: float = SECONDS) -> Page:
        """Raises WebError. The seconds are for all of it: robots.txt, redirects and the page."""
        deadline = time.monotonic() + seconds
        reply = self._follow(url, deadline, lambda step: self._require_permission(step, deadline))
        if not reply.is_success:
            raise WebError(f"{reply.url.host} answered with status {reply.status_code}")
        kind = reply.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
        if kind == "text/plain":
            return Page(str(reply.url), unwrapped_lines(reply.text))
        if kind in ("text/html", "application/xhtml+xml") and (page := page_of_html(str(reply.url), _html_of(reply))):
            return page
        raise WebError(f"{reply.url.host} gave no readable text")

    def _follow(self, url: str, deadline: float, before: Callable[[httpx.URL], None]) -> httpx.Response:
        try:
            step = httpx.URL(url)
            for _ in range(_MOST_REDIRECTS + 1):
                if step.scheme == "http" and not self._allows_http:
                    step = step.copy_with(scheme="https")
                before(step)
                reply = self._web.start_of(str(step), self._agent, deadline - time.monotonic())
                if not reply.has_redirect_location:
                    return reply
                step = step.join(reply.headers["location"])
        except (httpx.InvalidURL, ValueError) as error:
            raise WebError("that is not a valid web address") from error
        raise WebError(f"{step.host} redirects further than is followed")

    def _require_permission(self, url: httpx.URL, deadline: float) -> None:
        if time.monotonic() - self._robots_since > _ROBOTS_SECONDS:
            self._robots, self._robots_since = {}, time.monotonic()
        address = str(url.join("/robots.txt"))
        if address not in self._robots:
            self._robots[address] = self._rules_at(address, deadline)
        if not self._robots[address].can_fetch(str(url), ROBOT):
            raise WebError(f"the robots.txt of {url.host} forbids that page")

    def _rules_at(self, address: str, deadline: float) -> Protego:
        """By RFC 9309, a file that is not there allows everything, and one that fails allows nothing."""
        reply = self._follow(address, deadline, lambda step: None)
        if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise WebError(f"the robots.txt of {reply.url.host} cannot be read")
        return Protego.parse(reply.content.decode("utf-8-sig", "replace") if reply.is_success else "")
