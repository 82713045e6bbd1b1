"""Who is signed in in a browser, from the start of a session to its end.

A browser may carry a session of ours and a token in the site's or the platform's cookie, and they may name two people.
The newer counts: starting a session ends the tokens that are there, so one that is still good came after it.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from uth_idl.settings import ServeSettings
from uth_reporting.language import N_, _
from uth_reporting.web.last_good import Unavailable
from uth_reporting.web.responses import root_of
from uth_reporting.web.sign_in.cookies import Cookie, Cookies, cookie_values
from uth_reporting.web.sign_in.vault import Entry, Kind, Vault
from uth_reporting.web.tokens import CLOCK_SKEW_SECONDS, BadToken, Caller, Expired, NoToken

_SIGN_IN_SECONDS = 30 * 60
"""How long a person may take to sign in somewhere else."""
_SECOND_CLICK_SECONDS = 30
"""How long the browser that used a link may post it again."""
_USED_BEFORE_SECONDS = 365 * 86_400
_UNVERIFIED_TOKEN_SECONDS = 30 * 86_400
_PLATFORM_TOKEN_SECONDS = 10 * 365 * 86_400
"""How long one stays ended. It may never expire, so this outlasts any browser's cookie."""
_MOST_SITE_TOKENS = 4


class SignInFailed(Exception):
    """Shows the sign-in page again. The message is for the person, in whole sentences of their language."""

    def __init__(self, message: str, status: int = 401) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class SignedIn:
    caller: Caller
    can_sign_out: bool

    @property
    def person(self) -> str:
        """What the page calls them."""
        return self.caller.name or _("account {id}", id=self.caller.subject)


class PlatformCookie(NamedTuple):
    """The cookie of the platform's own login. Signing out here ends its token for us, and leaves the cookie alone."""

    name: str
    verify: Callable[[Request, str], Awaitable[Caller]]


class _CookieToken(NamedTuple):
    text: str
    verify: Callable[[], Awaitable[Caller]]
    is_platforms: bool


def _newest(tokens: list[str]) -> list[str]:
    """Browsers send the older of two cookies first, and this gives the newer first."""
    return tokens[::-1][:_MOST_SITE_TOKENS]


def _digest(token: str) -> str:
    """Stands for a token in an entry, which must hold nothing that signs anyone in."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _last_use(caller: Caller) -> float:
    """From then on, the caller's token is refused as expired."""
    return (caller.expires_at or 0) + CLOCK_SKEW_SECONDS + 1


async def _good_until(token: _CookieToken) -> float:
    """Raises BadToken if it is no good now."""
    with suppress(Unavailable):
        caller = await token.verify()
        if not token.is_platforms:
            return _last_use(caller)
    return time.time() + (_PLATFORM_TOKEN_SECONDS if token.is_platforms else _UNVERIFIED_TOKEN_SECONDS)


def _pending_name(way: str, browser: str, state: str) -> str:
    """With the way in it, no way is handed what another has kept."""
    return json.dumps([way, browser, state])


class Sessions:
    def __init__(
        self, settings: ServeSettings, vault: Vault, verify: Callable[[str | None], Awaitable[Caller]]
    ) -> None:
        self._settings, self.vault, self._verify = settings, vault, verify
        self.cookies = Cookies(settings)
        self.platform_cookie: PlatformCookie | None = None

    async def identify(self, request: Request) -> SignedIn:
        """Raises BadToken if nobody is signed in."""
        scheme, _space, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":  # in a browser, that is a proxy's doing
            return SignedIn(await self._verify(token.strip()), bool(self._settings.sign_out_url))
        refusal: BadToken = NoToken()
        for found in self._cookie_tokens(request):
            try:
                caller = await self._by_cookie_token(found)
            except BadToken as error:
                refusal = error
            else:
                await self._end_session(request)  # or it would count again once the site has deleted its cookie
                can_sign_out = found.is_platforms or self._settings.cookie_domain or self._settings.sign_out_url
                return SignedIn(caller, bool(can_sign_out))
        if secret := request.cookies.get(Cookie.SESSION):
            if session := await self.vault.get(Kind.SESSION, secret):
                return SignedIn(Caller(**session["caller"]), can_sign_out=True)
            refusal = Expired(N_("the session has ended"))
        with suppress(NoToken):  # only the demo lets this pass, whatever cookies another service on its host has left
            return SignedIn(await self._verify(None), can_sign_out=False)
        raise refusal

    def _cookie_tokens(self, request: Request) -> Iterator[_CookieToken]:
        for token in _newest(self.cookies.site_tokens(request)):
            yield _CookieToken(token, partial(self._verify, token), is_platforms=False)
        if platform := self.platform_cookie:
            for token in _newest(cookie_values(request, platform.name)):
                yield _CookieToken(token, partial(platform.verify, request, token), is_platforms=True)

    async def has_ended(self, token: str) -> bool:
        return await self.vault.get(Kind.ENDED_TOKEN, _digest(token)) is not None

    async def _by_cookie_token(self, token: _CookieToken) -> Caller:
        if await self.has_ended(token.text):
            raise NoToken
        return await token.verify()

    async def start(self, request: Request, caller: Caller, month: str | None = None, token: str = "") -> Response:
        """Signs the browser in, in place of whoever was, and sends it to the page. Signing out ends `token` too."""
        await self._end_session(request)
        await self._end_cookie_tokens(request)
        secret, expires_at = secrets.token_urlsafe(32), time.time() + 60 * self._settings.session_minutes
        if caller.expires_at is not None:
            expires_at = min(expires_at, caller.expires_at + CLOCK_SKEW_SECONDS)
        session = {"caller": asdict(caller), "token": token and _digest(token)}
        await self.vault.add(Kind.SESSION, secret, session, expires_at)
        response = RedirectResponse(root_of(request, month), 303)
        self.cookies.set(request, response, Cookie.SESSION, secret)
        self._mark_as_used(request, response)
        return response

    async def end(self, request: Request) -> Response:
        """Raises UthError if the vault fails. The session goes last, so that another try finds all that is left."""
        secret = request.cookies.get(Cookie.SESSION)
        session = await self.vault.get(Kind.SESSION, secret) if secret else None
        if session and session["token"]:  # or Back could reach the form that posted it, and post it again
            await self.vault.add(Kind.ENDED_TOKEN, session["token"], {}, _last_use(Caller(**session["caller"])))
        await self._end_cookie_tokens(request)
        await self._end_session(request)
        response = RedirectResponse(self._settings.sign_out_url or f"{root_of(request)}sign-in?signed-out", 303)
        self.cookies.delete_site_tokens(request, response)
        for name in (Cookie.SESSION, Cookie.BROWSER, Cookie.MONTH):
            self.cookies.delete(request, response, name)
        self._mark_as_used(request, response)
        return response

    async def _end_session(self, request: Request) -> None:
        if secret := request.cookies.get(Cookie.SESSION):
            await self.vault.take(Kind.SESSION, secret)

    async def _end_cookie_tokens(self, request: Request) -> None:
        """So that a cookie which we cannot delete, or a copy of one, is worth nothing."""
        for token in self._cookie_tokens(request):
            with suppress(BadToken):
                await self.vault.add(Kind.ENDED_TOKEN, _digest(token.text), {}, await _good_until(token))

    def _mark_as_used(self, request: Request, response: Response) -> None:
        self.cookies.set(request, response, Cookie.USED_BEFORE, "1", _USED_BEFORE_SECONDS)

    def must_ask(self, request: Request) -> bool:
        """Whether a provider must check who is at the browser, since its own session may be the last person's."""
        return any(name in request.cookies for name in (Cookie.USED_BEFORE, Cookie.SESSION, self._settings.cookie))

    @staticmethod
    def was_signed_out(request: Request) -> bool:
        """For callers of earlier releases. `must_ask` knows more cases."""
        return Cookie.USED_BEFORE in request.cookies

    def mark_browser(self, request: Request, response: Response) -> str:
        """Gives a secret by which we know this browser again, in all its tabs, until it signs out or is closed."""
        browser = request.cookies.get(Cookie.BROWSER) or secrets.token_urlsafe(32)
        self.cookies.set(request, response, Cookie.BROWSER, browser)
        return browser

    async def use_link(self, request: Request, link_id: str, good_until: float) -> bool:
        """False if it is used up. A double click posts it twice, and the browser drops the first answer's cookie."""
        browser = request.cookies.get(Cookie.BROWSER)
        use = {"browser": _digest(browser), "at": time.time()} if browser else {}
        if await self.vault.add(Kind.USED_LINK, link_id, use, good_until):
            return True
        first = await self.vault.get(Kind.USED_LINK, link_id)
        if not (use and first):
            return False
        return bool(first["browser"] == use["browser"] and use["at"] < first["at"] + _SECOND_CLICK_SECONDS)

    async def send_away(self, request: Request, url: str, state: str, kept: Entry, *, way: str = "") -> Response:
        """Sends the browser off to sign in. `kept` stays here, for when the same browser brings `state` back."""
        response = RedirectResponse(url, 303)
        browser = self.mark_browser(request, response)
        await self.vault.add(Kind.PENDING, _pending_name(way, browser, state), kept, time.time() + _SIGN_IN_SECONDS)
        self._mark_as_used(request, response)  # the provider may start a session for an account that we then refuse
        return response

    async def take_kept(self, request: Request, state: str, *, way: str = "") -> Entry:
        """What `send_away` kept, once."""
        browser = request.cookies.get(Cookie.BROWSER)
        kept = await self.vault.take(Kind.PENDING, _pending_name(way, browser, state)) if browser else None
        if kept is None:
            raise SignInFailed(_("It took too long, began in another browser, or cookies are blocked. Try again."), 400)
        return kept

    def remember_month(self, request: Request, response: Response, month: str) -> None:
        """In a cookie, which also lasts through a sign-in on the operator's own site."""
        self.cookies.set(request, response, Cookie.MONTH, month, _SIGN_IN_SECONDS)

    def forget_month(self, request: Request, response: Response) -> None:
        self.cookies.delete(request, response, Cookie.MONTH)
