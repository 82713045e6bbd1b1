"""What the fact-checker shares with reports and imports: where a label's dossier is, and how to contest a check."""

import hmac
import os
from collections.abc import Iterable

from uth_idl.errors import Refused
from uth_idl.settings.factcheck import FactcheckSettings

REFUTED_LABEL, CONTEXT_LABEL = LABELS = ("FACT_CHECK_REFUTED", "FACT_CHECK_CONTEXT")
SECRET_VARIABLE = "UTH_DOSSIER_SECRET"
ERASED_FOLDER = "erased"
"""In the folder of verdicts. It has an empty file for each erased user, named by the digest of their id."""
_LEAST_SECRET_LENGTH = 32


def how_to_appeal(settings: FactcheckSettings) -> str | None:
    """None if the settings do not say who runs the fact-checker, and how to reach them."""
    if not (settings.operator and (settings.appeal or settings.opt_out)):
        return None
    contact = settings.appeal or f"Use the same contact as for opting out: {settings.opt_out}"
    return f"Tell {settings.operator} which check is wrong, and why. A person there can withdraw it. {contact}"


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
