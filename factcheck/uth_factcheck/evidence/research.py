"""One check's searching and reading. It keeps what was really fetched, since only that may be cited."""

import logging
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple, Protocol

from uth_factcheck.budget import Budget
from uth_factcheck.evidence.fetcher import SECONDS
from uth_factcheck.evidence.pages import Page
from uth_factcheck.evidence.search import Hit, Search
from uth_factcheck.evidence.tiers import Tiers
from uth_factcheck.records import Rating, Source
from uth_idl.text import printable
from uth_importers.verdicts.gate import RELIABLE_TIERS
from uth_importers.verdicts.urls import canonical_url
from uth_net.public_web import WebError

log = logging.getLogger(__name__)

_EXCERPT_LENGTH = 1_500


class Reader(Protocol):
    def fetch(self, url: str, seconds: float) -> Page: ...


class Evidence:
    """The pages in hand, and the searches that led to them."""

    def __init__(self, tiers: Tiers, pages: Iterable[Page] = ()) -> None:
        self._tiers = tiers
        self._by_url = {canonical_url(page.url): page for page in pages}
        self.searches: list[str] = []
        self.unread: set[str] = set()
        """The addresses of the pages that were found and could not be fetched."""

    def add(self, page: Page, asked_for: str) -> Page:
        """A page that is reached twice keeps its first text, which may already be quoted."""
        page = self._by_url.setdefault(canonical_url(page.url), page)
        return self._by_url.setdefault(canonical_url(asked_for), page)

    def page_at(self, url: str) -> Page | None:
        return self._by_url.get(canonical_url(url.strip()))

    @property
    def pages(self) -> list[Page]:
        return list(dict.fromkeys(self._by_url.values()))

    def tier_of(self, page: Page) -> str:
        return self._tiers.rate(page).tier

    def is_reliable(self, page: Page) -> bool:
        return self.tier_of(page) in RELIABLE_TIERS

    def table(self) -> tuple[Rating, ...]:
        return tuple(map(self._tiers.rate, self.pages))

    def source(self, url: str, quote: str) -> Source | None:
        """None unless that page was fetched, and has those words."""
        page = self.page_at(url)
        if page is None or not (found := page.quotation(quote)):
            return None
        return Source(url=page.url, tier=self.tier_of(page), before=found.before, quote=found.words, after=found.after)

    def shown(self, page: Page, question: str, length: int = _EXCERPT_LENGTH) -> dict[str, object]:
        """As a model sees it."""
        text = page.excerpt(question, length)
        return {"url": page.url, "tier": self.tier_of(page), "published": page.published, "text": text}


class Library(NamedTuple):
    """Where evidence comes from."""

    search: Search
    reader: Reader


class Research:
    def __init__(self, library: Library, evidence: Evidence, budget: Budget, cutoff: date | None) -> None:
        self.evidence, self._library, self._budget, self._cutoff = evidence, library, budget, cutoff
        self._found: dict[str, Hit] = {}

    def _is_late(self, published: date | None) -> bool:
        return bool(self._cutoff and published and published > self._cutoff)

    def search(self, query: str, most: int) -> list[Hit]:
        log.info("searching for: %s", printable(query))
        self._budget.searches += 1
        self.evidence.searches.append(query)
        hits = [hit for hit in self._library.search.search(query, self._budget) if not self._is_late(hit.published)]
        self._found |= {canonical_url(hit.url): hit for hit in hits[:most]}
        return hits[:most]

    def fetch(self, url: str) -> Page:
        """Raises WebError. Only what a search found is fetched, so no page can send the checker elsewhere."""
        if page := self.evidence.page_at(url):
            return page
        hit = self._found.get(canonical_url(url.strip()))
        if hit is None:
            raise WebError("only a page that a search has found can be fetched")
        seconds = self._budget.seconds_for(SECONDS)
        self._budget.fetches += 1
        try:
            page = self._library.reader.fetch(hit.url, seconds)
        except WebError:
            self.evidence.unread.add(hit.url)
            raise
        self.evidence.unread.discard(hit.url)
        if self._is_late(page.published):
            raise WebError("that page is later than the cutoff")
        return self.evidence.add(page._replace(published=page.published or hit.published), hit.url)

    def gather(self, hits: Iterable[Hit]) -> None:
        """Fetches those that can be."""
        for hit in hits:
            try:
                self.fetch(hit.url)
            except WebError as error:
                log.info("left out %s: %s", printable(hit.url), error)
