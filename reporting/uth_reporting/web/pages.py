"""The page's routes, and the cookie in which a browser keeps its token."""

from urllib.parse import parse_qs

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from uth_reporting.page.html import CONTENT_POLICY, Site, as_html
from uth_reporting.page.view import View, view_of_answer
from uth_reporting.serving import is_suspended
from uth_reporting.web.api import month_asked
from uth_reporting.web.responses import tagged
from uth_reporting.web.service import Service, user_of

_HEADERS = {"Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'", "Referrer-Policy": "no-referrer"}
_MAX_FORM_BYTES = 16_384
PATHS = ("/", "/sign-in", "/sign-out")


def problem_page(service: Service, status: int, detail: str) -> Response:
    if status == 401:
        view = View("", "Sign in to see your report", f"Only you can see it, and {detail}.")
        site = Site(asks_for_token=True, sign_in_url=service.settings.serve.sign_in_url)
    else:
        view, site = View("", "This page cannot be shown", f"The reason: {detail}."), Site()
    return HTMLResponse(as_html(view, site), status, _HEADERS)


async def _posted_token(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise HTTPException(413, f"the form is larger than {_MAX_FORM_BYTES:,} bytes")
    return parse_qs(body.decode("latin-1")).get("token", [""])[0].strip()


def add_routes(app: FastAPI, service: Service) -> None:
    cookie = service.settings.serve.cookie

    @app.get("/", include_in_schema=False)
    async def page(request: Request) -> Response:
        visit, month = await service.own_visit(request), month_asked(request)
        answer = visit.answer(service.page_reporter, month)
        is_served = not is_suspended(visit.holdings)
        site = Site(
            months=visit.months if is_served else (),
            shown=answer.month,
            pending=visit.expected if is_served and not month and answer.month < visit.expected else None,
            can_download=answer.report is not None,
            can_sign_out=cookie in request.cookies,
        )
        return tagged(
            request,
            as_html(view_of_answer(answer, visit.months, service.settings.report.post_url), site),
            "text/html",
            _HEADERS,
        )

    @app.post("/sign-in", include_in_schema=False)
    async def sign_in(request: Request) -> Response:
        """The token comes in a form and not in the address, which would leave it in logs and in the history."""
        token = await _posted_token(request)
        user_of(await service.verify(token), text_ids=service.settings.inputs.text_ids)
        response = RedirectResponse("./", 303)
        response.set_cookie(cookie, token, httponly=True, samesite="lax", secure=request.url.scheme == "https")
        return response

    @app.post("/sign-out", include_in_schema=False)
    async def sign_out() -> Response:
        response = RedirectResponse("./", 303)
        response.delete_cookie(cookie)
        return response
