"""Who is calling: verifies a JWT."""

import logging
import warnings
from dataclasses import dataclass
from typing import Any

import jwt

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_idl.settings import ServeSettings

log = logging.getLogger(__name__)

SECRET_VARIABLE = "UTH_JWT_SECRET"
_SECRET_BYTES = 32
_JWKS_WAIT_SECONDS = 5


class BadToken(Exception):
    """There is no token, or it does not verify."""


@dataclass(frozen=True)
class Caller:
    subject: str
    is_operator: bool = False


def _scopes(claims: dict[str, Any]) -> list[Any]:
    """Providers write them as one text or as a list, under either name."""
    found = claims.get("scope") or claims.get("scp")
    return found.split() if isinstance(found, str) else found if isinstance(found, list) else []


class Verifier:
    def __init__(self, settings: ServeSettings, secret: str | None) -> None:
        self.settings, self._secret = settings, secret
        self._keys: jwt.PyJWKSet | jwt.PyJWKClient | None = None
        if settings.jwks_url:
            file = local_path(settings.jwks_url)
            try:
                self._keys = (
                    jwt.PyJWKSet.from_json(file.read_text(encoding="utf-8-sig"))
                    if file
                    else jwt.PyJWKClient(settings.jwks_url, timeout=_JWKS_WAIT_SECONDS)
                )
            except (jwt.PyJWTError, ValueError, AttributeError, OSError) as error:
                raise Refused(f"[serve] jwks_url: {settings.jwks_url} is not a usable JWKS: {error}") from error
        elif not secret:
            raise Refused(
                f"there is no key to verify tokens with: set {SECRET_VARIABLE} or [serve] jwks_url, or try --demo"
            )
        if secret and len(secret.encode()) < _SECRET_BYTES:
            log.warning("%s is shorter than %d bytes, so it could be guessed", SECRET_VARIABLE, _SECRET_BYTES)
            warnings.filterwarnings("ignore", category=jwt.InsecureKeyLengthWarning)

    @property
    def is_remote(self) -> bool:
        return isinstance(self._keys, jwt.PyJWKClient)

    def _key(self, token: str) -> tuple[str | jwt.PyJWK, str]:
        """A key with its one algorithm. The token may choose among our keys, but never how one is used."""
        header = jwt.get_unverified_header(token) if self._keys else {}
        if self._keys is None or (self._secret and header.get("alg") == "HS256"):
            return self._secret or "", "HS256"
        kid = header.get("kid", "")
        key = self._keys.get_signing_key(kid) if isinstance(self._keys, jwt.PyJWKClient) else self._keys[kid]
        return key, key.algorithm_name

    def caller(self, token: str | None) -> Caller:
        if not token:
            raise BadToken("a token is needed")
        try:
            key, algorithm = self._key(token)
            claims = jwt.decode(
                token,
                key,
                algorithms=[algorithm],
                issuer=self.settings.issuer,
                audience=self.settings.audience,
                options={"require": ["exp", "sub"], "verify_aud": self.settings.audience is not None},
            )
        except jwt.PyJWKClientConnectionError as error:
            raise UthError(f"the JWKS cannot be fetched: {error}") from error
        except jwt.ExpiredSignatureError as error:
            raise BadToken("the token has expired") from error
        except (jwt.PyJWTError, KeyError, ValueError) as error:
            raise BadToken("the token is not valid") from error
        return Caller(claims["sub"], self.settings.operator_scope in _scopes(claims))
