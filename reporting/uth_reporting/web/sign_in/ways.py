"""The ways of signing in through another server, and which of them the settings turn on."""

import os
from typing import Protocol

from fastapi import FastAPI

from uth_idl.errors import Refused, needing_extra
from uth_idl.settings import Settings
from uth_reporting.page.html import Offer
from uth_reporting.web.sign_in.discourse import DiscourseSignIn
from uth_reporting.web.sign_in.sessions import Sessions


class Way(Protocol):
    offer: Offer
    """What the sign-in page shows of it."""

    def add_routes(self, app: FastAPI, sessions: Sessions) -> None:
        """Under /sign-in/. They end in `sessions.start` or raise SignInFailed, unless it sets `platform_cookie`."""


def _secret(variable: str, setting: str) -> str:
    if not (secret := os.environ.get(variable)):
        raise Refused(f"[serve] {setting} needs its secret in the environment variable {variable}")
    return secret


def ways_of(settings: Settings) -> list[Way]:
    ways: list[Way] = []
    serve = settings.serve
    if serve.mastodon_url:
        with needing_extra("oidc"):
            from uth_reporting.web.sign_in.mastodon import MastodonSignIn
        ways.append(MastodonSignIn(serve, _secret("UTH_OAUTH_CLIENT_SECRET", "mastodon_url")))
    elif serve.client_id:
        with needing_extra("oidc"):
            from uth_reporting.web.sign_in.openid import OpenIdConnect
        ways.append(OpenIdConnect(settings))
    if serve.discourse_url:
        ways.append(DiscourseSignIn(serve, _secret("UTH_DISCOURSE_SECRET", "discourse_url")))
    if serve.lemmy_url:
        with needing_extra("oidc"):
            from uth_reporting.web.sign_in.lemmy import LemmySignIn
        ways.append(LemmySignIn(serve))
    if settings.atproto.sign_in:
        with needing_extra("bluesky"):
            from uth_reporting.web.sign_in.bluesky import BlueskySignIn
        ways.append(BlueskySignIn(settings))
    return ways
