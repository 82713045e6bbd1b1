"""The sign-in page, and what it says of why it is shown."""

from dataclasses import replace

from fastapi import Request, Response

from uth_reporting.language import N_, _, translated
from uth_reporting.page.html import Site
from uth_reporting.page.view import Step, View
from uth_reporting.web.responses import as_page, root_of, with_languages
from uth_reporting.web.service import Service, valid_month
from uth_reporting.web.sign_in.sessions import SignedIn
from uth_reporting.web.tokens import BadToken, Caller, Expired, NoToken, NoUserClaim

INVITATION = View(
    "", N_("Sign in to see your report"), N_("It shows which labels were put on your posts and your account.")
)
SIGNED_OUT = View("", N_("You have signed out"), N_("Your report can no longer be opened in this browser."))


def in_their_language(view: View) -> View:
    """For the constants above."""
    return replace(view, headline=_(view.headline), lead=_(view.lead))


def view_of_failure(reason: str) -> View:
    """`reason` is already in the person's language."""
    return View("", _("Signing in did not work"), reason, is_error=True)


def view_of_refusal(error: BadToken) -> View:
    if isinstance(error, NoToken):
        return in_their_language(INVITATION)
    if isinstance(error, Expired):
        return View("", _("Your sign-in has expired"), _("Sign in again to see your report."))
    if isinstance(error, NoUserClaim):
        return view_of_failure(_("The token has no usable claim {claim}.", claim=error.claim))
    return view_of_failure(_("The reason: {reason}.", reason=translated(str(error))))


def _still_signed_in_as(caller: Caller) -> str:
    if caller.name:
        return _("This browser is still signed in as {name}.", name=caller.name)
    return _("This browser is still signed in as account {id}.", id=caller.subject)


def sign_in_page(
    service: Service, request: Request, view: View, status: int = 200, still: SignedIn | None = None
) -> Response:
    """`still` is whoever stays signed in after a sign-in that failed. The page must not look signed out to them."""
    settings, offers = service.settings.serve, [way.offer for way in service.ways]
    site = Site(
        root=root_of(request),
        offers=offers,
        sign_in_url=settings.sign_in_url,
        asks_for_token=not (offers or settings.sign_in_url),
    )
    if still:
        site = replace(site, can_sign_out=still.can_sign_out, sign_out_url=settings.sign_out_url)
        lead = f"{view.lead} {_still_signed_in_as(still.caller)}"
        view = replace(view, lead=lead, steps=[Step(_("Back to your report"), site.root)])
    view = replace(view, labelers=service.page_reporter.catalog.labelers)
    response = as_page(view, with_languages(site, request, service.languages), status)
    if month := valid_month(request.query_params.get("month")):
        service.sessions.remember_month(request, response, month)
    elif not view.is_error:  # a new visit, perhaps another person's, and not a second try
        service.sessions.forget_month(request, response)
    return response


def failed_sign_out_page(service: Service, request: Request) -> Response:
    """It has the button to try again."""
    lead = _("Signing out did not work just now. Try again in a minute, and do not leave this browser to anyone else.")
    site = Site(root=root_of(request), can_sign_out=True, sign_out_url=service.settings.serve.sign_out_url)
    return as_page(View("", _("You are still signed in"), lead, is_error=True), site, 503)
