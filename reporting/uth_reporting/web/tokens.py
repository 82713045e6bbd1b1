"""Who is calling: verifies a JWT."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jwt

from uth_idl.errors import Refused
from uth_idl.settings import ServeSettings
from uth_reporting.language import N_
from uth_reporting.web.keys import Keys, RemoteKeys, keys_at

log = logging.getLogger(__name__)

SECRET_VARIABLE = "UTH_JWT_SECRET"
CLOCK_SKEW_SECONDS = 60
_SECRET_BYTES = 32
_LARGEST_EXACT_NUMBER = 2**53
"""An issuer written in JavaScript rounds any above it, to somebody else's id."""


class BadToken(Exception):
    """There is no token, or it does not verify. The message is in English, since programs get it too."""


class NoToken(BadToken):
    def __init__(self) -> None:
        super().__init__(N_("a token is needed"))


class NoUserClaim(BadToken):
    def __init__(self, claim: str) -> None:
        super().__init__(f"the token has no usable claim {claim}")
        self.claim = claim


class Expired(BadToken):
    """The token or the session was good once."""


@dataclass(frozen=True)
class Caller:
    subject: str
    is_operator: bool = False
    is_user: bool = True
    """False for an operator's token that lacks the user claim. Its `subject` is then only for the audit log."""
    name: str | None = None
    """What the page calls them, in place of their id."""
    expires_at: float | None = field(default=None, compare=False)


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """By its whole name, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    found: Any = claims
    for part in name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return found


def text_claim(claims: Mapping[str, Any], name: str) -> str | None:
    found = _claim(claims, name)
    if type(found) is int and abs(found) < _LARGEST_EXACT_NUMBER:
        return str(found)
    return found if isinstance(found, str) and found else None


def _grants(claims: Mapping[str, Any], name: str | None) -> list[Any]:
    """Providers write them as one text or as a list."""
    found = _claim(claims, name) if name else claims.get("scope") or claims.get("scp")
    return found.split() if isinstance(found, str) else found if isinstance(found, list) else []


def verified_claims(
    token: str,
    keys: Keys | None,
    secret: str | bytes | None,
    *,
    issuer: str | None,
    audience: str | None,
    secret_algorithm: str = "HS256",
) -> dict[str, Any]:
    """A token may choose among the keys, but never how one is used."""
    try:
        header = jwt.get_unverified_header(token) if keys else {"alg": secret_algorithm}
        key: str | bytes | jwt.PyJWK
        if secret and header.get("alg") == secret_algorithm:
            key, algorithm = secret, secret_algorithm
        elif keys and (found := keys.find(header.get("kid"))):
            key, algorithm = found, found.algorithm_name
        else:
            raise jwt.InvalidKeyError("it names none of the keys")
        return jwt.decode(
            token,
            key,
            algorithms=[algorithm],
            issuer=issuer,
            audience=audience,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp"], "verify_aud": audience is not None},
        )
    except jwt.ExpiredSignatureError as error:
        raise Expired(N_("the token has expired")) from error
    except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
        raise BadToken(N_("the token is not valid")) from error


class Verifier:
    def __init__(self, settings: ServeSettings, secret: str | None, *, needs_key: bool = True) -> None:
        """With no key, and no need of one, it accepts no token."""
        self.settings, self.secret = settings, secret
        self._keys = keys_at(settings.jwks_url) if settings.jwks_url else None
        if needs_key and not self.has_key:
            raise Refused(
                f"there is no way to sign in: set {SECRET_VARIABLE}, or [serve] jwks_url, client_id, mastodon_url, "
                "discourse_url or lemmy_url, or try --demo"
            )
        warnings.filterwarnings("ignore", category=jwt.InsecureKeyLengthWarning)  # `warn_of_risks` says it once

    @property
    def has_key(self) -> bool:
        return bool(self._keys or self.secret)

    @property
    def is_remote(self) -> bool:
        return isinstance(self._keys, RemoteKeys)

    def warn_of_risks(self) -> None:
        if self.secret and len(self.secret.encode()) < _SECRET_BYTES:
            log.warning("%s is shorter than %d bytes, so it could be guessed", SECRET_VARIABLE, _SECRET_BYTES)
        if self._keys and self.settings.audience is None:
            log.warning(
                "INSECURE: [serve] jwks_url is set and audience is not, so a token that was issued for ANY OTHER "
                "APPLICATION opens its user's report here. Set [serve] audience."
            )

    def caller(self, token: str | None) -> Caller:
        if not token:
            raise NoToken
        settings = self.settings
        claims = verified_claims(token, self._keys, self.secret, issuer=settings.issuer, audience=settings.audience)
        is_operator = settings.operator_scope in _grants(claims, settings.operator_claim)
        user = text_claim(claims, settings.user_claim)
        subject = user or (text_claim(claims, "sub") if is_operator else None)
        if subject is None:
            raise NoUserClaim(settings.user_claim)
        return Caller(subject, is_operator, is_user=user is not None, expires_at=float(claims["exp"]))
