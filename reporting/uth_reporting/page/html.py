"""The page: one file, with no script and nothing fetched from elsewhere."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import jinja2

from uth_idl.days import Month
from uth_reporting.page.view import View


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


_STYLE = _resource("page.css")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
CONTENT_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; form-action 'self'; base-uri 'none'"
)

_TEMPLATE = jinja2.Environment(
    autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
).from_string(_resource("page.html"))


@dataclass(frozen=True)
class Site:
    """What the page has around it when a server shows it."""

    months: Sequence[Month] = ()
    shown: Month | None = None
    pending: Month | None = None
    """The month that is due, while an older one stands in for it."""
    can_download: bool = False
    can_sign_out: bool = False
    asks_for_token: bool = False
    sign_in_url: str | None = None


def as_html(view: View, site: Site | None = None) -> str:
    return _TEMPLATE.render(view=view, site=site or Site(), style=_STYLE, policy=CONTENT_POLICY)
