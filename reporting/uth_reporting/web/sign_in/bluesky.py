"""Sign in with Bluesky: a person types their handle, and their own server says who they are."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_idl.text import printable
from uth_net.public_web import WebError
from uth_reporting.language import N_, _
from uth_reporting.page.html import Offer, Question
from uth_reporting.web.sign_in.bluesky_oauth import Attempt, BlueskyOAuth, Client
from uth_reporting.web.sign_in.forms import posted_form
from uth_reporting.web.sign_in.sessions import Sessions, SignInFailed
from uth_reporting.web.tokens import Caller

log = logging.getLogger(__name__)

T = TypeVar("T")

_START, _CALLBACK = "sign-in/bluesky", "sign-in/bluesky/callback"
_METADATA = "oauth-client-metadata.json"
"""Under this name, Bluesky's servers show a person the site's name, and not this file's address."""

_LOOPBACK = "127.0.0.1"
"""The protocol lets a site with no certificate be reached at this address, and not as localhost."""

MOST_AT_ONCE = 16


class BlueskySignIn:
    offer = Offer(N_("Sign in with Bluesky"), _START, Question("handle", N_("Your Bluesky handle"), "name.bsky.social"))

    def __init__(self, settings: Settings) -> None:
        self._site = settings.serve.public_address()
        if self._site and urlsplit(self._site).scheme != "https" and urlsplit(self._site).hostname != _LOOPBACK:
            raise Refused(f"Sign in with Bluesky needs a [serve] public_url that is https, or on {_LOOPBACK}")
        self._oauth = BlueskyOAuth(settings.atproto)
        self._threads = CapacityLimiter(MOST_AT_ONCE)

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        @app.get(f"/{_METADATA}", include_in_schema=False)
        async def metadata(request: Request) -> Response:
            return JSONResponse(self._client(request).metadata)

        @app.post(f"/{_START}", include_in_schema=False)
        async def start(request: Request) -> Response:
            handle, must_ask = (await posted_form(request)).get("handle", ""), sessions.must_ask(request)
            url, attempt = await self._ask(partial(self._oauth.start, self._client(request), handle, must_ask=must_ask))
            return await sessions.send_away(request, url, attempt.state, {_START: asdict(attempt)})

        @app.get(f"/{_CALLBACK}", include_in_schema=False)
        async def callback(request: Request) -> Response:
            kept = await sessions.take_kept(request, request.query_params.get("state", ""))
            if _START not in kept:
                raise SignInFailed(_("That sign-in was not begun with Bluesky. Try again."), 400)
            attempt = Attempt(**kept[_START])
            await self._ask(partial(self._oauth.finish, self._client(request), attempt, request.query_params))
            return await sessions.start(request, Caller(attempt.did, name=attempt.handle and f"@{attempt.handle}"))

    def _client(self, request: Request) -> Client:
        site = self._site or self._on_loopback(request)
        return Client(site, site + _METADATA, site + _CALLBACK)

    @staticmethod
    def _on_loopback(request: Request) -> str:
        """With no `public_url`, only someone at this machine can sign in."""
        if (request.url.scheme, request.url.hostname) != ("http", _LOOPBACK):
            place = f"http://{_LOOPBACK}:{request.scope['server'][1]}/"
            message = _("Until its operator sets [serve] public_url, this site signs in only at {url}", url=place)
            raise SignInFailed(message, 400)
        return str(request.base_url)

    async def _ask(self, step: Callable[[], T]) -> T:
        """In threads of its own, so that slow servers hold up no report."""
        if not self._threads.available_tokens:
            raise SignInFailed(_("Too many people are signing in just now. Try again in a minute."), 503)
        try:
            return await to_thread.run_sync(step, limiter=self._threads)
        except Refused as error:
            raise SignInFailed(str(error), 400) from error
        except WebError as error:  # the cause could tell a stranger which names exist on our own network
            log.warning("a sign-in with Bluesky failed: %s", printable(str(error)[:300]))
            message = _("Your account's server did not answer as it should. Try again later.")
            raise SignInFailed(message, 502) from error
