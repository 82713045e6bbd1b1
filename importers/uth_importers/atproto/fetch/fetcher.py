"""The importer behind `uth fetch atproto`. It commits as it goes, so a fetch that ends early loses nothing."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from typing import NamedTuple

from uth_idl import days
from uth_idl.days import Month, today
from uth_idl.settings import AtprotoSettings
from uth_idl.text import counted
from uth_importers.atproto import completeness, events, labelers, starter
from uth_importers.atproto.fetch import deletions
from uth_importers.atproto.fetch.frames import NotOffered
from uth_importers.atproto.fetch.labeler import PASSWORD_VARIABLE, Labeler, Moderator, Ozone
from uth_importers.atproto.fetch.listing import Post, posts_since
from uth_importers.atproto.fetch.state import Author, State
from uth_importers.atproto.fetch.xrpc import Page
from uth_importers.atproto.importer import AtprotoImporter
from uth_importers.ledger import Ledger
from uth_net.atproto_identity import DirectoryDown, Identities, NoSuchAccount
from uth_net.public_web import PublicWeb, WebError

log = logging.getLogger(__name__)

_THREADS, _AUTHORS_IN_A_COMMIT = 8, 64
_SECONDS_BETWEEN_LINES = 5


class _Feed(NamedTuple):
    name: str
    """Each has a cursor of its own."""
    records: str


_EVENTS = _Feed("queryEvents", "events")
_STREAMED_LABELS, _QUERIED_LABELS = _Feed("subscribeLabels", "labels"), _Feed("queryLabels", "labels")


class _Progress:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def show(self, line: str) -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            log.info("%s", line)


class AtprotoFetcher(AtprotoImporter):
    def __init__(
        self,
        name: str,
        settings: AtprotoSettings,
        web: PublicWeb,
        moderator: Moderator | None = None,
        since: Month | None = None,
    ) -> None:
        """Finds the labeler and signs in, so that a wrong name or password is refused before anything is written."""
        self._web, self._identities = web, Identities(settings, web)
        self._labeler = Labeler(name, self._identities, web)
        self._ozone = moderator and Ozone(self._labeler.did, moderator, self._identities, web)
        super().__init__((), settings, self._labeler.did)
        self._since, self._progress = since, _Progress()
        self.first_day: date = Month.of(today()).previous().previous().first
        """From when posts are listed. By default that is far enough back to hold a month that is final."""

    @property
    def may_lack_labels(self) -> bool:
        return self._labeler.stream.may_have_more

    def _gather(self, ledger: Ledger) -> None:
        state = State(ledger, self._labeler.did, self.settings.sources)
        self.first_day = state.first_day(self._since.first if self._since else None, self.first_day)
        self._delays = events.Delays(ledger)
        labelers.note_handle(ledger, self._labeler.did, self._labeler.handle)
        self._take_definitions(ledger)
        if self._ozone:
            self._take_pages(ledger, state, _EVENTS, self._ozone.events)
        else:
            self._warn_of_no_events(state)
        self._take_labels(ledger, state)
        pool = ThreadPoolExecutor(_THREADS)
        try:
            self._take_posts(ledger, state, pool)
            self._find_deletions(ledger, pool)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # a thread may be waiting out a rate limit

    def _warn_of_no_events(self, state: State) -> None:
        """A labeler that has no Ozone is told once."""
        loss = "labels that were retracted before this fetch are missing, and only rules can tell who applied the rest"
        if state.has_fetched(_EVENTS.name):
            loss = "the sources and appeals of new labels are missing until a fetch has it again"
        elif state.has_fetched(_STREAMED_LABELS.name):
            return
        self.outcome.warnings.append(f"{PASSWORD_VARIABLE} is not set, so Ozone's events were not fetched: {loss}")

    def _take_definitions(self, ledger: Ledger) -> None:
        record = self._labeler.service_record()
        if record is None:
            self.outcome.warnings.append("the labeler has published no definitions of its labels")
        place = "the labeler's service record"
        with self._batch(ledger) as intake, self.outcome.reading(place):
            if record is not None:
                self._add_value(ledger, intake, place, record)

    def _take_labels(self, ledger: Ledger, state: State) -> None:
        try:
            self._take_pages(ledger, state, _STREAMED_LABELS, self._labeler.stream.pages)
        except NotOffered as error:
            self.outcome.warnings.append(f"{error}, so the labels are from queryLabels, where Ozone can skip some")
            self._take_pages(ledger, state, _QUERIED_LABELS, self._labeler.queried_labels)
        if self._labeler.stream.lacks_old_labels:
            self.outcome.warnings.append("the labeler no longer serves its oldest labels; import a dump of them")
        if self._labeler.stream.is_end_unconfirmed:
            self.outcome.warnings.append(
                "queryLabels does not tell where the labeler's stream ends, so if that paused, labels are missing"
            )

    def _take_pages(
        self, ledger: Ledger, state: State, feed: _Feed, pages: Callable[[str | None], Iterator[Page]]
    ) -> None:
        cursor, count = state.cursor(feed.name), 0
        log.info("fetching %s %s", "new" if cursor else "all", feed.records)
        for number, page in enumerate(pages(cursor), 1):
            with self._batch(ledger) as intake:
                self._add_value(ledger, intake, f"page {number} of {feed.records}", {feed.records: page.items})
            self._delays.note_refresh()
            state.note_page(feed.name, page.cursor)
            ledger.commit()
            count += len(page.items)
            self._progress.show(f"{count:,} {feed.records} so far")

    def _list(self, now_ms: int, author: Author) -> list[Post] | NoSuchAccount | WebError:
        try:
            return posts_since(author.did, author.start_ms, now_ms, self._identities, self._web)
        except DirectoryDown:
            raise
        except (NoSuchAccount, WebError) as error:
            return error

    def _take_posts(self, ledger: Ledger, state: State, pool: ThreadPoolExecutor) -> None:
        due = state.due_authors(self.first_day)
        log.info("listing the posts of %s, from %s at the earliest", counted(len(due), "author"), self.first_day)
        for done in range(0, len(due), _AUTHORS_IN_A_COMMIT):
            self._progress.show(f"{done:,} of {len(due):,} authors so far")
            authors, now_ms = due[done : done + _AUTHORS_IN_A_COMMIT], days.now_ms()
            listings = pool.map(partial(self._list, now_ms), authors)
            self._add_listings(ledger, state, zip(authors, listings, strict=True), now_ms)
            ledger.commit()

    def _find_deletions(self, ledger: Ledger, pool: ThreadPoolExecutor) -> None:
        now_ms, look_for = days.now_ms(), partial(deletions.look_for, identities=self._identities, web=self._web)
        for answers in pool.map(look_for, deletions.due(ledger, now_ms)):
            deletions.note(ledger, answers.items(), now_ms)

    def _add_listings(
        self, ledger: Ledger, state: State, listings: Iterable[tuple[Author, list[Post] | Exception]], now_ms: int
    ) -> None:
        with self._batch(ledger) as intake:
            for author, found in listings:
                state.note_try(author, now_ms)
                if isinstance(found, Exception):
                    is_gone = isinstance(found, NoSuchAccount)
                    cause = "the account is gone" if is_gone else str(found)
                    self.outcome.skip(author.did, f"an author's total is not known, since {cause}")
                    state.note_failure(author, now_ms, is_gone=is_gone)
                    continue
                for post in found:
                    intake.add_post(*post)
                completeness.add_listing(ledger, author.id, author.start_ms, now_ms)
                self.outcome.taken.update({"authors": 1, "listed posts": len(found)})

    def delays_ms(self, ledger: Ledger) -> Iterable[int]:
        return self._delays

    def starter_settings(self) -> str:
        return starter.for_fetch(self.settings)
