"""A web server on loopback that does what a test says, for the misbehaviour that no real server offers."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_real_look_up = socket.getaddrinfo


class Reply(NamedTuple):
    body: Any = b""
    """Bytes, or what is sent as JSON."""
    status: int = 200
    headers: dict | None = None


class Asked(NamedTuple):
    path: str
    query: dict
    headers: Any
    body: bytes
    method: str
    rest: Any = None
    """What the client sends after the request, to be read."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = Asked(url.path, dict(parse_qsl(url.query)), self.headers, body, self.command, self.rfile)
        self.server.asked.append(asked)
        route = self.server.routes.get(url.path, self.server.routes.get("*", Reply(status=404)))
        reply = route(asked) if callable(route) else route
        with suppress(OSError):  # the client may hang up
            self._send(Reply(reply) if isinstance(reply, dict | bytes) else reply)

    do_POST = do_DELETE = do_GET

    def _send(self, reply):
        if not isinstance(reply, Reply):
            return self.wfile.writelines(reply)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for header in {"Content-Length": len(body), **(reply.headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def scripted(host="127.0.0.1", certificate=None):
    """The server has a `url`, and a list of all that it was `asked`.

    Its `routes` give for each path, or for `*`, a `Reply`, its body alone, or a function of the request that gives
    either, or that gives the raw bytes piece by piece.
    """
    with ThreadingHTTPServer((host, 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.routes, server.asked = {}, []
        server.url = f"{'https' if certificate else 'http'}://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def certificate_for(name, file):
    """Writes a certificate that vouches for itself, with its key."""
    key, subject, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string(f"CN={name}"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + secret)
    return file


def name_servers(monkeypatch, **servers):
    """Each `<name>.test` leads to its servers: to the next at each look-up, and to all in a tuple at once.

    No other name is found, so nothing can leave this machine. Gives the list of the names that were looked up.
    """
    looked_up = []

    def look_up(host, port, *arguments, **options):
        if host[0].isdigit():
            return _real_look_up(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        looked_up.append(host)
        if not (turns := servers.get(host.removesuffix(".test"))):
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        found = turns[min(looked_up.count(host), len(turns)) - 1]
        every = found if isinstance(found, tuple) else [found]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", server.server_address) for server in every]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return looked_up
