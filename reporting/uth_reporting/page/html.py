"""The page: one file, with no script and nothing fetched from elsewhere."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from urllib.parse import urlencode

import jinja2
from jinja2.utils import urlize
from markupsafe import Markup

from uth_idl.days import Month
from uth_reporting import templating
from uth_reporting.language import N_, Foreign, Language, _, current, ngettext, number, translated
from uth_reporting.page.parts import View
from uth_reporting.page.words import month_title, whose_labels

_STYLE = resources.files(__package__).joinpath("templates", "page.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY_WITH_FORMS_THAT_LEAVE = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; base-uri 'none'"
CONTENT_POLICY = f"{_POLICY_WITH_FORMS_THAT_LEAVE}; form-action 'self'"


def _with_links(text: str) -> Markup:
    """For a catalog's text, in which a web or mail address becomes a link."""
    linked = Markup(urlize(str(text), rel="noreferrer"))
    return (
        Markup('<span lang="{}" dir="auto">{}</span>').format(text.language, linked)
        if isinstance(text, Foreign)
        else linked
    )


def _template() -> jinja2.Template:
    environment = templating.environment("uth_reporting.page", "templates")
    environment.globals |= {"_": _, "ngettext": ngettext, "month_title": month_title, "whose_labels": whose_labels}
    environment.filters |= {"with_links": _with_links, "translated": translated, "number": number, "identity": id}
    return environment.get_template("page.html")


_TEMPLATE = _template()


@dataclass(frozen=True)
class Question:
    """A text field."""

    name: str
    label: str
    example: str = ""


@dataclass(frozen=True)
class Offer:
    """A way to sign in: a link to `path`, or with a question a form that is posted there."""

    label: str
    path: str
    question: Question | None = None


@dataclass(frozen=True)
class Confirmation:
    """A button that posts `fields` to `path`."""

    label: str
    path: str
    fields: Mapping[str, str]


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
    root: str = "./"
    """The address of the page, which every other path follows."""
    offers: Sequence[Offer] = ()
    confirmation: Confirmation | None = None
    sign_out_url: str | None = None
    lateness: str = N_("is not ready yet")
    """Of the pending month."""
    signs_out_elsewhere: bool = False
    """Someone is signed in in a way that we cannot end."""
    is_served: bool = False
    """Whether the person can follow links to their other pages. A file has none."""
    language_asked: str = ""
    """The code that the address gave, which every link passes on."""
    languages: Mapping[Language, str] = field(default_factory=dict)
    """Each with the address of this page in it."""

    def link(self, path: str = "", **query: object) -> str:
        """To another of our pages."""
        given = urlencode({name: value for name, value in (query | {"lang": self.language_asked}).items() if value})
        return f"{self.root}{path}{given and '?'}{given}"

    def in_language(self, url: str) -> str:
        """The same for an address that is relative to this page."""
        if not self.language_asked or "lang=" in url or "//" in url:
            return url
        return f"{url}{'&' if '?' in url else '?'}{urlencode({'lang': self.language_asked})}"

    @property
    def content_policy(self) -> str:
        """Browsers hold every redirect after a form to `form-action`, and we cannot know where another site's lead."""
        leaves = self.sign_out_url or any(offer.question for offer in self.offers)
        return _POLICY_WITH_FORMS_THAT_LEAVE if leaves else CONTENT_POLICY


def as_html(view: View, site: Site | None = None) -> str:
    places = {id(card): place for place, card in enumerate(view.cards, 1)}  # two cards may be equal
    return _TEMPLATE.render(view=view, places=places, site=site or Site(), style=_STYLE, language=current())
