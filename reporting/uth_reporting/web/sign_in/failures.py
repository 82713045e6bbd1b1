"""What a person is told when another server does not sign them in."""

import logging

from uth_idl.text import printable
from uth_reporting.language import _
from uth_reporting.web.sign_in.sessions import SignInFailed

log = logging.getLogger(__name__)


def log_failure(way: str, cause: object) -> None:
    """The cause is for the operator, who alone can mend it."""
    log.warning("a sign-in through %s failed: %s", way, printable(str(cause)[:300]))


def not_confirmed(way: str, cause: str) -> SignInFailed:
    log_failure(way, cause)
    return SignInFailed(_("We could not confirm who you are. Try again, and tell the site if this keeps happening."))


def not_allowed() -> SignInFailed:
    return SignInFailed(_("It was cancelled, or your account may not use this page."))


def provider_is_down() -> SignInFailed:
    return SignInFailed(_("The service that signs you in does not answer just now. Try again in a minute."), 503)
