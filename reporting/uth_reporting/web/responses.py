"""Responses, and how long a browser may keep them."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from uth_reporting.language import Foreign, Language, current, translated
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
    headers = {"ETag": etag, "Vary": "Authorization, Cookie, Accept-Language"} | (headers or {})
    held = {tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")}
    if held & {etag, "*"}:
        return Response(status_code=304, headers=headers)
    return Response(body, media_type=media_type, headers=headers)


def as_private_html(text: str, content_policy: str, status: int = 200, language: str = "en") -> Response:
    headers = {
        "Content-Language": language,
        "Cache-Control": NEVER_KEPT,
        "Content-Security-Policy": f"{content_policy}; frame-ancestors 'none'",
        "X-Robots-Tag": "noindex",
    }
    return HTMLResponse(text.encode(errors="replace"), status, headers)


def as_page(view: View, site: Site, status: int = 200) -> Response:
    return as_private_html(as_html(view, site), site.content_policy, status, current().code)


def language_asked(request: Request) -> str:
    return request.query_params.get("lang", "")


def with_languages(site: Site, request: Request, languages: Iterable[Language]) -> Site:
    """A page that answers a form has no address of its own, and so offers no other language."""
    query = {name: value for name, value in request.query_params.items() if name != "lang"}
    offered = {one: f"?{urlencode(query | {'lang': one.code})}" for one in languages if request.method == "GET"}
    return replace(site, language_asked=current().code if language_asked(request) else "", languages=offered)


def as_sentence(detail: str) -> str:
    """For a page, from the `detail` that a program gets."""
    words = translated(detail)
    sentence = words if words.endswith(".") else f"{words[:1].upper()}{words[1:]}."
    return Foreign(sentence, words.language) if isinstance(words, Foreign) else sentence


def root_of(request: Request, month: str | None = None) -> str:
    """The page's address from that of the request. It is relative, so it holds under any prefix that a proxy adds."""
    depth = request.scope.get("raw_path", b"/").partition(b"?")[0].count(b"/") - 1
    return ("../" * depth or "./") + (f"?month={month}" if month else "")


def is_from_browser(request: Request) -> bool:
    """Whether a person is going to this address, and not a program."""
    return "text/html" in request.headers.get("accept", "")
