"""Sign in with Lemmy: under its host the browser sends its cookie, and its API says at each request whose that is."""

import re

import requests
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from uth_idl.settings import ServeSettings
from uth_idl.settings.serve import LEMMY_COOKIE
from uth_reporting.language import N_, _
from uth_reporting.page.html import Offer
from uth_reporting.web.last_good import Unavailable
from uth_reporting.web.responses import root_of
from uth_reporting.web.sign_in.asking import json_at
from uth_reporting.web.sign_in.failures import log_failure
from uth_reporting.web.sign_in.sessions import PlatformCookie, Sessions, SignInFailed
from uth_reporting.web.tokens import BadToken, Caller, Expired, NoToken

_START = "sign-in/lemmy"
_LEMMYS_LOGIN = "/login"
_JWT = r"[\w-]{1,500}\.[\w-]{1,2000}\.[\w-]{1,500}"


class _Person(BaseModel):
    id: int
    """The id in Lemmy's posts and logs. A token's own `sub` is `local_user.id`, which is another number."""
    name: str


class _LocalUserView(BaseModel):
    person: _Person


class _MyUser(BaseModel):
    local_user_view: _LocalUserView


class _Site(BaseModel):
    version: str
    """Required, so that another server's JSON is a failure, and not a token that is refused."""
    my_user: _MyUser | None = None


class LemmySignIn:
    offer = Offer(N_("Log in at Lemmy, then come back here"), _START)

    def __init__(self, settings: ServeSettings) -> None:
        self._site_url = f"{str(settings.lemmy_url).rstrip('/')}/api/v3/site"  # Lemmy 1.0 serves it too

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        sessions.platform_cookie = PlatformCookie(LEMMY_COOKIE, self._caller)

        @app.get(f"/{_START}", include_in_schema=False)
        async def start(request: Request) -> Response:
            token = request.cookies.get(LEMMY_COOKIE, "")
            try:
                await self._caller(request, token)
            except BadToken:
                return RedirectResponse(_LEMMYS_LOGIN, 303)
            if await sessions.has_ended(token):
                raise SignInFailed(
                    _("This browser was signed out here. Log out at Lemmy, log in again, and come back.")
                )
            return RedirectResponse(root_of(request), 303)

    async def _caller(self, request: Request, token: str) -> Caller:
        if not re.fullmatch(_JWT, token, re.ASCII):
            raise NoToken
        headers = {"Authorization": f"Bearer {token}"}
        if request.client:  # Lemmy limits requests by address, and one visitor must not use up everyone's share
            headers["X-Forwarded-For"] = request.client.host
        try:
            site = _Site.model_validate(await run_in_threadpool(json_at, self._site_url, headers))
        except (requests.RequestException, ValueError) as error:
            is_of_network = isinstance(error, requests.RequestException)  # the other kind quotes the person's data
            log_failure("Lemmy", error if is_of_network else f"{self._site_url} does not answer as Lemmy does")
            raise Unavailable("Lemmy cannot be asked") from error
        if site.my_user is None:
            raise Expired(N_("the session has ended"))
        person = site.my_user.local_user_view.person
        return Caller(str(person.id), name=person.name)
