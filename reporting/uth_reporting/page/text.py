"""The terminal view."""

import textwrap
from collections.abc import Iterator

from uth_idl.text import printable
from uth_reporting.page.cards import Card
from uth_reporting.page.view import View

_WIDTH = 96


def _wrapped(text: str, indent: int = 0) -> str:
    margin = " " * indent
    lines = textwrap.wrap(" ".join(text.split()), _WIDTH - indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(margin + printable(line) for line in lines)


def _details(card: Card) -> Iterator[str]:
    yield card.row.about
    yield card.row.effect and f"Effect: {card.row.effect}"
    yield "Applied by: " + ", ".join(f"{share.who} ({share.amount})" for share in card.shares)
    yield "".join("#" if is_active else "." for is_active in card.calendar.values())
    yield from card.facts
    yield from (f"- {post.url or post.id}" + (f" ({post.who})" if post.who else "") for post in card.posts)
    yield card.posts_note or ""
    yield card.comparison or ""
    yield f"To appeal: {card.row.how_to_appeal}" if card.row.how_to_appeal else ""


def as_text(view: View) -> str:
    blocks = [_wrapped(f"{view.period}: {view.headline}") + "\n" + _wrapped(view.lead)]
    for group in view.groups:
        blocks.append(f"{group.title.upper()}\n{_wrapped(group.introduction)}".rstrip())
        for card in group.cards:
            details = (_wrapped(line, 4) for line in _details(card) if line)
            blocks.append("\n".join([_wrapped(f"{card.row.label}: {card.figure}", 2), *details]))
    return "\n\n".join([*blocks, *map(_wrapped, view.notes)]) + "\n"
