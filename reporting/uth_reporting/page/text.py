"""The terminal view, which also gives a notification its text."""

import re
import textwrap
from collections.abc import Iterator

from uth_idl.text import printable
from uth_reporting.decisions.wording import reason_line
from uth_reporting.language import _
from uth_reporting.page.parts import Card, DecisionCard, Group, HistoryList, Post, View
from uth_reporting.page.words import whose_labels

_WIDTH = 96
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c]")


def one_line(text: str) -> str:
    return printable(" ".join(_DIRECTION_MARKS.sub("", text).split()))


def _wrapped(text: str, indent: int = 0) -> str:
    lines = textwrap.wrap(one_line(text), _WIDTH - indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(" " * indent + line for line in lines)


def _named(term: str, text: str | None) -> str | None:
    return text and _("{term}: {text}", term=term, text=text)


def _post(post: Post) -> Iterator[str]:
    who = f" ({post.who})" if post.who else ""
    yield _wrapped(f"- {_named(post.name, post.state) or post.name}{'' if post.url else who}", 4)
    if post.url:
        yield f"      {printable(post.url)}{who}"  # never wrapped, so that a terminal can follow it
    if post.reason:
        yield _wrapped(reason_line(post.reason), 6)
    if post.appeal:
        yield _wrapped(post.appeal, 6)
    if post.dossier_url:
        evidence = _named(_("The evidence"), printable(post.dossier_url))
        yield f"      {evidence}"


def _effect(effect: str, *, has_ended: bool) -> str | None:
    return _named(_("Effect while it lasted") if has_ended else _("Effect"), effect)


def _details(card: Card) -> Iterator[str | Post | None]:
    yield card.status
    for one in card.on_account:
        yield one.state
        yield one.reason and reason_line(one.reason)
        yield one.appeal
    if not card.is_shown_above:
        yield card.row.about
        yield _effect(card.row.effect, has_ended=card.has_ended)
        yield _named(_("Where"), card.countries)
        yield _named(_("How to appeal"), card.row.how_to_appeal)
    yield _named(_("Applied by"), ", ".join(f"{share.who} ({share.amount})" for share in card.shares))
    yield "".join("#" if is_active else "." for is_active in card.calendar.values())
    yield from card.facts
    yield from card.posts
    yield card.posts_note
    yield card.late_note
    yield from card.late_posts
    yield from card.other_posts
    yield card.comparison


def _card(card: Card) -> Iterator[str]:
    yield _wrapped(_named(f"{card.title} ({card.row.label})", card.figure or card.where) or "", 2)
    for detail in filter(None, _details(card)):
        yield from _post(detail) if isinstance(detail, Post) else [_wrapped(detail, 4)]


def _group(group: Group) -> Iterator[str]:
    yield f"{group.title.upper()}\n{_wrapped(group.introduction)}".rstrip()
    yield from ("\n".join(_card(card)) for card in group.cards)


def _what_happened(card: DecisionCard) -> Iterator[str | None]:
    yield f"{card.where}."
    if post := card.post:
        yield _named(post.name, post.url) or post.name
    yield f"{card.who} {card.status}"
    yield card.reason and reason_line(card.reason)
    yield card.appeal
    yield card.recurrence


def decision_in_short(card: DecisionCard, indent: int = 0) -> str:
    lines = (_wrapped(line, indent + 2) for line in _what_happened(card) if line)
    return "\n".join([_wrapped(_named(card.started, f"{card.title} ({card.label})") or "", indent), *lines])


def decision_in_full(card: DecisionCard) -> str:
    paragraphs = [
        _named(_("What it means"), card.about),
        _effect(card.effect, has_ended=card.has_ended),
        _named(_("The ground"), card.ground),
        _named(_("How to appeal"), " ".join(filter(None, [card.how_to_appeal, card.appeal_url]))),
        _named(_("Other ways of redress"), card.redress),
    ]
    return "\n\n".join([decision_in_short(card), *(_wrapped(text) for text in paragraphs if text)])


def _history(history: HistoryList) -> Iterator[str]:
    yield f"{_('History').upper()}\n{_wrapped(history.note)}".rstrip()
    yield from (decision_in_short(card, 2) for card in history.decisions)
    if history.next:
        yield _wrapped(_("Older decisions are not listed here."))


def _answer(view: View) -> str:
    lines = (f"{view.headline}.", view.lead, *view.checks, _named(_("How to appeal"), view.how_to_appeal))
    return "\n".join(_wrapped(text) for text in lines if text)


def _blocks(view: View) -> Iterator[str]:
    whose = _("Label report for {person}", person=view.person) if view.person else _("Your label report")
    yield _wrapped(_named(whose, view.period) or whose)
    yield _wrapped(whose_labels(view.labelers))
    yield _answer(view)
    yield "\n".join(_wrapped(f"{_named(card.badge, card.title)}. {card.where}.", 2) for card in view.overview)
    if view.now and view.now.cards:
        yield from _group(view.now)
    if view.history:
        yield from _history(view.history)
    if view.no_report:
        yield _answer(view.no_report)
    elif view.now and view.period:
        yield _wrapped(_("Your report for {month}", month=view.period).upper())
    yield _wrapped(view.scope)
    for group in view.groups:
        yield from _group(group)
    yield from map(_wrapped, view.notes)


def as_text(view: View) -> str:
    return "\n\n".join(filter(None, _blocks(view))) + "\n"
