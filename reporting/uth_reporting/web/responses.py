"""Responses, and how long a browser may keep them."""

import hashlib

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from uth_reporting.page.html import Site, as_html
from uth_reporting.page.view import View

NEVER_KEPT = "private, no-store"
"""With less, the Back button would show a report after its person has signed out."""


def tagged(
    request: Request, text: str, media_type: str = "application/json", headers: dict[str, str] | None = None
) -> Response:
    """A response that a program may keep, but must ask about again."""
    body = text.encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Vary": "Authorization, Cookie"} | (headers or {})
    held = {tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")}
    if held & {etag, "*"}:
        return Response(status_code=304, headers=headers)
    return Response(body, media_type=media_type, headers=headers)


def as_page(view: View, site: Site, status: int = 200) -> Response:
    headers = {
        "Cache-Control": NEVER_KEPT,
        "Content-Security-Policy": f"{site.content_policy}; frame-ancestors 'none'",
        "X-Robots-Tag": "noindex",
    }
    return HTMLResponse(as_html(view, site).encode(errors="replace"), status, headers)


def language_asked(request: Request) -> str:
    return request.query_params.get("lang", "")


def root_of(request: Request, month: str | None = None) -> str:
    """The page's address from that of the request. It is relative, so it holds under any prefix that a proxy adds."""
    depth = request.scope.get("raw_path", b"/").partition(b"?")[0].count(b"/") - 1
    return ("../" * depth or "./") + (f"?month={month}" if month else "")


def is_from_browser(request: Request) -> bool:
    """Whether a person is going to this address, and not a program."""
    return "text/html" in request.headers.get("accept", "")
