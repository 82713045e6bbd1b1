"""The cards of a label on posts: for a month, and for now."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from uth_idl.days import Days
from uth_idl.decisions import PROFILE
from uth_idl.dossiers import dossier_urls
from uth_idl.text import web_address
from uth_reporting.decisions.post_states import ListedPost
from uth_reporting.decisions.served import LabelDecisions
from uth_reporting.language import _, ngettext, number, translated
from uth_reporting.page import kinds, posts, words
from uth_reporting.page.background import Background
from uth_reporting.page.decisions import with_history
from uth_reporting.page.headings import headed_card, is_takedown, mark_as_shown_above, row_of, standing_speaks_of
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
        if self.least == self.most:
            return number(self.most)
        return _("{least} to {most}", least=number(self.least), most=number(self.most))

    def counting(self, noun: str) -> str:
        """`noun` is `post` or `older post`."""
        if noun == "post":
            return ngettext("{n} post", "{n} posts", self.most, n=self)
        return ngettext("{n} older post", "{n} older posts", self.most, n=self)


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
    some = ngettext("{some} of {n} post", "{some} of {n} posts", total, some=amount)
    return f"{some} · {words.percent(percentage(amount.most, total))}" if amount.least == amount.most else some


def _posts_note(rows: list[PostRow], has_posts: bool) -> str | None:
    from_x = dict.fromkeys(
        note for row in rows for note in (row.post_ids_most_recent_note, row.post_ids_not_shown_note)
    )
    if any(from_x):
        return translated(words.sentences(*from_x))
    if any(row.post_ids_complete is False for row in rows):
        return _not_listed(has_posts)
    return None


def _not_listed(are_some_listed: bool) -> str:
    return _("Not all of them are listed.") if are_some_listed else _("The posts with this label are not listed.")


def _removals(rows: list[PostRow], window: int) -> str:
    if not any(row.posts_removed for row in rows):
        return _("It was lifted from none of them within {days} of the post.", days=words.days(window))
    removed = _Amount.of([row.posts_removed or 0 for row in rows]).counting("post")
    return _("On {posts} it was lifted or ran out within {days} of the post.", posts=removed, days=words.days(window))


def _shown(
    card: Card, listed: Iterable[ListedPost], background: Background, sources: Mapping[str, str | None] | None = None
) -> list[Post]:
    """`sources` are those under which a month counts the posts."""
    label, settings = card.row.label, background.settings
    reported = card.row.dossier_urls if isinstance(card.row, PostRow) else {}

    def shown(post: ListedPost) -> Post:
        dossier = (dossier_urls(settings.dossier_url, label, [post.id]) | reported).get(post.id, "")
        found = posts.shown_post(post, settings.post_url, (sources or {}).get(post.id))
        return with_history(
            replace(found, dossier_url=web_address(dossier)), background.in_history(label, post.decision)
        )

    return posts.told_apart(map(shown, listed))


def posts_in_force(label: LabelDecisions, background: Background) -> Card:
    card = headed_card(row_of(label, background), background.catalog.posts, background, label.entry)
    card.force, card.kind = Force.IN_FORCE, label.kind
    card.extent = kinds.counted(label.kind, label.count, are_deleted=label.are_deleted)
    card.status = "" if label.named_posts else words.who_decided(*label.sources)
    card.other_posts = _shown(card, map(ListedPost.of, label.named_posts), background)
    card.posts_note = _not_listed(bool(label.named_posts)) if len(label.named_posts) < label.count else None
    if background.catalog.labelers and card.limits and label.kind != PROFILE:  # a labeler is not told of a deletion
        card.posts_note = words.sentences(card.posts_note, _("If you have deleted one, we may not know that yet."))
    return card


class PostCard:
    """That of a month."""

    def __init__(self, label: PostLabel, total: int | None, period: Days | None, background: Background) -> None:
        """`total` is None where not all posts are known."""
        self._label, self._total, self._period, self._background = label, total, period, background
        self._labels = background.catalog.posts
        self._card = headed_card(self._heading(), self._labels, background)
        self._is_takedown = is_takedown(self._card.row, self._labels, background)

    def _heading(self) -> Row:
        label = self._label
        if rows := label.rows or label.late_rows:
            dossiers = {post: url for row in label.rows for post, url in row.dossier_urls.items()}
            return rows[0].model_copy(update={"dossier_urls": dossiers})
        assert label.in_force
        return row_of(label.in_force, self._background)

    def build(self) -> Card:
        card, rows = self._card, self._label.rows
        if rows:
            self._add_month(rows)
        if self._label.late_rows:
            self._add_late(self._label.late_rows)
        if self._label.in_force:
            mark_as_shown_above(card)
        else:
            card.force, card.status = self._force_outside_standing()
        if rows and rows[0].posts_removed is not None and not self._has_states():
            card.facts.append(_removals(rows, self._background.window))
        if self._label.in_force and (unknown := sum(not post.state for post in (*card.posts, *card.late_posts))):
            card.facts.append(
                ngettext(
                    "For {n} listed post, we do not know whether it is still in force.",
                    "For {n} listed posts, we do not know whether it is still in force.",
                    unknown,
                )
            )
        return card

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
        return _shown(self._card, listed, self._background, None if self._is_takedown else who)

    def _add_month(self, rows: list[PostRow]) -> None:
        card, total = self._card, rows[0].total_posts_in_month or self._total
        amount = _amount(rows, total)
        card.figure, card.extent = _figure(amount, total), amount.counting("post")
        card.shares = [] if self._is_takedown else _shares(rows)
        card.posts = self._month_posts(rows)
        card.posts_note = _posts_note(rows, bool(card.posts))
        card.comparison = words.comparison(rows[0].peers, "posts")
        if amount.least < amount.most:
            card.facts.append(_("A post can count under more than one source, so the file gives no exact number."))
        elif card.shares and _posts_by_source(rows).total() > amount.most:
            card.facts.append(_("A post can count under more than one source, so the sources add up to more."))

    def _add_late(self, rows: list[PostRow]) -> None:
        card, states = self._card, self._background.posts
        listed = states.late_posts.get(rows[0].label, []) if states else []
        card.late_posts = _shown(card, listed, self._background)
        amount = _Amount.of([row.posts for row in rows])
        if len(listed) == amount.most:
            amount = _Amount(amount.most, amount.most)
        older, shares = amount.counting("older post"), _shares(rows)
        card.late_note = _("In this month it was put on {posts}, too late to count in a month's share.", posts=older)
        if self._label.rows:
            card.extent = words.listed([card.extent, older])
            if shares and not listed:
                who = words.listed([f"{words.by_whom(share.source)} ({share.amount})" for share in shares])
                card.late_note = words.sentences(card.late_note, _("It was decided {by_whom}.", by_whom=who))
        else:
            card.figure, card.extent, card.shares = older, older, shares

    def _standing_speaks_of_it(self) -> bool:
        """A listed post may have no decision on record."""
        card = self._card
        speaks = standing_speaks_of(card.row, self._labels, self._background, is_end_on_record=bool(card.posts))
        return speaks and all(post.state for post in card.posts)

    def _force_outside_standing(self) -> tuple[Force, str]:
        label = self._label
        if self._standing_speaks_of_it():
            day = words.dated(self._background.judged_on)
            return Force.ENDED, _("It was no longer in force on any post on {date}.", date=day)
        if not label.late_rows and all((row.posts_removed or 0) >= row.posts for row in label.rows):
            return Force.ENDED, _("It was lifted or ran out on every post that is counted here.")
        return Force.UNKNOWN, _("The report does not say whether it is still in force.")
