"""Where the dossier behind a post's fact-check label is. The report and the dossier server both work it out."""

import hmac
import os
from collections.abc import Iterable

from uth_idl.errors import Refused

REFUTED_LABEL, CONTEXT_LABEL = LABELS = ("FACT_CHECK_REFUTED", "FACT_CHECK_CONTEXT")
SECRET_VARIABLE = "UTH_DOSSIER_SECRET"
_LEAST_SECRET_LENGTH = 32


def dossier_secret() -> str | None:
    secret = os.environ.get(SECRET_VARIABLE)
    if secret and len(secret) < _LEAST_SECRET_LENGTH:
        raise Refused(f"{SECRET_VARIABLE} must have at least {_LEAST_SECRET_LENGTH} characters")
    return secret or None


def label_key(secret: str, post_id: str, label: str) -> str:
    """A post's id is public, so only the secret keeps this from being guessed."""
    return hmac.new(os.fsencode(secret), f"{label} {post_id}".encode(errors="replace"), "sha256").hexdigest()[:32]


def dossier_urls(dossier_url: str | None, label: str, post_ids: Iterable[str]) -> dict[str, str]:
    """By post. Empty for any other label, and where dossiers are not set up."""
    if dossier_url and label in LABELS and (secret := dossier_secret()):
        return {post: f"{dossier_url.rstrip('/')}/labels/{label_key(secret, post, label)}" for post in post_ids}
    return {}
