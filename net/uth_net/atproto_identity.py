"""From a handle or a DID to the account's servers. A fetch and the sign-in share this. It needs the extra bluesky."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import dns.exception
import dns.resolver

from uth_idl.errors import Refused
from uth_idl.ids import DID
from uth_idl.settings.atproto import AtprotoSettings
from uth_net.public_web import PublicWeb, WebError, json_object

_HANDLE = re.compile(r"(?=.{1,253}\Z)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_PLC_DID = re.compile("did:plc:[a-z2-7]{24}")
_WEB_DID = re.compile("did:web:([a-z0-9.-]{1,253})")
_AROUND_A_NAME = re.compile(r"^(https://bsky\.app/profile/|at://|@)|/$")
_DNS_SECONDS = 5


class NoSuchAccount(Refused):
    """The name leads to no account, or no longer does."""


class OtherHandle(NoSuchAccount):
    """The handle leads to an account that does not claim it."""


class Suspended(NoSuchAccount):
    """The handle's server has suspended its account, or taken it down."""


class Deactivated(NoSuchAccount):
    """The handle's account was deactivated by its owner."""


class DirectoryDown(WebError):
    """The PLC directory has failed, which says nothing about the account."""


@dataclass(frozen=True)
class Identity:
    did: str
    pds: str
    """The server that holds the account's posts."""
    labeler: str | None = None
    """The server of its labels, if it is a labeler."""
    claimed_handle: str | None = None
    """Any account can claim any handle."""
    handle: str | None = None
    """Set only if the account was found by this handle, and claims it."""


def parse_name(typed: str) -> str:
    """A handle or a DID, also as the Bluesky app copies it: with an @, with unseen marks, or as a profile's link."""
    name = _AROUND_A_NAME.sub("", "".join(filter(str.isprintable, typed[:2048])).strip())
    if re.fullmatch(DID, name):
        return name
    if not _HANDLE.fullmatch(name.lower()):
        raise Refused("that is not a handle; write all of it, like name.bsky.social")
    return name.lower()


def _listed(document: dict[str, Any], key: str) -> list[Any]:
    return found if isinstance(found := document.get(key), list) else []


def _endpoint(document: dict[str, Any], name: str) -> str | None:
    for service in _listed(document, "service"):
        if isinstance(service, dict) and service.get("id") in (f"#{name}", f"{document['id']}#{name}"):
            endpoint = service.get("serviceEndpoint")
            return endpoint.rstrip("/") if isinstance(endpoint, str) else None
    return None


def _claimed_handle(document: dict[str, Any]) -> str | None:
    names = (name for name in _listed(document, "alsoKnownAs") if isinstance(name, str) and name.startswith("at://"))
    handle = next(names, "").removeprefix("at://").lower()
    return handle if _HANDLE.fullmatch(handle) else None


class Identities:
    def __init__(self, settings: AtprotoSettings, web: PublicWeb, names: dns.resolver.Resolver | None = None) -> None:
        """`names` stands in for the system's DNS resolver."""
        self._settings, self._web, self._names = settings, web, names

    def find(self, name: str) -> Identity:
        """For what `parse_name` gave. Anyone can point a handle at a DID, so the DID must claim the handle too."""
        if name.startswith("did:"):
            return self.of_did(name)
        did = self._did_by_service(name) if self._settings.handle_resolver else self._did_by_domain(name)
        if not (isinstance(did, str) and re.fullmatch(DID, did)):
            raise self._why_not_found(name)
        identity = self.of_did(did)
        if identity.claimed_handle != name:
            raise OtherHandle(f"the handle {name} points to an account that has another handle")
        return replace(identity, handle=name)

    def of_did(self, did: str) -> Identity:
        document = self._document(did)
        if document is None or document.get("id") != did or not (pds := _endpoint(document, "atproto_pds")):
            raise NoSuchAccount(f"no account was found for {did[:80]}")
        return Identity(did, pds, _endpoint(document, "atproto_labeler"), _claimed_handle(document))

    def _why_not_found(self, handle: str) -> NoSuchAccount:
        """A server does not resolve the handle of an inactive account. Asked for its repository, it says why."""
        server = (self._settings.handle_resolver or f"https://{handle}").rstrip("/")
        with suppress(WebError, ValueError, RecursionError):
            reply = self._web.request("GET", f"{server}/xrpc/com.atproto.repo.describeRepo", params={"repo": handle})
            match reply.json():
                case {"error": "RepoTakendown" | "RepoSuspended"}:
                    return Suspended(f"the account {handle} is suspended")
                case {"error": "RepoDeactivated"}:
                    return Deactivated(f"the account {handle} is deactivated")
        return NoSuchAccount(f"no account was found for the handle {handle}")

    def _json_if_found(self, url: str) -> dict[str, Any] | None:
        reply = self._web.request("GET", url)
        return None if reply.status_code in (404, 410) else json_object(reply)

    def _document(self, did: str) -> dict[str, Any] | None:
        if web := _WEB_DID.fullmatch(did):
            return self._json_if_found(f"https://{web[1]}/.well-known/did.json")
        if not _PLC_DID.fullmatch(did):
            return None
        try:
            return self._json_if_found(f"{self._settings.plc_url.rstrip('/')}/{did}")
        except WebError as error:
            raise DirectoryDown(f"the directory of accounts has failed: {error}") from error

    def _did_by_service(self, handle: str) -> Any:
        url = f"{(self._settings.handle_resolver or '').rstrip('/')}/xrpc/com.atproto.identity.resolveHandle"
        reply = self._web.request("GET", url, params={"handle": handle})
        return None if reply.status_code in (400, 404) else json_object(reply).get("did")

    def _did_by_domain(self, handle: str) -> str | None:
        if in_dns := self._dids_in_dns(handle):
            return in_dns.pop() if len(in_dns) == 1 else None
        try:
            reply = self._web.request("GET", f"https://{handle}/.well-known/atproto-did")
        except WebError:  # most often a slip in the handle; and why it failed would tell a stranger about our network
            return None
        return reply.content.decode("latin-1").strip() if reply.is_success else None

    def _dids_in_dns(self, handle: str) -> set[str]:
        try:
            names = self._names or dns.resolver.get_default_resolver()
            records = names.resolve(f"_atproto.{handle}.", "TXT", lifetime=_DNS_SECONDS)
        except dns.exception.DNSException:
            return set()
        texts = (b"".join(record.strings).decode("latin-1") for record in records)
        return {text.removeprefix("did=") for text in texts if text.startswith("did=")}
