"""The terminal view."""

import textwrap
from collections.abc import Iterator

from uth_idl.text import printable
from uth_reporting.decisions.wording import reason_line
from uth_reporting.page.parts import Card, Post, View

_WIDTH = 96


def _wrapped(text: str, indent: int = 0) -> str:
    margin = " " * indent
    lines = textwrap.wrap(" ".join(text.split()), _WIDTH - indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(margin + printable(line) for line in lines)


def _post(post: Post) -> Iterator[str]:
    who = f" ({post.who})" if post.who else ""
    name = f"{post.name}: {post.state}" if post.state else post.name
    yield _wrapped(f"- {name}{'' if post.url else who}", 4)
    if post.url:
        yield f"      {printable(post.url)}{who}"  # never wrapped, so that a terminal can follow it
    if post.reason:
        yield _wrapped(reason_line(post.reason), 6)
    if post.dossier_url:
        yield f"      The evidence: {printable(post.dossier_url)}"


def _effect(card: Card) -> str:
    if card.has_ended:
        return f'It has ended. While it lasted, its effect was: "{card.row.effect}"'
    return f"Effect: {card.row.effect}"


def _details(card: Card) -> Iterator[str | Post | None]:
    yield card.status
    yield from (f"In {one.scope}: " * bool(one.scope) + reason_line(one.text) for one in card.reasons)
    yield card.row.about
    yield card.row.effect and _effect(card)
    yield card.countries and f"Where: {card.countries}"
    if card.shares:
        yield "Applied by: " + ", ".join(f"{share.who} ({share.amount})" for share in card.shares)
    yield "".join("#" if is_active else "." for is_active in card.calendar.values())
    yield from card.facts
    yield from card.posts
    yield card.posts_note
    yield card.late_note
    yield from card.late_posts
    if card.other_posts:
        yield "In force on:"
        yield from card.other_posts
    yield card.comparison
    yield card.row.how_to_appeal and f"To appeal: {card.row.how_to_appeal}"


def _card(card: Card) -> Iterator[str]:
    yield _wrapped(": ".join(filter(None, [f"{card.title} ({card.row.label})", card.figure])), 2)
    for detail in filter(None, _details(card)):
        yield from _post(detail) if isinstance(detail, Post) else [_wrapped(detail, 4)]


def _opening(view: View) -> Iterator[str]:
    whose = f"Label report for {view.person}" if view.person else "Your label report"
    yield _wrapped(": ".join(filter(None, [whose, view.period])))
    yield "\n".join(_wrapped(text) for text in (f"{view.headline}.", view.lead, view.scope, *view.checks) if text)
    lines = [f"{card.badge}: {card.title}. {card.where}." for group in view.groups for card in group.cards]
    yield "\n".join(_wrapped(line, 2) for line in lines)


def as_text(view: View) -> str:
    blocks = list(_opening(view))
    for group in view.groups:
        blocks.append(f"{group.title.upper()}\n{_wrapped(group.introduction)}".rstrip())
        blocks += ["\n".join(_card(card)) for card in group.cards]
    return "\n\n".join(filter(None, [*blocks, *map(_wrapped, view.notes)])) + "\n"
