"""One card for each label that a report has, and one for each that is in force."""

from collections import defaultdict
from collections.abc import Iterable

from uth_idl.days import Days
from uth_idl.settings import ReportSettings
from uth_idl.sources import APPLIED_BY
from uth_reporting.page.account_labels import account_card, card_in_force
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Post, Share
from uth_reporting.page.post_labels import PostCard, PostLabel, posts_in_force
from uth_reporting.page.reading import AccountRow, PostRow
from uth_reporting.page.words import day_in_words

__all__ = ["WHO", "Card", "Post", "Share", "account_card", "day_in_words", "late_cards", "post_cards"]

WHO = APPLIED_BY


def most_pressing_first(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: card.urgency)


def in_force(background: Background) -> tuple[list[Card], list[Card]]:
    """Those on the account, and those on posts."""
    assert background.standing
    return (
        [card_in_force(label, background) for label in background.standing.on_account],
        [posts_in_force(label, background) for label in background.standing.on_posts],
    )


def on_account(rows: Iterable[AccountRow], period: Days, background: Background) -> list[Card]:
    return most_pressing_first(account_card(row, period, background) for row in rows)


def on_posts(
    rows: Iterable[PostRow],
    late_rows: Iterable[PostRow],
    total: int | None,
    period: Days | None,
    background: Background,
) -> list[Card]:
    """`total` is None where not all posts are known."""
    labels: dict[str, PostLabel] = defaultdict(PostLabel)
    for row in rows:
        labels[row.label].rows.append(row)
    for row in late_rows:
        labels[row.label].late_rows.append(row)
    for holding in background.standing.on_posts if background.standing else ():
        if holding.name in labels and holding.kind is None:
            labels[holding.name].in_force = holding
    return most_pressing_first(PostCard(label, total, period, background).build() for label in labels.values())


def post_cards(rows: Iterable[PostRow], post_count: int | None, post_url: str) -> list[Card]:
    """From a report's rows alone."""
    return on_posts(rows, (), post_count, None, Background(ReportSettings(post_url=post_url)))


def late_cards(rows: Iterable[PostRow]) -> list[Card]:
    """From a report's late rows alone."""
    return on_posts((), rows, None, None, Background())
