"""Puts the ASGI application together."""

import logging
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uth_idl.errors import UthError
from uth_reporting.web import api, monitoring, pages
from uth_reporting.web.service import Demo, Service
from uth_reporting.web.tokens import BadToken

log = logging.getLogger(__name__)

LOOPBACK = ("127.0.0.1", "localhost")
_ON_EVERY_RESPONSE = [(b"cache-control", b"private, no-cache"), (b"x-content-type-options", b"nosniff")]


class _Private:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def mark(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ON_EVERY_RESPONSE]
            await send(message)

        await self.app(scope, receive, mark)


def _describe(error: Exception) -> tuple[int, str, Mapping[str, str]]:
    if isinstance(error, BadToken):
        return 401, str(error), {"WWW-Authenticate": "Bearer"}
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, error.headers or {}
    log.warning("%s", error)  # it names paths and hosts, which are not for callers
    return 503, "reports cannot be read just now; try again later", {"Retry-After": "30"}


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages are off, since they load scripts from elsewhere.
    app = FastAPI(title="uth", version="1", summary="Monthly label reports.", docs_url=None, redoc_url=None)

    async def on_problem(request: Request, error: Exception) -> Response:
        status, detail, headers = _describe(error)
        is_page = getattr(request.scope.get("route"), "path", None) in pages.PATHS
        response = pages.problem_page(service, status, detail) if is_page else JSONResponse({"detail": detail}, status)
        response.headers.update(headers)
        return response

    for kind in (BadToken, HTTPException, UthError):
        app.add_exception_handler(kind, on_problem)
    for module in (api, pages, monitoring):
        module.add_routes(app, service)
    app.add_middleware(_Private)
    if isinstance(service.gate, Demo):  # or another site could point its own name at 127.0.0.1 and read the page
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK)
    bearer = {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
    app.openapi()["components"]["securitySchemes"] = {"bearer": bearer}
    return app
