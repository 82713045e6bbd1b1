"""OpenID Connect: the authorization code flow, with PKCE."""

import logging
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

import jwt
import requests
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from requests_oauth2client import (
    AuthorizationRequest,
    ClientSecretBasic,
    ClientSecretPost,
    PublicApp,
    oidc_discovery_document_url,
)
from starlette.concurrency import run_in_threadpool

from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.settings import Settings
from uth_idl.text import printable
from uth_reporting.language import N_, _
from uth_reporting.page.html import Offer
from uth_reporting.web.keys import RemoteKeys
from uth_reporting.web.last_good import LastGood
from uth_reporting.web.sign_in import oauth
from uth_reporting.web.sign_in.asking import json_at
from uth_reporting.web.sign_in.failures import not_confirmed
from uth_reporting.web.sign_in.sessions import Sessions, SignInFailed
from uth_reporting.web.tokens import BadToken, Caller, text_claim, verified_claims

log = logging.getLogger(__name__)

CLIENT_SECRET_VARIABLE = "UTH_OIDC_CLIENT_SECRET"
_WAY = "OpenID Connect"
_START, _CALLBACK = "sign-in/oidc", "sign-in/oidc/callback"
_SIGNED_WITH_CLIENT_SECRET = ("HS256", "HS384", "HS512")


class _Provider(BaseModel):
    """What we use of its discovery document."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str = ""
    """A provider that signs with the client's secret may have none."""
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


def _discover(issuer: str) -> _Provider:
    provider = _Provider.model_validate(json_at(oidc_discovery_document_url(issuer.rstrip("/"))))
    if provider.issuer != issuer:
        raise ValueError(f"it calls itself {provider.issuer!r}, and [serve] issuer must be exactly that")
    return provider


def _refused(cause: str) -> SignInFailed:
    return not_confirmed(_WAY, cause)


class OpenIdConnect:
    offer = Offer(N_("Sign in"), _START)

    def __init__(self, settings: Settings) -> None:
        self._settings, self._text_ids = settings.serve, settings.inputs.text_ids
        self._secret = os.environ.get(CLIENT_SECRET_VARIABLE) or None
        self._client_id, self._callback = str(settings.serve.client_id), str(settings.serve.public_address(_CALLBACK))
        issuer = str(settings.serve.issuer)
        self._provider = LastGood(f"the OpenID configuration of {issuer}", lambda: _discover(issuer))
        self._keys = RemoteKeys(f"the JWKS of {issuer}", lambda: self._provider.get().jwks_uri)

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        @app.get(f"/{_START}", include_in_schema=False)
        async def start(request: Request) -> Response:
            asked = await run_in_threadpool(self._authorization_request, sessions.must_ask(request))
            kept = {"verifier": asked.code_verifier, "nonce": asked.nonce}
            return await sessions.send_away(request, asked.uri, str(asked.state), kept, way=_WAY)

        @app.get(f"/{_CALLBACK}", include_in_schema=False)
        async def callback(request: Request) -> Response:
            kept = await sessions.take_kept(request, request.query_params.get("state", ""), way=_WAY)
            return await sessions.start(request, await run_in_threadpool(self._caller, request.query_params, kept))

    def _authorization_request(self, must_ask: bool) -> AuthorizationRequest:
        with oauth.failures_explained(_WAY):
            endpoint = self._provider.get().authorization_endpoint
        query: dict[str, Any] = dict(parse_qsl(urlsplit(endpoint).query))  # the library would drop the endpoint's own
        if must_ask:
            query["prompt"] = "login"
        return AuthorizationRequest(
            endpoint,
            client_id=self._client_id,
            redirect_uri=self._callback,
            scope=list(dict.fromkeys(["openid", *self._settings.client_scopes])),
            **query,
        )

    def _authentication(self, provider: _Provider) -> requests.auth.AuthBase:
        if not self._secret:
            return PublicApp(self._client_id)
        if "client_secret_basic" in provider.token_endpoint_auth_methods_supported:
            # OAuth wants both encoded in the header, which the library leaves to us.
            return ClientSecretBasic(quote(self._client_id, safe=""), quote(self._secret, safe=""))
        return ClientSecretPost(self._client_id, self._secret)

    def _caller(self, answer: Mapping[str, str], kept: Mapping[str, str]) -> Caller:
        """Never an operator: that right is for the API's tokens."""
        code = oauth.code_in(answer, _WAY)
        if answer.get("iss", self._settings.issuer) != self._settings.issuer:
            raise _refused("the answer names another issuer")
        try:
            with oauth.failures_explained(_WAY):
                claims = self._claims(code, kept)
        except (BadToken, jwt.PyJWTError) as error:
            raise _refused(f"its ID token is not valid: {error.__cause__ or error}") from error
        return Caller(self._user(claims), name=text_claim(claims, "preferred_username"))

    def _claims(self, code: str, kept: Mapping[str, str]) -> dict[str, Any]:
        provider = self._provider.get()
        with oauth.oauth_client(provider.token_endpoint, self._authentication(provider)) as client:
            tokens = oauth.redeem(client, code, kept["verifier"], self._callback)
        claims = self._id_token_claims(str(tokens.id_token), kept["nonce"])
        if text_claim(claims, self._settings.user_claim) or not provider.userinfo_endpoint:
            return claims
        # Many providers give other claims than sub only there.
        more = json_at(provider.userinfo_endpoint, {"Authorization": tokens.authorization_header()})
        if not isinstance(more, dict) or more.get("sub") != claims["sub"]:
            raise _refused("its userinfo is about somebody else than its ID token")
        return more | claims

    def _id_token_claims(self, token: str, nonce: str) -> dict[str, Any]:
        claims = self._verified(token)
        if not claims.get("sub"):
            raise _refused("its ID token has no sub")
        if claims.get("nonce") != nonce:
            raise _refused("its ID token has the nonce of another sign-in")
        is_only_for_us = claims["aud"] in (self._client_id, [self._client_id])
        if claims.get("azp", self._client_id if is_only_for_us else None) != self._client_id:
            raise _refused("the azp of its ID token does not name this client")
        return claims

    def _verified(self, token: str) -> dict[str, Any]:
        issuer, algorithm = self._settings.issuer, jwt.get_unverified_header(token).get("alg", "")
        if algorithm not in _SIGNED_WITH_CLIENT_SECRET:
            return verified_claims(token, self._keys, None, issuer=issuer, audience=self._client_id)
        if not self._secret:
            raise _refused(f"it signs ID tokens with {algorithm}, which needs the secret in {CLIENT_SECRET_VARIABLE}")
        return verified_claims(
            token, None, self._secret, issuer=issuer, audience=self._client_id, secret_algorithm=algorithm
        )

    def _user(self, claims: Mapping[str, Any]) -> str:
        name = self._settings.user_claim
        user = text_claim(claims, name) or ""
        try:
            parse_id(user, text_ids=self._text_ids)
        except Refused as error:
            log.warning(
                "the provider's claim %s is %s; see [serve] user_claim and client_scopes. It gave: %s",
                *(name, "not a user id" if user else "missing", printable(", ".join(sorted(claims)))),
            )
            message = _("We cannot tell which account here is yours. Sign in with another account, or tell the site.")
            raise SignInFailed(message, 403) from error
        return user
