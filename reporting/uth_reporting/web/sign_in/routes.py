"""The routes for signing in with a token or a link, and for signing out."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from uth_idl.errors import UthError
from uth_reporting.language import N_, _
from uth_reporting.page.html import Confirmation, Site
from uth_reporting.page.view import View
from uth_reporting.web.responses import as_page, root_of
from uth_reporting.web.service import Service, user_of, valid_month
from uth_reporting.web.sign_in import links
from uth_reporting.web.sign_in.forms import posted_form
from uth_reporting.web.sign_in.page import INVITATION, SIGNED_OUT, failed_sign_out_page, in_their_language, sign_in_page
from uth_reporting.web.sign_in.sessions import SignInFailed
from uth_reporting.web.sign_in.vault import Kind
from uth_reporting.web.tokens import BadToken, Caller, Expired, Verifier

log = logging.getLogger(__name__)


def _used_link() -> SignInFailed:
    return SignInFailed(_("This link has been used, and works only once. Ask for a new one."))


def _link(service: Service, code: str) -> links.Link:
    try:
        return links.read_link(code, service.gate.secret if isinstance(service.gate, Verifier) else None)
    except Expired as error:
        raise SignInFailed(_("This link has expired. Ask for a new one.")) from error
    except BadToken as error:
        message = _("This link is not valid. Check that you copied all of it, or ask for a new one.")
        raise SignInFailed(message) from error


def add_routes(app: FastAPI, service: Service) -> None:
    sessions = service.sessions

    @app.get("/sign-in/", include_in_schema=False)
    @app.get("/sign-in", include_in_schema=False)
    async def offer_ways(request: Request) -> Response:
        try:
            await sessions.identify(request)
        except BadToken:
            view = SIGNED_OUT if "signed-out" in request.query_params else INVITATION
            return sign_in_page(service, request, in_their_language(view))
        month = valid_month(request.query_params.get("month"))
        return RedirectResponse(root_of(request, month), 303)

    @app.post("/sign-in", include_in_schema=False)
    async def sign_in(request: Request) -> Response:
        """The token comes in a form and not in the address, which would leave it in logs and in the history."""
        form = await posted_form(request)
        token = form.get("token", "")
        caller = await service.verify(token)
        if await sessions.has_ended(token):
            raise SignInFailed(_("This token was signed out. Sign in again at the site, or ask it for a new one."))
        user_of(caller, text_ids=service.settings.inputs.text_ids)
        return await sessions.start(request, caller, valid_month(form.get("month")), token)

    @app.api_route(f"/{links.PATH}", methods=["GET", "HEAD"], include_in_schema=False)
    async def show_link(request: Request) -> Response:
        """Chat programs and mail scanners fetch a link before its person does, so this uses nothing up."""
        code = request.query_params.get("code", "")
        if await sessions.vault.get(Kind.USED_LINK, _link(service, code).id) is not None:
            raise _used_link()
        view = View("", _("Open your label report"), _("This link signs you in once. Do not pass it on."))
        confirmation = Confirmation(N_("Show my report"), links.PATH, {"code": code})
        response = as_page(view, Site(root=root_of(request), confirmation=confirmation))
        sessions.mark_browser(request, response)
        return response

    @app.post(f"/{links.PATH}", include_in_schema=False)
    async def use_link(request: Request) -> Response:
        link = _link(service, (await posted_form(request)).get("code", ""))
        if not await sessions.use_link(request, link.id, link.good_until):
            raise _used_link()
        response = await sessions.start(request, Caller(link.user), valid_month(link.month))
        sessions.forget_month(request, response)  # whoever asked for it, the link says which month it opens
        return response

    @app.post("/sign-out", include_in_schema=False)
    async def sign_out(request: Request) -> Response:
        try:
            return await sessions.end(request)
        except UthError as error:
            log.warning("%s; so somebody could not sign out", error)
            return failed_sign_out_page(service, request)

    for way in service.ways:
        way.add_routes(app, sessions)
