"""An account's session on its own server, which an app password opens."""

from collections.abc import Callable

from uth_idl.errors import Refused
from uth_importers import fields
from uth_importers.atproto.fetch.xrpc import Declined, Server
from uth_importers.fields import Object

_STALE_TOKEN = ("ExpiredToken", "InvalidToken")
_REFUSALS = {
    "AuthenticationRequired": "the app password was not accepted",
    "AuthFactorTokenRequired": "the account asks for a code by email, so this is not an app password",
    "AccountTakedown": "the account has been taken down or suspended",
}


class SignInRefused(Refused):
    """The server opens no session. The message says why, as far as the server does."""


def _bearer(tokens: Object, name: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {fields.optional_text(tokens, name)}"}


class Session:
    """An access token lasts about two hours. It is then refreshed, since servers allow only so many sign-ins a day."""

    def __init__(self, pds: Server, did: str, app_password: str) -> None:
        self._pds, self._credentials = pds, {"identifier": did, "password": app_password}
        self._tokens = self._signed_in()

    def _signed_in(self) -> Object:
        try:
            return self._pds.procedure("com.atproto.server.createSession", self._credentials)
        except Declined as error:
            raise SignInRefused(f"{_REFUSALS.get(error.name, 'the sign-in was refused')}: {error}") from error

    def _refreshed(self) -> Object:
        try:
            return self._pds.procedure("com.atproto.server.refreshSession", None, _bearer(self._tokens, "refreshJwt"))
        except Declined:  # that token has ended too; if the account has, the sign-in says so
            return self._signed_in()

    def call(self, send: Callable[[dict[str, str]], Object]) -> Object:
        """`send` is given the headers that authorize it, and is repeated once if those have gone stale."""
        try:
            return send(_bearer(self._tokens, "accessJwt"))
        except Declined as error:
            if error.name not in _STALE_TOKEN:
                raise
        self._tokens = self._refreshed()
        return send(_bearer(self._tokens, "accessJwt"))
