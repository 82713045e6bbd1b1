"""Requests to hosts that strangers chose: to public addresses only, and with a bound on a reply's size and time.

A name is looked up once for a connection, and the connection goes to an address that was checked. This needs httpx.
"""

import socket
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any, Self

import httpcore
import httpx

from uth_idl.errors import UthError
from uth_net import USER_AGENT

Address = IPv4Address | IPv6Address

_LOOPBACK = (ip_address("127.0.0.1"), ip_address("::1"))
_GLOBAL_UNICAST, _NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")
_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}  # a small compressed reply can unpack to any size
_CONNECTION_FAILURES = (httpcore.NetworkError, httpcore.ProtocolError, OSError)

_deadline: ContextVar[float] = ContextVar("deadline")


class WebError(UthError):
    """A request was not made, or its reply cannot be used. The message is for the operator."""


class Unreachable(WebError):
    """The host gave no whole reply in time. It may do so later."""


def is_public(address: Address) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged by that."""
    if isinstance(address, IPv6Address):
        if wrapped := address.ipv4_mapped or address.sixtofour:
            return is_public(wrapped)
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast


def _not_allowed(host: str) -> WebError:
    return WebError(f"{host} is not asked, since it is not https on a public address")


def _seconds_left() -> float:
    if (left := _deadline.get() - time.monotonic()) <= 0:
        raise httpcore.TimeoutException
    return left


class _TimedStream(httpcore.NetworkStream):
    """A time-out for each read would let a host that sends a byte now and then go on for ever."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, timeout or _seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, timeout or _seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _TimedStream(self._stream.start_tls(ssl_context, server_hostname, _seconds_left()))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _CheckedBackend(httpcore.SyncBackend):
    def __init__(self, allows: Callable[[Address], bool]) -> None:
        self._allows = allows

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore.NetworkStream:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        places = [(str(place[0]), int(place[1])) for *_, place in found]
        if not all(self._allows(ip_address(address)) for address, _ in places):
            raise _not_allowed(host)
        for tried, place in enumerate(places[:-1]):
            try:
                return _TimedStream(super().connect_tcp(*place, _seconds_left() / (len(places) - tried)))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _TimedStream(super().connect_tcp(*places[-1], _seconds_left()))


@contextmanager
def _reaching(host: str, seconds: float) -> Iterator[None]:
    try:
        yield
    except httpcore.TimeoutException as error:
        raise Unreachable(f"{host} gave no whole reply in {seconds:g} seconds") from error
    except _CONNECTION_FAILURES as error:
        raise Unreachable(f"{host} cannot be reached, or no safe connection to it can be made") from error


@contextmanager
def _valid_address() -> Iterator[None]:
    try:
        yield
    except (httpx.InvalidURL, ValueError, OverflowError) as error:
        raise WebError("an address that was given is not a valid web address") from error


class Channel:
    """A connection that was upgraded to another protocol. Whoever reads it bounds how much, and closes it."""

    def __init__(self, host: str, reply: httpcore.Response, seconds: float) -> None:
        self.host, self._seconds, self.close = host, seconds, reply.close
        self._stream: httpcore.NetworkStream = reply.extensions["network_stream"]

    def read(self, seconds: float) -> bytes | None:
        """None if nothing came in that time, and no bytes at the end."""
        with _reaching(self.host, seconds):
            try:
                return self._stream.read(1 << 16, seconds) if seconds > 0 else None
            except httpcore.ReadTimeout:
                return None

    def write(self, data: bytes) -> None:
        with _reaching(self.host, self._seconds):
            self._stream.write(data, self._seconds)


class PublicWeb:
    """Threads may share one. It keeps no cookie and uses no proxy.

    `allow_loopback` is for tests: it adds 127.0.0.1 and ::1, and plain http to those alone.
    """

    def __init__(self, *, allow_loopback: bool = False, seconds: float = 15, max_bytes: int = 4 << 20) -> None:
        self.seconds, self.max_bytes = seconds, max_bytes
        own = _LOOPBACK if allow_loopback else ()
        checked = _CheckedBackend(lambda address: address in own or is_public(address))
        limits: dict[str, Any] = {"max_connections": None, "max_keepalive_connections": 64, "keepalive_expiry": 2}
        self._pools = {"https": httpcore.ConnectionPool(httpx.create_ssl_context(), network_backend=checked, **limits)}
        if own:
            self._pools["http"] = httpcore.ConnectionPool(network_backend=_CheckedBackend(own.__contains__), **limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def request(
        self, method: str, url: str, *, headers: Mapping[str, str] | None = None, redirects: int = 3, **parts: Any
    ) -> httpx.Response:
        """`parts` are those of `httpx.Request`, such as `params` and `json`. The reply may have any status.

        Only a GET with no headers of its own follows a redirect, so that no secret goes to a second host.
        """
        _deadline.set(time.monotonic() + self.seconds)
        with _valid_address():
            reply = self._send(httpx.Request(method, url, headers=_HEADERS | dict(headers or {}), **parts))
            for _ in range(redirects if method == "GET" and not headers else 0):
                if reply.has_redirect_location:
                    following = reply.url.join(reply.headers["location"])
                    reply = self._send(httpx.Request("GET", following, headers=_HEADERS))
        if reply.has_redirect_location:
            raise WebError(f"{reply.url.host} redirects further than is followed")
        return reply

    def start_of(self, url: str, user_agent: str, seconds: float) -> httpx.Response:
        """One GET. A redirect is given back and not followed, and a long body is cut at `max_bytes`."""
        _deadline.set(time.monotonic() + seconds)
        with _valid_address():
            return self._send(httpx.Request("GET", url, headers=_HEADERS | {"User-Agent": user_agent}), may_cut=True)

    def _send(self, request: httpx.Request, *, may_cut: bool = False) -> httpx.Response:
        url, host = request.url, request.url.host or "an address with no host"
        if url.scheme not in self._pools or not url.host:
            raise _not_allowed(host)
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        sent = httpcore.Request(request.method, target, headers=request.headers.raw, content=request.read())
        with _reaching(host, self.seconds):
            reply = self._pools[url.scheme].handle_request(sent)
            if reply.status == 101 and "upgrade" in request.headers:
                return httpx.Response(101, request=request, extensions={"channel": Channel(host, reply, self.seconds)})
            with closing(reply):
                body = self._body(host, reply, may_cut)
        return httpx.Response(reply.status, headers=reply.headers, content=body, request=request)

    def _body(self, host: str, reply: httpcore.Response, may_cut: bool) -> bytes:
        if httpx.Headers(reply.headers).get("content-encoding", "identity") != "identity":
            raise WebError(f"{host} compressed its reply, though asked not to")
        body = bytearray()
        for chunk in reply.iter_stream():
            body += chunk
            if len(body) > self.max_bytes:
                if may_cut:
                    return bytes(body[: self.max_bytes])
                raise WebError(f"the reply of {host} is longer than {self.max_bytes:,} bytes")
        return bytes(body)


def channel_of(reply: httpx.Response) -> Channel | None:
    """For a request with an `Upgrade` header, if the host agreed."""
    return reply.extensions.get("channel")


def json_object(reply: httpx.Response) -> dict[str, Any]:
    """The body of a reply that must have succeeded."""
    if not reply.is_success:
        raise WebError(f"{reply.url.host} answered with status {reply.status_code}")
    try:
        found = reply.json()
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise WebError(f"the reply of {reply.url.host} is not a JSON object")
    return found
