"""Puts the ASGI application together."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uth_reporting.language import speak
from uth_reporting.language.choice import Languages
from uth_reporting.web import api, monitoring, pages, problems
from uth_reporting.web.responses import NEVER_KEPT, is_from_browser, language_asked, root_of
from uth_reporting.web.service import Demo, Service
from uth_reporting.web.sign_in import routes as sign_in

LOOPBACK = ("127.0.0.1", "localhost")
_ON_EVERY_RESPONSE = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"no-referrer")]


def _cache_control(request: Request) -> str:
    is_program = "authorization" in request.headers and not is_from_browser(request)
    return "private, no-cache" if is_program else NEVER_KEPT


class _Private:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def mark(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ON_EVERY_RESPONSE]
                MutableHeaders(scope=message).setdefault("cache-control", _cache_control(Request(scope)))
            await send(message)

        await self.app(scope, receive, mark if scope["type"] == "http" else send)


class _InTheirLanguage:
    def __init__(self, app: ASGIApp, languages: Languages) -> None:
        self.app, self.languages = app, languages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            speak(self.languages.for_request(language_asked(request), request.headers.get("accept-language", "")))
        await self.app(scope, receive, send)


async def _without_last_slash(request: Request) -> Response:
    """FastAPI's own redirect is absolute, so behind a proxy it would lose the scheme and the prefix."""
    path, query = request.scope["raw_path"].partition(b"?")[0].strip(b"/"), request.scope["query_string"]
    return RedirectResponse(root_of(request) + (b"?".join([path, query]) if query else path).decode("latin-1"), 307)


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages are off, since they load scripts from elsewhere.
    app = FastAPI(title="uth", version="1", summary="Monthly label reports.", docs_url=None, redoc_url=None)
    problems.add_handlers(app, service)
    for module in (api, pages, sign_in, monitoring):
        module.add_routes(app, service)
    app.router.redirect_slashes = False
    app.add_route("/{path:path}/", _without_last_slash, methods=["GET", "POST"], include_in_schema=False)
    app.add_middleware(_Private)
    app.add_middleware(_InTheirLanguage, languages=service.languages)
    if isinstance(service.gate, Demo):  # or another site could point its own name at 127.0.0.1 and read the page
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK)
    bearer = {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
    app.openapi()["components"]["securitySchemes"] = {"bearer": bearer}
    return app
