"""Sign in with Mastodon: its OAuth 2 gives a token, which is used once to ask whose account it is."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import requests
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from requests_oauth2client import AuthorizationRequest, BearerToken, ClientSecretPost, OAuth2Client, OAuth2Error
from starlette.concurrency import run_in_threadpool

from uth_idl.settings import ServeSettings
from uth_reporting.language import N_
from uth_reporting.page.html import Offer
from uth_reporting.web.last_good import FETCH_SECONDS
from uth_reporting.web.sign_in import oauth
from uth_reporting.web.sign_in.asking import json_at
from uth_reporting.web.sign_in.failures import not_allowed
from uth_reporting.web.sign_in.sessions import Sessions
from uth_reporting.web.tokens import Caller

log = logging.getLogger(__name__)

_WAY = "Mastodon"
_START, _CALLBACK = "sign-in/mastodon", "sign-in/mastodon/callback"


class _Account(BaseModel):
    id: str = Field(pattern="^[0-9]+$")
    """`accounts.id`, and not `users.id`."""
    username: str


class MastodonSignIn:
    offer = Offer(N_("Sign in with Mastodon"), _START)

    def __init__(self, settings: ServeSettings, client_secret: str) -> None:
        self._server = str(settings.mastodon_url).rstrip("/")
        self._client_id, self._callback = str(settings.client_id), str(settings.public_address(_CALLBACK))
        self._authentication = ClientSecretPost(self._client_id, client_secret)

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        @app.get(f"/{_START}", include_in_schema=False)
        async def start(request: Request) -> Response:
            asked = self._authorization_request(sessions.must_ask(request))
            kept = {"verifier": asked.code_verifier}
            return await sessions.send_away(request, asked.uri, str(asked.state), kept, way=_WAY)

        @app.get(f"/{_CALLBACK}", include_in_schema=False)
        async def callback(request: Request) -> Response:
            kept = await sessions.take_kept(request, request.query_params.get("state", ""), way=_WAY)
            caller = await run_in_threadpool(self._caller, request.query_params, kept["verifier"])
            return await sessions.start(request, caller)

    def _authorization_request(self, must_ask: bool) -> AuthorizationRequest:
        query: dict[str, Any] = {"force_login": "true"} if must_ask else {}
        return AuthorizationRequest(
            f"{self._server}/oauth/authorize",
            client_id=self._client_id,
            redirect_uri=self._callback,
            scope="profile",
            nonce=None,
            **query,
        )

    def _caller(self, answer: Mapping[str, str], verifier: str) -> Caller:
        code = oauth.code_in(answer, _WAY)
        with (
            oauth.failures_explained(_WAY),
            oauth.oauth_client(
                f"{self._server}/oauth/token", self._authentication, f"{self._server}/oauth/revoke"
            ) as client,
        ):
            token = oauth.redeem(client, code, verifier, self._callback)
            try:
                account = self._account(token)
            finally:
                _revoke(client, token)
        return Caller(account.id, name=f"@{account.username}")

    def _account(self, token: BearerToken) -> _Account:
        url = f"{self._server}/api/v1/accounts/verify_credentials"
        try:
            return _Account.model_validate(json_at(url, {"Authorization": token.authorization_header()}))
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code == HTTPStatus.FORBIDDEN:
                raise not_allowed() from error  # suspended, disabled, or not yet approved
            raise


def _revoke(client: OAuth2Client, token: BearerToken) -> None:
    """Mastodon's tokens never expire. A failure here is no reason to keep the person out."""
    try:
        is_revoked = client.revoke_access_token(token, requests_kwargs={"timeout": FETCH_SECONDS})
    except (requests.RequestException, OAuth2Error):
        is_revoked = False
    if not is_revoked:
        log.warning("Mastodon did not revoke a sign-in's token, so it stays among the person's authorized apps")
