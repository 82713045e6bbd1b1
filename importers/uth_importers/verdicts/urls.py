"""When two URLs name one page."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING_PREFIXES = ("utm_", "fbclid", "gclid")
_ARCHIVED = re.compile(
    r"https?://(?:(?:web|wayback)\.archive\.org/web|archive\.(?:ph|today|is))/[0-9][0-9.-]*(?:[a-z]{2}_)?/"
    r"(?:(https?):/+)?(.+)",
    re.IGNORECASE,
)


def unwrapped(url: str) -> str:
    """The address of the page that a web archive's copy was taken of. Any other stays as it is."""
    while copy := _ARCHIVED.fullmatch(url):
        url = f"{copy[1] or 'http'}://{copy[2]}"
    return url


def host_of(url: str) -> str:
    """In lower case and in ASCII. Raises ValueError for what is no URL."""
    return (urlsplit(url).hostname or "").rstrip(".").encode("idna").decode()


def canonical_url(url: str) -> str:
    """One spelling for comparing, and not for fetching. What is no web address stays as it is."""
    try:
        parts, host = urlsplit(url), host_of(url)
        port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    except ValueError:
        return url
    if parts.scheme not in _DEFAULT_PORTS or ":" in host:
        return url
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(sorted(pair for pair in pairs if not pair[0].startswith(_TRACKING_PREFIXES)))
    return f"https://{host}{port}{unquote(parts.path, errors='backslashreplace').rstrip('/')}?{query}"
