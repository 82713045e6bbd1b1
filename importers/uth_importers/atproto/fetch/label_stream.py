"""Reads a labeler's stream of labels up to its present end.

The stream is in order, which the pages of `queryLabels` are not: Ozone's can skip any number of labels.
It is read on one connection, since a skyware labeler replays all that follows the cursor even if the caller has left.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from uth_idl.days import now_ms
from uth_idl.text import printable
from uth_importers import fields
from uth_importers.atproto.fetch.frames import PASSING_FAILURES, Frame, Stalled, frames
from uth_importers.atproto.fetch.xrpc import Page
from uth_net.public_web import PublicWeb, Unreachable, WebError, json_object

SHORT_SILENCE, LONG_SILENCE = 2.0, 300.0
"""Seconds. A stream has no end, so after a short silence the server is pinged. It may take a long one to answer."""

_FUTURE, _OUTDATED = "FutureCursor", "OutdatedCursor"
_LABELS_IN_A_PAGE = 1_000
_CLOCK_SKEW_MS = 60_000
_LEAST_TIME = 10**9
"""A cursor that is this far ahead is a time, and so no number of the stream."""


class _BeyondEnd(WebError):
    """The cursor is later than the labeler's last label."""


class LabelStream:
    def __init__(self, web: PublicWeb, server: str) -> None:
        self._web, self._url = web, f"{server}/xrpc/com.atproto.label.subscribeLabels"
        self._query_url = f"{server}/xrpc/com.atproto.label.queryLabels"
        self._number, self._started_ms, self._is_live = 0, now_ms(), False
        self.lacks_old_labels = False
        """Whether the server has said that it no longer has all that was asked for."""
        self.may_have_more = False
        """Whether it was left in a long silence, with no answer to a ping or with labels still to come."""
        self.is_end_unconfirmed = False
        """Whether the labeler would not say if it has more, so that a pause may have been taken for the end."""

    def pages(self, cursor: str | None) -> Iterator[Page]:
        """A cursor is the number of the last message that was taken."""
        self._number = int(cursor or 0)
        try:
            yield from self._pages_despite_breaks()
        except _BeyondEnd:  # the labeler has a new database
            self._number = 0
            yield from self._pages_despite_breaks()

    def _pages_despite_breaks(self) -> Iterator[Page]:
        while True:
            before = self._number
            try:
                yield from self._pages_of_a_connection()
            except Stalled:
                self.may_have_more = True
            except Unreachable:
                if self._number == before:
                    raise
                continue
            return

    def _pages_of_a_connection(self) -> Iterator[Page]:
        labels: list[Any] = []
        broken, start = None, {"cursor": self._number}
        try:
            with closing(frames(self._web, self._url, start, SHORT_SILENCE, LONG_SILENCE, self._has_more)) as found:
                for frame in found:
                    labels += self._labels_of(frame)
                    if self._is_live:
                        break
                    if len(labels) >= _LABELS_IN_A_PAGE:
                        yield Page(labels, str(self._number))
                        labels = []
        except Unreachable as error:
            broken = error
        if labels:
            yield Page(labels, str(self._number))
        if broken:
            raise broken

    def _has_more(self) -> bool:
        """Asks `queryLabels`, whose cursor is the stream's number in both Ozone and skyware."""
        reply = self._web.request("GET", self._query_url, params={"uriPatterns": "*", "cursor": self._number})
        if reply.status_code in PASSING_FAILURES:
            raise Unreachable(f"{reply.url.host} answered queryLabels with status {reply.status_code}")
        with suppress(WebError, fields.Skip):
            page = json_object(reply)
            if all(map(self._is_new, fields.items(page, "labels"))):
                return False
            if not self._number or 0 < fields.number_id(page, "cursor") - self._number < _LEAST_TIME:
                return True
        self.is_end_unconfirmed = True
        return False

    def _labels_of(self, frame: Frame) -> list[Any]:
        if frame.is_error and frame.kind == _FUTURE:
            raise _BeyondEnd("the labeler takes the start of its stream for the future")
        if frame.is_error:
            raise Unreachable(f"the labeler ended its stream of labels ({printable(frame.kind[:60])})")
        if frame.kind != "#labels":
            self.lacks_old_labels |= frame.body.get("name") == _OUTDATED
            return []
        number, labels = frame.body.get("seq"), frame.body.get("labels")
        if not isinstance(number, int) or not isinstance(labels, list):
            raise WebError("the labeler sent a message with no number or no labels")
        self._number = max(self._number, number)
        self._is_live = any(map(self._is_new, labels))
        return labels

    def _is_new(self, label: Any) -> bool:
        """Whether it was made during this fetch. A busy labeler's stream never falls silent."""
        with suppress(fields.Skip):
            return self._started_ms <= fields.time_ms(fields.as_object(label), "cts") <= now_ms() + _CLOCK_SKEW_MS
        return False
