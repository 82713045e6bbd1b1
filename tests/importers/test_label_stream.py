"""Streams of labels that break, pause, never end or hold rubbish. tests/bluesky reads Ozone's."""

import threading
import time

import libipld
import pytest
from wsproto.connection import Connection, ConnectionType
from wsproto.events import BytesMessage, Ping, Pong

from tests.importers.atproto_records import label
from tests.importers.records import iso
from tests.scripted import Reply, scripted
from uth_importers.atproto.fetch import label_stream
from uth_importers.atproto.fetch.frames import NotOffered
from uth_importers.atproto.fetch.label_stream import LabelStream
from uth_net.public_web import PublicWeb, WebError

PATH, QUERY = "/xrpc/com.atproto.label.subscribeLabels", "/xrpc/com.atproto.label.queryLabels"
SILENCE = 0.1
STAY, BUSY, STALL = "answers pings", "goes on only when it is pinged", "answers nothing"
PAUSE = "answers a ping, and goes on only when it is asked whether it has more"


def message(header, body):
    return BytesMessage(libipld.encode_dag_cbor(header) + libipld.encode_dag_cbor(body))


def numbered(number, **more):
    return message({"op": 1, "t": "#labels"}, {"seq": number, "labels": [label(1, val=str(number), **more)]})


FUTURE = message({"op": -1}, {"error": "FutureCursor"})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(label_stream, "SHORT_SILENCE", SILENCE)
    monkeypatch.setattr(label_stream, "LONG_SILENCE", SILENCE * 8)
    with scripted() as found:
        found.routes[QUERY] = {"labels": []}
        yield found


@pytest.fixture
def stream(server):
    with PublicWeb(allow_loopback=True, max_bytes=1000) as web:
        yield LabelStream(web, server.url)


@pytest.fixture
def taken(server, stream):
    """The labels' names and the last cursor, from a server that sends `events_after(cursor)` and then hangs up."""

    def take(events_after, cursor=None):
        was_queried, answer = threading.Event(), server.routes[QUERY]

        def query(asked):
            was_queried.set()
            return answer(asked) if callable(answer) else answer

        def route(asked):
            yield b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
            connection = Connection(ConnectionType.SERVER)

            def is_pinged():
                while data := asked.rest.read1():
                    connection.receive_data(data)
                    if any(isinstance(event, Ping) for event in connection.events()):
                        return True
                return False

            for event in events_after(int(asked.query["cursor"])):
                if event in (STAY, STALL):
                    while is_pinged():
                        yield connection.send(Pong()) if event is STAY else b""
                elif event is BUSY:
                    is_pinged()
                elif event is PAUSE:
                    is_pinged()
                    yield connection.send(Pong())
                    was_queried.wait(5)
                    was_queried.clear()
                else:
                    yield connection.send(event)

        server.routes |= {PATH: route, QUERY: query}
        pages = list(stream.pages(cursor))
        return "".join(item["val"] for page in pages for item in page.items), pages and pages[-1].cursor

    return take


def subscriptions(server):
    return sum(asked.path == PATH for asked in server.asked)


def listing_up_to(last):
    return lambda asked: {"labels": [label(1)] * (last - int(asked.query["cursor"])), "cursor": str(last)}


def up_to(last):
    return lambda cursor: [FUTURE] if cursor > last else [Ping(), *map(numbered, range(cursor + 1, last + 1)), STAY]


@pytest.mark.parametrize(
    ("cursor", "expected", "connections"),
    [(None, ("123", "3"), 1), ("2", ("3", "3"), 1), ("3", ("", []), 1), ("9", ("123", "3"), 2)],
    ids=["all", "the rest", "nothing new", "a new database"],
)
def test_the_stream_is_read_from_the_cursor_to_its_end(server, taken, stream, cursor, expected, connections):
    assert taken(up_to(3), cursor) == expected
    assert (stream.may_have_more, subscriptions(server)) == (False, connections)


@pytest.mark.parametrize("then", [[], [message({"op": -1}, {"error": "ConsumerTooSlow"})]])
def test_a_stream_that_breaks_is_taken_up_again(taken, then):
    assert taken(lambda cursor: [STAY] if cursor == 3 else [numbered(cursor + 1), *then]) == ("123", "3")


@pytest.mark.parametrize(
    "rest", [[numbered(2), Pong()], [Pong(), numbered(2)]], ids=["as skyware", "as Ozone between its pages"]
)
def test_a_busy_server_is_waited_for_on_the_same_connection(server, taken, stream, rest):
    assert taken(lambda cursor: [numbered(1), BUSY, *rest, BUSY, numbered(3), STAY]) == ("123", "3")
    assert (stream.may_have_more, subscriptions(server)) == (False, 1)


def test_so_is_one_that_answers_pings_while_it_waits_for_its_database(server, taken, stream):
    server.routes[QUERY] = listing_up_to(2)
    assert taken(lambda cursor: [PAUSE, numbered(1), PAUSE, numbered(2), STAY]) == ("12", "2")
    assert (stream.may_have_more, stream.is_end_unconfirmed, subscriptions(server)) == (False, False, 1)


@pytest.mark.parametrize(
    ("listed", "may_have_more", "is_unconfirmed"),
    [
        (listing_up_to(2), True, False),
        (lambda asked: {"labels": [label(1, cts=iso(int(time.time() * 1000)))], "cursor": "2"}, False, False),
        ({"labels": [label(1)], "cursor": "1725911162246"}, False, True),
        (Reply(status=501), False, True),
    ],
    ids=["one that never comes", "one made meanwhile", "cursors of another kind", "no list"],
)
def test_the_end_is_held_against_the_labelers_list(server, taken, stream, listed, may_have_more, is_unconfirmed):
    server.routes[QUERY] = listed
    assert taken(up_to(1)) == ("1", "1")
    assert (stream.may_have_more, stream.is_end_unconfirmed) == (may_have_more, is_unconfirmed)


def test_a_list_that_fails_confirms_no_end(server, taken):
    server.routes[QUERY] = Reply(status=504)
    with pytest.raises(WebError, match="queryLabels with status 504"):
        taken(up_to(0))


def test_a_server_that_answers_no_ping_is_left_after_a_long_silence(taken, stream):
    assert taken(lambda cursor: [numbered(1), numbered(2), STALL]) == ("12", "2")
    assert stream.may_have_more


def test_a_busy_stream_is_left_at_the_first_label_that_is_newer_than_the_fetch(taken):
    def events(cursor):
        now = int(time.time() * 1000)
        return [numbered(1, cts=iso(now * 2)), numbered(2, cts=iso(now)), numbered(3), STAY]

    assert taken(events) == ("12", "2")


def test_a_server_that_has_dropped_old_labels_is_noticed(taken, stream):
    taken(
        lambda cursor: [message({"op": 1, "t": "#info"}, {"name": "OutdatedCursor"})] * (not cursor) + up_to(1)(cursor)
    )
    assert stream.lacks_old_labels


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], "ended the subscription"),
        ([BytesMessage(b"\xff")], "not one of a subscription"),
        ([message({"op": 1, "t": "#labels"}, {"seq": "1"})], "no number or no labels"),
        ([BytesMessage(b"x" * 600, message_finished=False)] * 2, "longer than 1,000 bytes"),
    ],
)
def test_what_is_no_stream_of_labels_is_an_error_and_not_an_end(taken, events, cause):
    with pytest.raises(WebError, match=cause):
        taken(lambda cursor: events)


@pytest.mark.parametrize(("status", "is_for_good"), [(404, True), (501, True), (502, False)])
def test_a_server_that_is_down_is_not_taken_for_one_with_no_stream(server, stream, status, is_for_good):
    server.routes[PATH] = Reply(status=status)
    with pytest.raises(WebError) as failure:
        list(stream.pages(None))
    assert isinstance(failure.value, NotOffered) == is_for_good
