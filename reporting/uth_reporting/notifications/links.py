"""The link in a notification, which opens one decision without a sign-in.

Its key holds the user and the end of its time, encrypted, so that whoever sees the link learns neither.
"""

import base64
import hmac
import struct
from dataclasses import dataclass
from urllib.parse import urlencode

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from uth_reporting.language import ENGLISH, current

PATH = "decisions"
LOCAL_ADDRESS = "http://127.0.0.1:8000"
"""That of `uth serve`, for where no `public_url` is set."""
_SEALED = struct.Struct(">qq")


def _cipher(secret: str) -> AESSIV:
    return AESSIV(hmac.digest(secret.encode(), b"uth decision link", "sha256"))


@dataclass(frozen=True)
class DecisionLinks:
    site: str
    secret: str | None
    """Without one, a link needs a sign-in."""

    def to(self, decision_id: str, user_id: int, until_ms: int) -> str:
        query = {}
        if self.secret:
            sealed = _cipher(self.secret).encrypt(_SEALED.pack(user_id, until_ms), [decision_id.encode()])
            query["key"] = base64.b32encode(sealed).decode().rstrip("=").lower()  # no mail program cuts that short
        if current().code != ENGLISH:
            query["lang"] = current().code
        return f"{self.site.rstrip('/')}/{PATH}/{decision_id}{'?' * bool(query)}{urlencode(query)}"

    def user_of(self, decision_id: str, key: str, now_ms: int) -> int | None:
        """None if the key is not for that decision, or its time is over."""
        if not self.secret:
            return None
        try:
            sealed = base64.b32decode(key + "=" * (-len(key) % 8), casefold=True)
            user_id, until_ms = _SEALED.unpack(_cipher(self.secret).decrypt(sealed, [decision_id.encode()]))
        except (ValueError, InvalidTag):
            return None
        return int(user_id) if now_ms < until_ms else None
