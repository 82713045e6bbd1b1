"""The guard is tried only on servers of these tests. 127.0.0.2 stands for an address that is never allowed."""

import gzip
import time
from ipaddress import ip_address

import pytest

from tests.scripted import Reply, certificate_for, name_servers, scripted
from uth_net.public_web import PublicWeb, Unreachable, WebError, is_public, json_object


@pytest.fixture(autouse=True)
def no_other_names(monkeypatch):
    name_servers(monkeypatch)


@pytest.fixture
def server():
    with scripted() as found:
        found.routes["/"] = {"is": "allowed"}
        yield found


@pytest.fixture
def inner():
    with scripted("127.0.0.2") as found:
        yield found
    assert found.asked == []


@pytest.fixture
def web():
    with PublicWeb(allow_loopback=True, max_bytes=1000) as found:
        yield found


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_these_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["11.0.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_these_are(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize("start", ["http://127.0.0.1", "https://127.0.0.1", "https://2130706433", "https://127.1"])
def test_loopback_needs_the_setting_however_it_is_written(server, start):
    with PublicWeb() as web, pytest.raises(WebError, match="not https on a public address"):
        web.request("GET", f"{start}:{server.server_port}/")
    assert server.asked == []


def test_a_redirect_is_followed_only_to_an_allowed_address_and_not_for_ever(web, server, inner):
    for path, target in {
        "/near": "/",
        "/in": inner.url,
        "/round": "/round",
        "/file": "file:///",
        "/bad": "http://127.0.0.1:x",
    }.items():
        server.routes[path] = Reply(status=302, headers={"Location": target})
    assert json_object(web.request("GET", f"{server.url}/near")) == {"is": "allowed"}
    for path, cause in {
        "/in": "public address",
        "/file": "public address",
        "/round": "redirects further",
        "/bad": "not a valid",
    }.items():
        with pytest.raises(WebError, match=cause):
            web.request("GET", server.url + path)


@pytest.mark.parametrize(("method", "parts"), [("POST", {"json": {}}), ("GET", {"headers": {"Authorization": "x"}})])
def test_a_request_that_may_hold_a_secret_follows_no_redirect(web, server, method, parts):
    server.routes["/moved"] = Reply(status=307, headers={"Location": "/"})
    with pytest.raises(WebError, match="redirects further"):
        web.request(method, f"{server.url}/moved", **parts)
    assert len(server.asked) == 1


def test_a_name_that_resolves_differently_the_second_time_is_checked_again(web, server, inner, monkeypatch):
    looked_up = name_servers(monkeypatch, turning=[server, inner], both=[(server, inner)])
    assert (web.request("GET", "http://turning.test/").status_code, looked_up) == (200, ["turning.test"])
    for name in ("turning", "both"):
        with pytest.raises(WebError, match="public address"):
            web.request("GET", f"http://{name}.test/")


def test_the_next_address_of_a_name_is_tried_if_one_is_closed(web, server, monkeypatch):
    with scripted() as closed:
        name_servers(monkeypatch, two=[(closed, server)])
    assert web.request("GET", "http://two.test/").status_code == 200


def test_the_certificate_must_be_for_the_name_and_not_for_the_address(tmp_path, monkeypatch):
    certificate = certificate_for("right.test", tmp_path / "certificate.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with scripted(certificate=certificate) as server, PublicWeb(allow_loopback=True) as web:
        name_servers(monkeypatch, right=[server], wrong=[server])
        assert web.request("GET", "https://right.test/").status_code == 404
        with pytest.raises(Unreachable, match="no safe connection"):
            web.request("GET", "https://wrong.test/")


def test_a_reply_that_is_too_long_or_compressed_is_refused(web, server):
    server.routes["/long"] = lambda asked: iter([b"HTTP/1.0 200 OK\r\n\r\n", *[b"x" * 100] * 11])
    server.routes["/packed"] = Reply(gzip.compress(b"x" * 100_000), headers={"Content-Encoding": "gzip"})
    for path, cause in {"/long": "longer than 1,000 bytes", "/packed": "compressed"}.items():
        with pytest.raises(WebError, match=cause):
            web.request("GET", server.url + path)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_reply_that_drips_is_given_up(server, start):
    def drip(asked):
        yield start
        for _ in range(200):
            time.sleep(0.02)
            yield b"x"

    server.routes["/"] = drip
    with PublicWeb(allow_loopback=True, seconds=0.2) as web, pytest.raises(Unreachable, match="no whole reply"):
        web.request("GET", server.url)


@pytest.mark.parametrize(
    "url", ["", "https://", "gopher://127.0.0.1", "https://[", "https://a\0b", "http://127.0.0.1:x"]
)
def test_what_is_no_web_address_is_refused(web, url):
    with pytest.raises(WebError):
        web.request("GET", url)


@pytest.mark.parametrize("reply", [Reply([]), Reply(b"<html>"), Reply(b"[" * 1000), Reply({}, 500)])
def test_only_a_json_object_in_a_good_reply_is_one(web, server, reply):
    server.routes["/"] = reply
    with pytest.raises(WebError, match=r"127\.0\.0\.1"):
        json_object(web.request("GET", server.url))
