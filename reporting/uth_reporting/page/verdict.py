"""The first thing that a page says: whether anything limits the person."""

from collections.abc import Callable
from datetime import date

from uth_idl.days import Days
from uth_idl.labels import FLAG_LABEL
from uth_idl.text import counted
from uth_reporting.decisions.standing import WHY_NOTHING_IS_KNOWN
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Force, View

_DAYS_THAT_COUNT_AS_NOW = 2
"""A daily run is through yesterday, and today's may not have ended."""


def _limiting(on_account: int, on_posts: int, verb: Callable[[int], str]) -> str:
    places = [place for place, count in (("account", on_account), ("posts", on_posts)) if count]
    count = on_account + on_posts
    return f"{counted(count, 'label')} {verb(count)} your {words.listed(places)}"


def _without_effect(cards: list[Card]) -> str:
    count = sum(not card.limits for card in cards)
    if not count:
        return ""
    return f"{counted(count, 'label')} below {'changes' if count == 1 else 'change'} nothing about who sees what."


def _outside_standing(background: Background) -> str:
    """Takedowns and the flag are no decisions, so an all-clear does not speak of those of other months."""
    has_flag = background.catalog.posts.name_of(FLAG_LABEL)
    flagged = ", or posts written while your account was marked sensitive" if has_flag else ""
    return f"This does not cover what is withheld on legal grounds{flagged}."


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _from_silence(since: date, on_account: int, on_posts: int) -> View:
    limiting = _limiting(on_account, on_posts, lambda _: "limited")
    last = f"The last we knew, {limiting}." if on_account or on_posts else ""
    lead = _sentences(WHY_NOTHING_IS_KNOWN, last, "What this page says of a label may be out of date.")
    return View("", f"Nothing is known about your labels since {words.dated(since)}", lead)


def from_standing(on_account: list[Card], on_posts: list[Card], as_of: date, background: Background) -> View:
    is_fresh = (background.today - as_of).days <= _DAYS_THAT_COUNT_AS_NOW
    when = "now" if is_fresh else f"on {words.dated(as_of)}"

    def verb(count: int) -> str:
        return "limited" if not is_fresh else "limits" if count == 1 else "limit"

    cards = on_account + on_posts
    counts = [sum(card.limits_now for card in some) for some in (on_account, on_posts)]
    if background.standing and (since := background.standing.nothing_known_since):
        return _from_silence(since, counts[0], counts[1])
    unknown = sum(card.limits and card.force is Force.UNKNOWN for card in cards)
    lead = f"As of the end of {words.dated(as_of)} (UTC)." if is_fresh else "Nothing newer is known."
    if any(counts):
        more = f"{counted(unknown, 'more label')} may still apply." if unknown else ""
        lead = _sentences(lead, more, _without_effect(cards))
        return View("", f"{_limiting(counts[0], counts[1], verb)} {when}", lead, is_limited=True)
    if unknown:
        lead = f"No other is known to have limited you at the end of {words.dated(as_of)} (UTC)."
        return View("", f"{counted(unknown, 'label')} may still limit you", _sentences(lead, _without_effect(cards)))
    lead = _sentences(lead, _without_effect(cards), _outside_standing(background))
    return View("", f"No label {verb(1)} you {when}", lead, is_clean=True)


def from_month(on_account: list[Card] | None, on_posts: list[Card], days: Days, *, are_days_certain: bool) -> View:
    """`on_account` is None where a file says nothing of it. A file does not say whether it covers all its days."""
    cards, when = (on_account or []) + on_posts, words.during(days)
    counts = [sum(card.limits for card in some) for some in (on_account or [], on_posts)]
    not_today = "This report does not say what is in force today."
    if any(counts):
        ended = sum(card.limits and card.has_ended for card in cards)
        if ended == sum(counts):
            endings = "It has ended." if ended == 1 else "All of them have ended."
        else:
            endings = f"{ended:,} of them {'has' if ended == 1 else 'have'} ended." if ended else ""
        headline = f"{_limiting(counts[0], counts[1], lambda _: 'limited')} {when}"
        return View("", headline, _sentences(endings, _without_effect(cards), not_today))
    if on_account is None:
        return View("", f"This report lists no limit on your posts {when}", "It says nothing of your account.")
    if cards:
        headline = f"No label limited you {when}" if are_days_certain else f"This report lists no limit {when}"
    else:
        headline = f"No labels {when}" if are_days_certain else f"This report lists no labels {when}"
    return View("", headline, _sentences(_without_effect(cards), not_today), is_clean=True)
