"""The card of a label on posts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from uth_idl.days import Days, from_ms
from uth_idl.dossiers import dossier_urls
from uth_idl.text import counted, web_address
from uth_reporting.decisions.post_states import ListedPost
from uth_reporting.decisions.served import LabelDecisions
from uth_reporting.page import posts, words
from uth_reporting.page.background import Background
from uth_reporting.page.headings import headed_card, is_takedown, row_of, standing_speaks_of
from uth_reporting.page.parts import Card, Force, Post, Share
from uth_reporting.page.reading import PostRow, Row
from uth_reporting.percentages import is_above_100, percentage


class _Amount(NamedTuple):
    """A number of posts. Through an alias, the rows of two sources can hold the same posts, so it may be a range."""

    least: int
    most: int

    @classmethod
    def of(cls, counts: Sequence[int], limit: int | None = None) -> "_Amount":
        least = max(counts)
        return cls(least, max(least, min(sum(counts), limit or sum(counts))))

    def __str__(self) -> str:
        return f"{self.most:,}" if self.least == self.most else f"{self.least:,} to {self.most:,}"

    def counting(self, noun: str) -> str:
        return counted(self.most, noun) if self.least == self.most else f"{self} {noun}s"


@dataclass
class PostLabel:
    """All that is known of one label on a person's posts."""

    rows: list[PostRow] = field(default_factory=list)
    late_rows: list[PostRow] = field(default_factory=list)
    in_force: LabelDecisions | None = None


def _posts_by_source(rows: list[PostRow]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for part in (part for row in rows for part in row.sources or [row]):
        if part.source:
            counts[part.source] += part.posts
    return counts


def _shares(rows: list[PostRow]) -> list[Share]:
    return words.shares(_posts_by_source(rows), "post")


def _amount(rows: list[PostRow], total: int | None) -> _Amount:
    amount = _Amount.of([row.posts for row in rows], total)
    if all(row.post_ids_complete for row in rows):
        exact = max(amount.least, min(amount.most, len({post for row in rows for post in row.post_ids})))
        return _Amount(exact, exact)
    return amount


def _figure(amount: _Amount, total: int | None) -> str:
    if total is None or is_above_100(amount.most, total):
        return amount.counting("post")
    share = f" · {percentage(amount.most, total)}" if amount.least == amount.most else ""
    return f"{amount} of {counted(total, 'post')}{share}"


def _posts_note(rows: list[PostRow], has_posts: bool) -> str | None:
    from_x = dict.fromkeys(
        note for row in rows for note in (row.post_ids_most_recent_note, row.post_ids_not_shown_note)
    )
    if any(from_x):
        return " ".join(filter(None, from_x))
    if any(row.post_ids_complete is False for row in rows):
        return "Not all of them are listed." if has_posts else "The posts with this label are not listed."
    return None


def _removals(rows: list[PostRow]) -> str:
    if not any(row.posts_removed for row in rows):
        return "It had not been lifted from any of them when counting ended."
    removed = _Amount.of([row.posts_removed or 0 for row in rows])
    return f"It had been lifted or had run out on {removed.counting('post')} when counting ended."


class PostCard:
    def __init__(self, label: PostLabel, total: int | None, period: Days | None, background: Background) -> None:
        """`total` is None where not all posts are known."""
        self._label, self._total, self._period, self._background = label, total, period, background
        self._post_url, self._labels = background.settings.post_url, background.catalog.posts
        self._card = headed_card(self._heading(), self._labels, background)
        self._is_takedown = is_takedown(self._card.row, self._labels, background)

    def _heading(self) -> Row:
        label = self._label
        if rows := label.rows or label.late_rows:
            return rows[0]
        assert label.in_force
        return row_of(label.in_force, self._background)

    def build(self) -> Card:
        if self._label.rows:
            self._add_month(self._label.rows)
        if self._label.late_rows:
            self._add_late(self._label.late_rows)
        if self._label.in_force:
            self._add_in_force(self._label.in_force)
        else:
            self._card.force, self._card.status = self._force_outside_standing()
        if self._label.rows and self._label.rows[0].posts_removed is not None and not self._has_states():
            self._card.facts.append(_removals(self._label.rows))
        self._link_dossiers()
        return self._card

    def _link_dossiers(self) -> None:
        """A report has the links of its month's posts. Those of late and older posts are worked out here."""
        card, address = self._card, self._background.settings.dossier_url
        reported = {post: url for row in self._label.rows for post, url in row.dossier_urls.items()}
        for listed in (card.posts, card.late_posts, card.other_posts):
            urls = dossier_urls(address, card.row.label, (post.id for post in listed)) | reported
            listed[:] = [replace(post, dossier_url=web_address(urls.get(post.id, ""))) for post in listed]

    def _has_states(self) -> bool:
        """They are newer than the count of removals, which would only seem to contradict them."""
        return bool(self._card.posts) and all(post.state for post in self._card.posts)

    def _month_posts(self, rows: list[PostRow]) -> list[Post]:
        who = {post: part.source for row in rows for part in row.sources or [row] for post in part.post_ids}
        if self._background.posts:
            listed = self._background.posts.posts.get(rows[0].label, [])
        else:
            urls = {post: row.post_urls.get(post) for row in rows for post in row.post_ids}
            listed = [posts.from_file(post, url, self._period) for post, url in urls.items()]
        return [
            posts.shown_post(post, self._post_url, None if self._is_takedown else who.get(post.id)) for post in listed
        ]

    def _add_month(self, rows: list[PostRow]) -> None:
        card, total = self._card, rows[0].total_posts_in_month or self._total
        amount = _amount(rows, total)
        card.figure, card.extent = _figure(amount, total), amount.counting("post")
        card.shares = [] if self._is_takedown else _shares(rows)
        card.posts = self._month_posts(rows)
        card.posts_note = _posts_note(rows, bool(card.posts))
        card.comparison = words.comparison(rows[0].peers, "posts")
        if amount.least < amount.most:
            card.facts.append("A post can count under more than one source, so the file gives no exact number.")
        elif card.shares and _posts_by_source(rows).total() > amount.most:
            card.facts.append("A post can count under more than one source, so the sources add up to more.")

    def _add_late(self, rows: list[PostRow]) -> None:
        card, states = self._card, self._background.posts
        listed = states.late_posts.get(rows[0].label, []) if states else []
        card.late_posts = [posts.shown_post(post, self._post_url) for post in listed]
        amount = _Amount.of([row.posts for row in rows])
        if len(listed) == amount.most:
            amount = _Amount(amount.most, amount.most)
        older, shares = amount.counting("older post"), _shares(rows)
        card.late_note = f"In this month it was put on {older}, too late to count in a month's share."
        if self._label.rows:
            card.extent += f" and {older}"
            if shares and not listed:
                card.late_note += f" Applied by {words.listed([f'{share.who} ({share.amount})' for share in shares])}."
        else:
            card.figure, card.extent, card.shares = older, older, shares

    def _add_in_force(self, label: LabelDecisions) -> None:
        card = self._card
        unknown = sum(post.force is Force.UNKNOWN for post in (*card.posts, *card.late_posts))
        card.force, card.extent = Force.IN_FORCE, f"{'at least ' if unknown else ''}{counted(label.count, 'post')}"
        card.status = f"In force on {card.extent}."
        shown = {post.id for post in (*card.posts, *card.late_posts)}
        for decision in label.named_posts:
            if decision.post_id not in shown:
                written = from_ms(decision.written_ms).date() if decision.written_ms else None
                post = ListedPost(str(decision.post_id), written, decision.url, decision)
                card.other_posts.append(posts.shown_post(post, self._post_url))
        if ended := sum(post.force is Force.ENDED for post in (*card.posts, *card.late_posts)):
            card.status += f" It has ended on {ended:,} of those listed below."
        if unknown:
            card.status += f" For {counted(unknown, 'listed post')}, the report does not say."
        if len(label.named_posts) < label.count and not card.posts_note:
            card.status += " Not all of them are listed." if label.named_posts else " They are not listed."

    def _standing_speaks_of_it(self) -> bool:
        """A listed post may have no decision on record."""
        card = self._card
        return standing_speaks_of(card.row, self._labels, self._background) and all(post.state for post in card.posts)

    def _force_outside_standing(self) -> tuple[Force, str]:
        label = self._label
        if self._standing_speaks_of_it():
            return Force.ENDED, f"It was no longer in force on any post on {words.dated(self._background.judged_on)}."
        if not label.late_rows and all((row.posts_removed or 0) >= row.posts for row in label.rows):
            return Force.ENDED, "It was lifted or ran out on every post that is counted here."
        return Force.UNKNOWN, "The report does not say whether it is still in force."
