"""The cookies that the service sets, and those that the operator's site may set."""

from enum import StrEnum

from fastapi import Request, Response

from uth_idl.settings import ServeSettings


class Cookie(StrEnum):
    SESSION = "uth_session"
    BROWSER = "uth_browser"
    """Ties a sign-in that is under way, or a link, to the browser that began it."""
    MONTH = "uth_month"
    """The month to return to after signing in."""
    USED_BEFORE = "uth_signed_out"
    """Somebody has signed in or out here, or tried to, so a provider must not sign the next person in unasked."""
    SIGNED_OUT = USED_BEFORE


def cookie_values(request: Request, name: str) -> list[str]:
    """There can be several under the one name: this host's, and a parent domain's."""
    pairs = (pair.partition("=") for header in request.headers.getlist("cookie") for pair in header.split(";"))
    values = (value.strip(' "') for key, _, value in pairs if key.strip() == name)
    return list(filter(None, values))


class Cookies:
    def __init__(self, settings: ServeSettings) -> None:
        self._settings = settings

    def _is_secure(self, request: Request) -> bool:
        """Behind a proxy, the request itself may have come without TLS."""
        return request.url.scheme == "https" or (self._settings.public_url or "").startswith("https:")

    def set(self, request: Request, response: Response, name: Cookie, value: str, seconds: int | None = None) -> None:
        """With no `seconds`, it ends when the browser is closed."""
        path, secure = self._settings.public_path, self._is_secure(request)
        response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True, samesite="lax")

    def delete(self, request: Request, response: Response, name: Cookie) -> None:
        if name in request.cookies:
            self.set(request, response, name, "", seconds=0)

    def site_tokens(self, request: Request) -> list[str]:
        return cookie_values(request, self._settings.cookie)

    def delete_site_tokens(self, request: Request, response: Response) -> None:
        """A parent domain's cookie can be deleted only by naming that domain."""
        for domain in {None, self._settings.cookie_domain}:
            response.delete_cookie(self._settings.cookie, domain=domain, secure=self._is_secure(request))
