"""The routes of the pages, and the page for a request that failed."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from uth_idl.days import to_ms
from uth_idl.errors import NoReport
from uth_reporting.decisions.history import History, history_of
from uth_reporting.language import N_, Foreign, _
from uth_reporting.notifications import links
from uth_reporting.oversight import served_page
from uth_reporting.page.background import Background, background_of
from uth_reporting.page.decisions import view_of_decision, view_of_history
from uth_reporting.page.html import Site
from uth_reporting.page.no_report import lateness
from uth_reporting.page.view import Step, View, view_of_answer
from uth_reporting.serving import is_suspended, window_of
from uth_reporting.templating import SELF_CONTAINED
from uth_reporting.web.api import month_asked, require_operator
from uth_reporting.web.responses import as_page, as_private_html, as_sentence, root_of, with_languages
from uth_reporting.web.service import Demo, Service, Visit, valid_month
from uth_reporting.web.sign_in.cookies import Cookie
from uth_reporting.web.sign_in.page import sign_in_page, view_of_refusal
from uth_reporting.web.sign_in.sessions import SignedIn
from uth_reporting.web.tokens import BadToken

PATHS = ("/", "/sign-in", "/sign-out")
_DECISIONS_ON_THE_FIRST_PAGE, _DECISIONS_A_PAGE = 5, 50
_NO_SUCH_DECISION = N_("No decision of yours has this address. It may have been corrected, or is no longer kept.")
_NO_HISTORY = N_("No history can be shown to you just now. Your report's page may say why.")
_DEAD_LINK = N_(
    "It may be incomplete or over six months old, or its decision was corrected or can no longer be shown. "
    "If you can sign in, your report has every decision."
)


def _what_went_wrong(status: int, detail: str, path: str) -> tuple[str, str]:
    """A headline and a lead."""
    is_download = path == "/v1/me/report/download"
    headline = _("The report could not be downloaded") if is_download else _("This page cannot be shown")
    if status == 503:
        return headline, _("It cannot be read just now. Try again later. This says nothing about your account.")
    if status >= 500:
        return headline, _("Something went wrong on our side. This says nothing about your account.")
    if status == 404 and is_download:
        return headline, _("You have no report for that month. Its page says why.")
    if status == 405 and path in PATHS:
        return headline, _("This address works only through its button on the page.")
    if status == 404 and detail == HTTPStatus.NOT_FOUND.phrase:
        return _("There is no page here"), _("The address may be mistyped or cut off.")
    return headline, as_sentence(detail)


def _ways_on(status: int, request: Request) -> list[Step]:
    back = Step(_("Back to your report"), root_of(request, valid_month(month_asked(request))))
    if status < 500 or request.method != "GET":
        return [back]
    again = Step(_("Try again"), f"?{request.url.query}")
    return [again] if request.url.path == "/" else [again, back]


def _failure_page(service: Service, request: Request, status: int, headline: str, lead: str) -> Response:
    view = View("", headline, lead, is_error=True, steps=_ways_on(status, request))
    has_session, sign_out_url = Cookie.SESSION in request.cookies, service.settings.serve.sign_out_url
    site = Site(root=root_of(request), can_sign_out=has_session, sign_out_url=sign_out_url)
    return as_page(view, with_languages(site, request, service.languages), status)


def problem_page(service: Service, status: int, detail: str, request: Request | None = None) -> Response:
    """With no request, it is the page at the root."""
    request = request or Request({"type": "http", "method": "GET", "path": "/", "query_string": b"", "headers": []})
    if status == 401:
        return sign_in_page(service, request, view_of_refusal(BadToken(detail)), status)
    return _failure_page(service, request, status, *_what_went_wrong(status, detail, request.url.path))


def _page_of(service: Service, request: Request, signed_in: SignedIn, view: View, site: Site) -> Response:
    site = replace(
        site,
        root=root_of(request),
        is_served=True,
        can_sign_out=signed_in.can_sign_out,
        sign_out_url=service.settings.serve.sign_out_url,
        signs_out_elsewhere=not (signed_in.can_sign_out or isinstance(service.gate, Demo)),
    )
    return as_page(replace(view, person=signed_in.person), with_languages(site, request, service.languages))


async def _report_page(service: Service, request: Request, signed_in: SignedIn) -> Response:
    visit, month = await service.visit_of(signed_in.caller, with_history=True), month_asked(request)
    answer = visit.answer(service.page_reporter, month)
    known = background_of(visit.holdings, service.page_reporter, answer, visit.now, visit.user_id)
    known = replace(known, history_length=_DECISIONS_ON_THE_FIRST_PAGE)
    months = () if is_suspended(visit.holdings) else visit.months
    site = Site(
        months=months,
        shown=answer.month,
        pending=visit.expected if months and not month and answer.month < visit.expected else None,
        can_download=answer.report is not None,
        lateness=lateness(visit.expected, window_of(visit.holdings), visit.now.date()) or _(Site.lateness),
    )
    return _page_of(
        service, request, signed_in, view_of_answer(answer, visit.months, known.settings.post_url, known), site
    )


def _history(service: Service, visit: Visit) -> tuple[History, Background]:
    reporter = service.page_reporter
    try:
        history = history_of(visit.user_id, visit.holdings, reporter, visit.now)
    except NoReport as error:
        raise NoReport(_NO_HISTORY) from error
    return history, Background(reporter.settings, reporter.catalog, visit.now.date(), history_length=_DECISIONS_A_PAGE)


def _decision(service: Service, visit: Visit, decision_id: str, *, is_alone: bool) -> View:
    history, background = _history(service, visit)
    for entry in history.entries:
        if entry.id == decision_id:
            return view_of_decision(entry, history, background, is_alone=is_alone)
    raise NoReport(_NO_SUCH_DECISION)


async def _linked_decision(service: Service, request: Request, decision_id: str) -> Response:
    """Whatever keeps a link from working gives the same page, so that it gives nothing away."""
    user_id = service.decision_links.user_of(decision_id, request.query_params["key"], to_ms(service.now()))
    if user_id is not None:
        visit = await service.visit(user_id, with_history=True)
        if visit.holdings.history is None:  # as after a rollback, and for everyone
            raise HTTPException(503)
        with suppress(NoReport):
            view = _decision(service, visit, decision_id, is_alone=True)
            return as_page(view, with_languages(Site(root=root_of(request)), request, service.languages))
    return _failure_page(service, request, 404, _("This link does not work"), _(_DEAD_LINK))


def add_routes(app: FastAPI, service: Service) -> None:
    @app.get("/", include_in_schema=False)
    async def page(request: Request) -> Response:
        signed_in, month = await service.sessions.identify(request), month_asked(request)
        asked_before_sign_in = valid_month(request.cookies.get(Cookie.MONTH))
        if asked_before_sign_in and not month:
            response: Response = RedirectResponse(root_of(request, asked_before_sign_in), 303)
        else:
            response = await _report_page(service, request, signed_in)
        service.sessions.cookies.delete(request, response, Cookie.MONTH)
        return response

    @app.get("/operator", include_in_schema=False)
    async def operators_page(request: Request) -> Response:
        if not isinstance(service.gate, Demo):
            await require_operator(service, request, "", "operator's page")
        if page := await service.ask(partial(served_page.read, service.settings.oversight)):
            return as_private_html(page, SELF_CONTAINED)
        detail = "The operator's page needs [oversight] serve_days, and a run with these settings."
        return _failure_page(service, request, 404, _("There is no page here"), Foreign(detail, "en"))

    @app.get("/history", include_in_schema=False)
    async def history_page(request: Request) -> Response:
        signed_in = await service.sessions.identify(request)
        history, background = _history(service, await service.visit_of(signed_in.caller, with_history=True))
        view = view_of_history(history, background, request.query_params.get("after"))
        return _page_of(service, request, signed_in, view, Site())

    @app.api_route(f"/{links.PATH}/{{decision_id}}", methods=["GET", "HEAD"], include_in_schema=False)
    async def decision_page(request: Request, decision_id: str) -> Response:
        if "key" in request.query_params:
            return await _linked_decision(service, request, decision_id)
        signed_in = await service.sessions.identify(request)
        visit = await service.visit_of(signed_in.caller, with_history=True)
        return _page_of(service, request, signed_in, _decision(service, visit, decision_id, is_alone=False), Site())
