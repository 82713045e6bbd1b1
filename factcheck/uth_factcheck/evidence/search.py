"""Searching the web, through SearXNG or through the model's provider."""

import re
from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import Any, NamedTuple, Protocol

import httpx

from uth_factcheck.budget import Budget, NoResult, Outage
from uth_factcheck.evidence.pages import day_of
from uth_factcheck.models import LanguageModel, opening
from uth_importers import fields

_SEARCH_SECONDS = 20
_SEARXNG_ORDER = re.compile(r"(?<!\S)[!:<]+")
"""A word that starts so would choose SearXNG's engines, language or time-out, or send the search to another site."""
_SEARCH_ONCE = "Run one web search for the query in this JSON, exactly as it is. Then answer with the word done."


class Hit(NamedTuple):
    url: str
    title: str = ""
    published: date | None = None


class Search(Protocol):
    def search(self, query: str, budget: Budget) -> list[Hit]:
        """Best first. A search that fails ends the check, since finding nothing would be a finding."""


def _hits(results: Iterable[dict[str, Any]]) -> list[Hit]:
    return [
        Hit(url, fields.optional_text(result, "title"), day_of(result.get("publishedDate")))
        for result in results
        if (url := fields.optional_text(result, "url"))
    ]


class Searxng:
    """The operator chose this server, so it may be a private one."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/").removesuffix("/search") + "/search"
        self._get = partial(httpx.get, verify=httpx.create_ssl_context(), trust_env=False)

    def search(self, query: str, budget: Budget) -> list[Hit]:
        seconds, words = budget.seconds_for(_SEARCH_SECONDS), _SEARXNG_ORDER.sub("", query)
        try:
            reply = self._get(self._url, params={"q": words, "format": "json"}, timeout=seconds)
            if reply.status_code == httpx.codes.FORBIDDEN:
                raise Outage("SearXNG refuses to answer in JSON; add json to search.formats in its settings.yml")
            if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
                raise Outage(f"SearXNG answered with status {reply.status_code}")
            answer = fields.as_object(reply.raise_for_status().json())
            hits = _hits(map(fields.as_object, answer["results"]))
        except httpx.TransportError as error:
            raise Outage("the server at [factcheck] searxng_url does not answer") from error
        except (httpx.HTTPError, ValueError, KeyError, TypeError, fields.Skip) as error:
            raise NoResult(f"the search at [factcheck] searxng_url failed ({type(error).__name__})") from error
        if not hits and answer.get("unresponsive_engines"):
            raise Outage("SearXNG found nothing, and says that its engines did not answer")
        return hits


class ProviderSearch:
    """Each search is a call to the model. It gives no readable text, so its pages are fetched like any others."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def search(self, query: str, budget: Budget) -> list[Hit]:
        return _hits(self._model.search(budget, opening(_SEARCH_ONCE, {"query": query})))
