"""Responses that a browser may keep, but must ask about again."""

import hashlib

from fastapi import Request, Response


def tagged(
    request: Request, text: str, media_type: str = "application/json", headers: dict[str, str] | None = None
) -> Response:
    body = text.encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Vary": "Authorization, Cookie"} | (headers or {})
    held = {tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")}
    if held & {etag, "*"}:
        return Response(status_code=304, headers=headers)
    return Response(body, media_type=media_type, headers=headers)
