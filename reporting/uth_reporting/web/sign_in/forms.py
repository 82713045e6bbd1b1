"""Reads a posted form."""

from urllib.parse import parse_qsl

from fastapi import Request

from uth_reporting.language import _, number
from uth_reporting.web.sign_in.sessions import SignInFailed

_MAX_FORM_BYTES = 16_384


async def posted_form(request: Request) -> dict[str, str]:
    """The fields, without the spaces that pasting leaves around them."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise SignInFailed(_("The form is larger than {size} bytes.", size=number(_MAX_FORM_BYTES)), 413)
    return {name: value.strip() for name, value in parse_qsl(body.decode("latin-1"))}
