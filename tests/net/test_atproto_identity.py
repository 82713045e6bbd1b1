import socketserver
import threading

import dns.message
import dns.resolver
import dns.rrset
import pytest

from tests.scripted import Reply, certificate_for, name_servers, scripted
from uth_idl.errors import Refused
from uth_idl.settings import AtprotoSettings
from uth_net.atproto_identity import (
    Deactivated,
    DirectoryDown,
    Identities,
    Identity,
    NoSuchAccount,
    Suspended,
    parse_name,
)
from uth_net.public_web import PublicWeb

DID, HANDLE, PDS = "did:plc:" + "a" * 24, "alice.test", "https://pds.test"


def document(did=DID, handle=HANDLE):
    return {"id": did, "alsoKnownAs": [f"at://{handle}"], "service": [{"id": "#atproto_pds", "serviceEndpoint": PDS}]}


class TextRecords(socketserver.BaseRequestHandler):
    def handle(self):
        data, connection = self.request
        reply = dns.message.make_response(dns.message.from_wire(data))
        if texts := self.server.texts.get(str(name := reply.question[0].name)):
            reply.answer.append(dns.rrset.from_text(name, 0, "IN", "TXT", *texts))
        connection.sendto(reply.to_wire(), self.client_address)


@pytest.fixture
def texts():
    """The TXT records of a DNS server, and a resolver that asks only that."""
    with socketserver.UDPServer(("127.0.0.1", 0), TextRecords) as server:
        server.texts, resolver = {}, dns.resolver.Resolver(configure=False)
        resolver.nameservers, resolver.port = ["127.0.0.1"], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.texts, resolver
        server.shutdown()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """It is both https://alice.test and the directory."""
    certificate = certificate_for(HANDLE, tmp_path / "certificate.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with scripted(certificate=certificate) as server:
        name_servers(monkeypatch, alice=[server])
        server.routes[f"/{DID}"] = document()
        yield server


@pytest.fixture
def identities(site, texts):
    with PublicWeb(allow_loopback=True) as web:
        yield Identities(AtprotoSettings(plc_url=f"https://{HANDLE}"), web, texts[1])


@pytest.mark.parametrize(
    "typed", [" @Alice.test\n", "\u202a@alice.test\u202c", "at://alice.test", "https://bsky.app/profile/alice.test/"]
)
def test_a_handle_may_be_written_as_people_copy_it(typed):
    assert parse_name(typed) == HANDLE


@pytest.mark.parametrize("typed", ["", "alice", "a@b.test", "127.0.0.1", "a.test/x", "a.test:1", "a." * 200 + "test"])
def test_nothing_else_is_taken_for_a_handle(typed):
    with pytest.raises(Refused, match="not a handle"):
        parse_name(typed)


def test_a_handle_is_found_in_dns_or_else_on_its_site(identities, site, texts):
    with pytest.raises(NoSuchAccount):
        identities.find(HANDLE)
    site.routes["/.well-known/atproto-did"] = f"{DID}\n".encode()
    assert identities.find(HANDLE) == Identity(DID, PDS, None, HANDLE, HANDLE)
    site.routes["/.well-known/atproto-did"] = b"<html>"
    texts[0][f"_atproto.{HANDLE}."] = ["other", f"did={DID}"]
    assert identities.find(HANDLE).did == DID
    texts[0][f"_atproto.{HANDLE}."].append("did=did:web:second.test")
    with pytest.raises(NoSuchAccount):
        identities.find(HANDLE)


@pytest.mark.parametrize(
    ("error", "kind"), [("RepoTakendown", Suspended), ("RepoDeactivated", Deactivated), ("RepoNotFound", NoSuchAccount)]
)
def test_a_handle_that_is_not_resolved_is_asked_why(identities, site, error, kind):
    site.routes["/xrpc/com.atproto.repo.describeRepo"] = Reply({"error": error}, 400)
    with pytest.raises(NoSuchAccount) as failure:
        identities.find(HANDLE)
    assert failure.type is kind


def test_a_handle_that_points_at_someone_elses_account_is_refused(identities, texts):
    texts[0]["_atproto.mallory.test."] = [f"did={DID}"]
    with pytest.raises(NoSuchAccount, match="has another handle"):
        identities.find("mallory.test")


def test_a_did_of_the_web_must_have_its_own_document_and_its_handle_is_only_a_claim(identities, site):
    did = f"did:web:{HANDLE}"
    site.routes["/.well-known/did.json"] = document(did, "famous.test")
    assert identities.find(did) == Identity(did, PDS, claimed_handle="famous.test")
    for wrong in (document(DID), document(did) | {"service": [1, {"id": "#atproto_pds"}]}, Reply(status=410)):
        site.routes["/.well-known/did.json"] = wrong
        with pytest.raises(NoSuchAccount):
            identities.find(did)


def test_a_directory_that_fails_is_not_taken_for_an_account_that_is_gone(identities, site):
    site.routes[f"/{DID}"] = Reply(status=503)
    with pytest.raises(DirectoryDown):
        identities.find(DID)
