"""Sign in with Discourse: DiscourseConnect, with the forum as the provider."""

import base64
import hmac
import re
import secrets
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from fastapi import FastAPI, Request, Response

from uth_idl.settings import ServeSettings
from uth_reporting.language import N_
from uth_reporting.page.html import Offer
from uth_reporting.web.sign_in.failures import not_confirmed
from uth_reporting.web.sign_in.sessions import Sessions
from uth_reporting.web.tokens import Caller

_WAY, _LOGOUT = "Discourse", "Discourse's logout"
_START, _LOGGED_OUT, _CALLBACK = "sign-in/discourse", "sign-in/discourse/logged-out", "sign-in/discourse/callback"


class DiscourseSignIn:
    offer = Offer(N_("Sign in with your forum account"), _START)

    def __init__(self, settings: ServeSettings, secret: str) -> None:
        self._settings, self._secret = settings, secret.encode()
        self._provider = f"{str(settings.discourse_url).rstrip('/')}/session/sso_provider"

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        async def send_to_log_in(request: Request) -> Response:
            nonce = secrets.token_urlsafe(32)
            return await sessions.send_away(request, self._request(_CALLBACK, nonce=nonce), nonce, {}, way=_WAY)

        async def send_to_log_out(request: Request) -> Response:
            """Discourse cannot be told to ask who is there, but it asks whoever it has just logged out."""
            nonce = secrets.token_urlsafe(32)
            url = self._request(f"{_LOGGED_OUT}?state={nonce}", nonce=nonce, logout="true")
            return await sessions.send_away(request, url, nonce, {}, way=_LOGOUT)

        @app.get(f"/{_START}", include_in_schema=False)
        async def start(request: Request) -> Response:
            return await (send_to_log_out(request) if sessions.must_ask(request) else send_to_log_in(request))

        @app.get(f"/{_LOGGED_OUT}", include_in_schema=False)
        async def logged_out(request: Request) -> Response:
            await sessions.take_kept(request, request.query_params.get("state", ""), way=_LOGOUT)
            return await send_to_log_in(request)

        @app.get(f"/{_CALLBACK}", include_in_schema=False)
        async def callback(request: Request) -> Response:
            answer = self._verified(request.query_params)
            await sessions.take_kept(request, answer.get("nonce", ""), way=_WAY)
            return await sessions.start(request, _caller(answer))

    def _signature(self, payload: str) -> str:
        return hmac.new(self._secret, payload.encode(), "sha256").hexdigest()

    def _request(self, return_path: str, **fields: str) -> str:
        query = urlencode(fields | {"return_sso_url": self._settings.public_address(return_path)})
        payload = base64.b64encode(query.encode()).decode()
        return f"{self._provider}?{urlencode({'sso': payload, 'sig': self._signature(payload)})}"

    def _verified(self, query: Mapping[str, str]) -> dict[str, str]:
        payload = query.get("sso", "")
        if not hmac.compare_digest(self._signature(payload).encode(), query.get("sig", "").encode()):
            raise not_confirmed(_WAY, "the answer is not signed with our secret")
        try:
            return dict(parse_qsl(base64.b64decode(payload).decode()))
        except ValueError as error:
            raise not_confirmed(_WAY, "the answer is not a query in Base64") from error


def _caller(answer: Mapping[str, str]) -> Caller:
    """`external_id` is `users.id`. Our own request is signed alike, and has none."""
    user = answer.get("external_id", "")
    if not re.fullmatch("[0-9]+", user):
        raise not_confirmed(_WAY, "the answer names no user")
    return Caller(user, name=answer.get("username"))
