"""AT Protocol OAuth, only to learn who someone is. The library does PAR, PKCE and DPoP; whom to believe is here."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from requests_oauth2client import DPoPKey, EndpointError, OAuth2Client

from uth_idl.errors import Refused
from uth_idl.settings import AtprotoSettings
from uth_net.atproto_identity import (
    Deactivated,
    Identities,
    Identity,
    NoSuchAccount,
    OtherHandle,
    Suspended,
    parse_name,
)
from uth_net.public_web import PublicWeb, WebError, json_object
from uth_reporting.language import N_, _

SCOPE = "atproto"
"""It tells who the person is, and allows nothing."""

_WHILE_SUSPENDED = N_(
    "Your server does not sign a suspended account in. To appeal, follow the notice that you got; "
    "to learn of your labels meanwhile, write to whoever runs this page."
)
_ORIGIN = re.compile(r"https?://[a-z0-9.-]{1,253}(:[0-9]{1,5})?")


@dataclass(frozen=True)
class Client:
    """This service, as a person's server knows it."""

    site: str
    metadata_url: str
    callback_url: str

    @property
    def id(self) -> str:
        """No server can fetch our metadata from loopback, so the protocol has an id that stands for it."""
        if urlsplit(self.site).scheme == "https":
            return self.metadata_url
        return f"http://localhost?{urlencode({'redirect_uri': self.callback_url, 'scope': SCOPE})}"

    @property
    def metadata(self) -> dict[str, Any]:
        return {
            "client_id": self.id,
            "client_name": "Label reports",
            "client_uri": self.site,
            "application_type": "web",
            "redirect_uris": [self.callback_url],
            "scope": SCOPE,
            "grant_types": ["authorization_code"],
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
            "dpop_bound_access_tokens": True,
        }


@dataclass(frozen=True)
class Attempt:
    """What must be kept, secret and for one browser, while the person is at their own server."""

    did: str
    handle: str | None
    issuer: str
    state: str
    code_verifier: str
    dpop_key: dict[str, Any]


class _GuardedAdapter(requests.adapters.BaseAdapter):
    """Puts the library's requests through the guard."""

    def __init__(self, web: PublicWeb) -> None:
        self._web = web

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        headers = {name: str(value) for name, value in request.headers.items()}
        reply = self._web.request(request.method or "", request.url or "", headers=headers, content=request.body)
        response = requests.Response()
        response.status_code, response.raw, response.request = reply.status_code, BytesIO(reply.content), request
        response.headers.update(reply.headers)
        return response

    def close(self) -> None:
        pass


@contextmanager
def _speaking_to(issuer: str) -> Iterator[None]:
    """A stranger's server can send anything, and the library then fails with any kind of error."""
    try:
        yield
    except WebError:
        raise
    except EndpointError as error:  # most often about our own metadata, which the operator needs to know
        raise WebError(f"{urlsplit(issuer).hostname} answered {error.error}: {error.description}") from error
    except Exception as error:
        raise WebError(f"{urlsplit(issuer).hostname} did not go through with it ({type(error).__name__})") from error


class BlueskyOAuth:
    """Its methods wait for other servers. They raise `Refused` with sentences for the person, or `WebError`."""

    def __init__(self, settings: AtprotoSettings) -> None:
        self._allows_http = settings.allow_loopback
        self._web = PublicWeb(allow_loopback=settings.allow_loopback, seconds=10, max_bytes=256 << 10)
        self._identities = Identities(settings, self._web)

    def start(self, client: Client, typed_name: str, *, must_ask: bool = False) -> tuple[str, Attempt]:
        """Gives the address to send the person to. `must_ask` asks their server not to rely on an earlier sign-in."""
        identity = self._identity(typed_name)
        issuer = self._issuer_of(identity)
        hints: dict[str, Any] = {"login_hint": identity.handle or identity.did, "prompt": "login" if must_ask else None}
        with _speaking_to(issuer):
            server, key = self._server(client, issuer), DPoPKey.generate()
            asked = server.authorization_request(scope=SCOPE, nonce=None, dpop_key=key, **hints)
            pushed = server.pushed_authorization_request(asked)
            if not (pushed.request_uri and _ORIGIN.match(address := pushed.uri)):
                raise WebError("the account's server gave no web address to sign in at")
        assert asked.state and asked.code_verifier
        secrets = asked.state, asked.code_verifier, key.private_key.to_dict()
        return address, Attempt(identity.did, identity.handle, issuer, *secrets)

    def finish(self, client: Client, attempt: Attempt, query: Mapping[str, str]) -> None:
        """Returns only if the callback with this query proves that the person is `attempt.did`."""
        if (query.get("state"), query.get("iss")) != (attempt.state, attempt.issuer):
            raise Refused(_("That answer is not for the sign-in that was started in this browser."))
        if not query.get("code"):
            raise Refused(_("The sign-in was cancelled, or your server turned it down."))
        with _speaking_to(attempt.issuer):
            server = self._server(client, attempt.issuer)
            token = server.authorization_code(
                query["code"],
                code_verifier=attempt.code_verifier,
                redirect_uri=client.callback_url,
                dpop_key=DPoPKey(attempt.dpop_key),
            )
            subject, scopes = token.kwargs.get("sub"), (token.scope or "").split()
        with suppress(WebError), _speaking_to(attempt.issuer):  # we have no use for it, and it soon expires anyway
            server.revoke_access_token(token)
        # Any server can name any DID. Only the one that the DID's own document leads to, now, is believed.
        if subject != attempt.did or self._issuer_of(self._identity(attempt.did)) != attempt.issuer:
            raise Refused(_("Your server signed in another account than the one that you named."))
        if SCOPE not in scopes:
            raise Refused(_("Your server did not confirm who you are."))

    def _identity(self, typed_name: str) -> Identity:
        try:
            name = parse_name(typed_name)
        except Refused as error:
            raise Refused(_("That is not a handle. Write all of it, like name.bsky.social.")) from error
        try:
            return self._identities.find(name)
        except OtherHandle as error:
            raise Refused(_("The handle {name} points to an account that has another handle.", name=name)) from error
        except Suspended as error:
            news = _("The account {name} is suspended.", name=name)
            raise Refused(f"{news} {_(_WHILE_SUSPENDED)}") from error
        except Deactivated as error:
            advice = _("The account {name} is deactivated. Activate it in your app, and try again.", name=name)
            raise Refused(advice) from error
        except NoSuchAccount as error:
            if name.startswith("did:"):
                raise Refused(_("No account was found for {did}.", did=name[:80])) from error
            doubt = _(
                "No active account was found for the handle {name}. "
                "If you wrote it correctly, the account may be suspended or deactivated.",
                name=name,
            )
            raise Refused(f"{doubt} {_(_WHILE_SUSPENDED)}") from error

    def _well_known(self, origin: str, name: str) -> dict[str, Any]:
        return json_object(self._web.request("GET", f"{origin}/.well-known/{name}", redirects=0))

    def _issuer_of(self, identity: Identity) -> str:
        """The one server that may vouch for the account."""
        match self._well_known(identity.pds, "oauth-protected-resource").get("authorization_servers"):
            case [str(issuer)] if _ORIGIN.fullmatch(issuer):
                return issuer
        raise WebError("the account's server does not name one server to sign in at")

    def _server(self, client: Client, issuer: str) -> OAuth2Client:
        session = requests.Session()
        session.trust_env = False
        session.adapters.clear()
        session.mount("", _GuardedAdapter(self._web))
        return OAuth2Client.from_discovery_document(
            self._well_known(issuer, "oauth-authorization-server"),
            issuer,
            client_id=client.id,
            redirect_uri=client.callback_url,
            session=session,
            testing=self._allows_http,
        )
