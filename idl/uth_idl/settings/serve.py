"""`[serve]`: how the service knows who is calling."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from uth_idl.tomlfile import path_field, require_within

LEMMY_COOKIE = "jwt"
_DOMAIN = r"\.?[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"
_PLAIN_WEB_ADDRESS = r"https?://[^\s/?#@]+(/[^\s?#;]*)?"


@dataclass(frozen=True)
class ServeSettings:
    jwks_url: str | None = path_field()
    issuer: str | None = None
    audience: str | None = None
    operator_scope: str = "uth:operator"
    cookie: str = "uth_token"
    sign_in_url: str | None = None
    user_claim: str = "sub"
    operator_claim: str | None = None
    public_url: str | None = None
    cookie_domain: str | None = None
    sign_out_url: str | None = None
    sessions_url: str | None = path_field()
    session_minutes: int = 60
    client_id: str | None = None
    """Turns OpenID Connect sign-in on, unless it is for `mastodon_url`."""
    client_scopes: tuple[str, ...] = ()
    mastodon_url: str | None = None
    discourse_url: str | None = None
    lemmy_url: str | None = None

    def __post_init__(self) -> None:
        require_within(self, "session_minutes", 1, 43_200)
        if not self.user_claim.strip():
            raise ValueError("user_claim must name a claim")
        if self.public_url and not re.fullmatch(_PLAIN_WEB_ADDRESS, self.public_url):
            raise ValueError("public_url must be a web address with no ? or #, like https://social.example/labels/")
        if self.cookie_domain and not re.fullmatch(_DOMAIN, self.cookie_domain):
            raise ValueError("cookie_domain must be a domain alone, like social.example")
        if self.sign_out_url and not self.sign_out_url.startswith(("https://", "http://", "/")):
            raise ValueError("sign_out_url must be a web address, like https://social.example/sign-out")
        self._require_what_platforms_need()
        if self.client_id and not self.mastodon_url:
            self._require_what_openid_needs()

    def _require_what_platforms_need(self) -> None:
        for name in ("mastodon_url", "discourse_url", "lemmy_url"):
            if (url := getattr(self, name)) and not re.fullmatch(_PLAIN_WEB_ADDRESS, url):
                raise ValueError(f"{name} must be a web address with no ? or #, like https://social.example")
        for name in ("mastodon_url", "discourse_url"):
            if getattr(self, name) and not self.public_url:
                raise ValueError(f"{name} needs public_url, to which it sends people back")
        if self.mastodon_url and not self.client_id:
            raise ValueError("mastodon_url needs client_id, the client key of an application there")
        if self.lemmy_url and self.cookie == LEMMY_COOKIE:
            raise ValueError(f"with lemmy_url, cookie must not be {LEMMY_COOKIE}, since signing out would delete it")

    def _require_what_openid_needs(self) -> None:
        if not re.fullmatch(_PLAIN_WEB_ADDRESS, self.issuer or ""):
            raise ValueError("client_id needs issuer, the provider's web address")
        if not self.public_url:
            raise ValueError("client_id needs public_url, to which the provider sends people back")
        if self.jwks_url and not self.audience:
            raise ValueError("client_id with jwks_url needs audience, or other applications' tokens would be accepted")

    def public_address(self, path: str = "") -> str | None:
        """Where browsers reach one of the service's paths, which is given without its first slash."""
        return self.public_url and f"{self.public_url.rstrip('/')}/{path}"

    @property
    def public_path(self) -> str:
        """The prefix under which a proxy serves the page."""
        return urlsplit(self.public_address() or "/").path
