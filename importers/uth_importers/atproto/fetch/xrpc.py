"""Calls to the servers of AT Protocol."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import httpx

from uth_idl.text import printable
from uth_importers import fields
from uth_importers.fields import Object
from uth_net.public_web import PublicWeb, WebError, json_object


class Declined(WebError):
    """The server understood a call, and said no."""

    def __init__(self, host: str, method: str, status: int, name: str, message: str = "") -> None:
        super().__init__(f"{host} declined {method} ({f'{status} {printable(name[:60])}'.strip()})")
        self.status, self.name, self.message = status, name, message


class Server(NamedTuple):
    web: PublicWeb
    url: str

    def query(self, method: str, params: Object, headers: dict[str, str] | None = None) -> Object:
        return self._call("GET", method, params=params, headers=headers)

    def procedure(self, method: str, body: Object | None, headers: dict[str, str] | None = None) -> Object:
        return self._call("POST", method, json=body, headers=headers)

    def _request(self, verb: str, method: str, **parts: Any) -> httpx.Response:
        return self.web.request(verb, f"{self.url}/xrpc/{method}", **parts)

    def _call(self, verb: str, method: str, **parts: Any) -> Object:
        reply = self._request(verb, method, **parts)
        if not reply.is_client_error:
            return json_object(reply)
        try:
            body = fields.as_object(reply.json())
            name, message = fields.optional_text(body, "error"), fields.optional_text(body, "message")
        except (ValueError, RecursionError, fields.Skip):
            name = message = ""
        raise Declined(reply.url.host, method, reply.status_code, name, message)


class Page(NamedTuple):
    items: list[Any]
    cursor: str | None
    """From where to ask for what came after these."""


def pages(ask: Callable[[Object], Object], key: str, cursor: str | None = None) -> Iterator[Page]:
    """The lists under `key` that are not empty. `ask` is given the parameter for the cursor."""
    seen = {cursor}
    while True:
        reply = ask({"cursor": cursor} if cursor else {})
        items, following = reply.get(key), fields.optional_text(reply, "cursor")
        if not isinstance(items, list):
            raise WebError(f"a server's reply has no list of {key}")
        if not items:  # some servers then give the cursor of the very start
            return
        if following and following in seen:
            raise WebError(f"a server's pages of {key} go round in a circle")
        yield Page(items, following or cursor)
        if not following:
            return
        seen.add(cursor := following)
