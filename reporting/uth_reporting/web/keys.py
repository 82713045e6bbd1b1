"""The public keys that sign tokens: a JWKS in a file or on a server."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import jwt

from uth_idl.errors import Refused
from uth_idl.places import local_path
from uth_net import USER_AGENT
from uth_reporting.web.last_good import FETCH_SECONDS, LastGood, Timing

_HEADERS = {"User-Agent": USER_AGENT}


class Keys(Protocol):
    def find(self, kid: str | None) -> jwt.PyJWK | None: ...


def _signing_keys(found: jwt.PyJWKSet) -> list[jwt.PyJWK]:
    keys = [key for key in found.keys if key.public_key_use in ("sig", None)]
    if not keys:
        raise ValueError("it has no key for signatures")
    return keys


def _named(keys: Sequence[jwt.PyJWK], kid: str | None) -> jwt.PyJWK | None:
    if kid is None and len(keys) == 1:  # a provider with one key need not name it
        return keys[0]
    return next((key for key in keys if key.key_id == kid), None)


class FileKeys:
    def __init__(self, file: Path) -> None:
        self._keys = _signing_keys(jwt.PyJWKSet.from_json(file.read_text(encoding="utf-8-sig")))

    def find(self, kid: str | None) -> jwt.PyJWK | None:
        return _named(self._keys, kid)


class RemoteKeys:
    """`find` may wait for the network. It raises Unavailable where a key that we lack might be a good one."""

    def __init__(self, name: str, url: Callable[[], str], timing: Timing | None = None) -> None:
        def fetch() -> list[jwt.PyJWK]:
            client = jwt.PyJWKClient(url(), cache_jwk_set=False, headers=_HEADERS, timeout=FETCH_SECONDS)
            return _signing_keys(client.get_jwk_set())

        self._keys = LastGood(name, fetch, timing)

    def find(self, kid: str | None) -> jwt.PyJWK | None:
        return _named(self._keys.get(), kid) or _named(self._keys.get_current(), kid)


def keys_at(jwks_url: str) -> Keys:
    if jwks_url.startswith(("https://", "http://")):
        return RemoteKeys(f"the JWKS at {jwks_url}", lambda: jwks_url)
    file = local_path(jwks_url)
    if file is None:
        raise Refused(f"[serve] jwks_url: {jwks_url} is neither a web address nor a file")
    try:
        return FileKeys(file)
    except (jwt.PyJWTError, ValueError, AttributeError, OSError) as error:
        raise Refused(f"[serve] jwks_url: {jwks_url} is not a usable JWKS: {error}") from error
