"""A subscription of AT Protocol: a WebSocket, each message of which is a header and a body in CBOR."""

import base64
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import libipld
from wsproto.connection import Connection, ConnectionType
from wsproto.events import BytesMessage, CloseConnection, Ping, Pong

from uth_importers import fields
from uth_importers.fields import Object
from uth_net.public_web import Channel, PublicWeb, Unreachable, WebError, channel_of

PASSING_FAILURES = (500, 502, 503, 504)


class NotOffered(WebError):
    """The server answered, but not with a WebSocket."""


class Stalled(Unreachable):
    """The server has fallen silent, and may have more."""


class Frame(NamedTuple):
    kind: str
    """Such as `#labels`, or the name of an error."""
    body: Object
    is_error: bool = False


def _frame(message: bytes, host: str) -> Frame:
    try:
        header, body = map(fields.as_object, libipld.decode_dag_cbor_multi(message))
    except (ValueError, RecursionError, fields.Skip) as error:
        raise WebError(f"{host} sent a message that is not one of a subscription") from error
    if header.get("op") == -1:
        return Frame(fields.optional_text(body, "error"), body, is_error=True)
    return Frame(fields.optional_text(header, "t"), body)


class _Watch:
    """How long to wait for a server. One that has sent all it has answers a ping, and stays quiet.

    So does one that waits for its database, which is then overdue. Only a whole message counts as a sign of life.
    """

    def __init__(self, quiet_seconds: float, patient_seconds: float) -> None:
        self._quiet, self._patient = quiet_seconds, patient_seconds
        self.note_message()

    def _wait(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def note_message(self) -> None:
        self.has_pinged = self.has_answer = self.is_overdue = False
        self._wait(self._quiet)

    def note_ping(self) -> None:
        self.has_pinged = True
        self._wait(self._patient)

    def note_pong(self) -> None:
        if self.has_pinged and not self.has_answer:
            self.has_answer = True
            self._wait(self._quiet)

    def note_overdue(self) -> None:
        self.is_overdue = True
        self._wait(self._patient)


def _received(channel: Channel, connection: Connection, watch: _Watch, has_more: Callable[[], bool]) -> Iterator[bytes]:
    while True:
        if (data := channel.read(watch.seconds_left)) is not None:
            yield data
        elif not watch.has_pinged:
            channel.write(connection.send(Ping()))
            watch.note_ping()
        elif watch.is_overdue or not watch.has_answer:
            raise Stalled(f"{channel.host} has fallen silent")
        elif has_more():
            watch.note_overdue()
        else:
            return


def _messages(channel: Channel, watch: _Watch, has_more: Callable[[], bool], max_bytes: int) -> Iterator[bytes]:
    connection, message = Connection(ConnectionType.CLIENT), bytearray()
    for data in _received(channel, connection, watch, has_more):
        connection.receive_data(data or None)
        for event in connection.events():
            if isinstance(event, CloseConnection):
                raise Unreachable(f"{channel.host} ended the subscription")
            if isinstance(event, Ping):
                channel.write(connection.send(event.response()))
            elif isinstance(event, Pong):
                watch.note_pong()
            elif isinstance(event, BytesMessage):
                message += event.data
                if len(message) > max_bytes:
                    raise WebError(f"a message of {channel.host} is longer than {max_bytes:,} bytes")
                if event.message_finished:
                    yield bytes(message)
                    message.clear()
                    watch.note_message()


def frames(
    web: PublicWeb,
    url: str,
    params: Object,
    quiet_seconds: float,
    patient_seconds: float = 10,
    has_more: Callable[[], bool] = lambda: False,
) -> Generator[Frame, None, None]:
    """Until the server is quiet, answers a ping, is quiet again, and `has_more` says no. Close it, if left before."""
    key = base64.b64encode(secrets.token_bytes(16)).decode()
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": key}
    reply = web.request("GET", url, params=params, headers=upgrade)
    if (channel := channel_of(reply)) is None:
        failure = WebError if reply.status_code in PASSING_FAILURES else NotOffered
        raise failure(f"{reply.url.host} answered a subscription with status {reply.status_code}")
    with closing(channel):
        for message in _messages(channel, _Watch(quiet_seconds, patient_seconds), has_more, web.max_bytes):
            yield _frame(message, channel.host)
