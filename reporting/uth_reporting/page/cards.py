"""One card for each label that a report or a standing has."""

from collections import defaultdict
from collections.abc import Iterable

from uth_idl.days import Days
from uth_idl.settings import ReportSettings
from uth_idl.sources import APPLIED_BY
from uth_reporting.page.account_labels import account_card, card_in_force
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Force, Post, Share
from uth_reporting.page.post_labels import PostCard, PostLabel
from uth_reporting.page.reading import AccountRow, PostRow
from uth_reporting.page.words import day_in_words

__all__ = ["WHO", "Card", "Post", "Share", "account_card", "day_in_words", "late_cards", "post_cards"]

WHO = APPLIED_BY


def _most_pressing_first(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (not card.limits, list(Force).index(card.force)))


def on_account(rows: Iterable[AccountRow], period: Days, background: Background) -> list[Card]:
    reported = [account_card(row, period, background) for row in rows]
    names = {card.row.label for card in reported}
    in_force = background.standing.on_account if background.standing else []
    return _most_pressing_first(
        [*reported, *(card_in_force(label, background) for label in in_force if label.name not in names)]
    )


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
    for in_force in background.standing.on_posts if background.standing else ():
        labels[in_force.name].in_force = in_force
    return _most_pressing_first(PostCard(label, total, period, background).build() for label in labels.values())


def post_cards(rows: Iterable[PostRow], post_count: int | None, post_url: str) -> list[Card]:
    """From a report's rows alone."""
    return on_posts(rows, (), post_count, None, Background(ReportSettings(post_url=post_url)))


def late_cards(rows: Iterable[PostRow]) -> list[Card]:
    """From a report's late rows alone."""
    return on_posts((), rows, None, None, Background())
