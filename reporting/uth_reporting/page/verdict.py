"""The first thing that a page says: whether anything limits the person."""

from collections.abc import Callable, Sequence
from datetime import date

from uth_idl.caveats import Caveat
from uth_idl.days import Days
from uth_idl.text import counted
from uth_reporting.caveats import IN_WORDS, WHY_NOTHING_IS_KNOWN
from uth_reporting.decisions import served
from uth_reporting.decisions.standing import Standing
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Force, View

_COVERED = {
    Caveat.HIDDEN_LABELS: "disclose",
    Caveat.UNPLACED: "can trace to you",
    **dict.fromkeys((Caveat.UNREAD, Caveat.OLD_RECORDS, Caveat.BEHIND), "have on record"),
}


def _limiting(on_account: int, on_posts: int, verb: Callable[[int], str]) -> str:
    places = [place for place, count in (("account", on_account), ("posts", on_posts)) if count]
    count = on_account + on_posts
    return f"{counted(count, 'label')} {verb(count)} your {words.listed(places)}"


def _without_effect(cards: list[Card]) -> str:
    count = sum(not card.limits for card in cards)
    if not count:
        return ""
    return f"{counted(count, 'label')} below {'changes' if count == 1 else 'change'} nothing about who sees what."


def _all_clear(caveats: Sequence[Caveat], claim: str) -> str:
    """With no caveat it speaks of every label. Otherwise it says of which."""
    covered = list(dict.fromkeys(_COVERED[caveat] for caveat in caveats if caveat in _COVERED))
    which = f" that we {words.listed(covered)}" if covered else ""
    return f"No label{which} {claim}" + ", apart from any takedowns" * (Caveat.TAKEDOWNS in caveats)


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _from_silence(since: date, on_account: int, on_posts: int) -> View:
    limiting = _limiting(on_account, on_posts, lambda _: "limited")
    last = f"The last we knew, {limiting}." if on_account or on_posts else ""
    lead = _sentences(WHY_NOTHING_IS_KNOWN, last, "What this page says of a label may be out of date.")
    return View("", f"Nothing is known about your labels since {words.dated(since)}", lead)


def from_standing(on_account: list[Card], on_posts: list[Card], as_of: date, background: Background) -> View:
    standing, is_fresh = background.standing or Standing(as_of, [], []), served.is_fresh(as_of, background.today)
    when = "now" if is_fresh else f"on {words.dated(as_of)}"

    def verb(count: int) -> str:
        return "limited" if not is_fresh else "limits" if count == 1 else "limit"

    cards = on_account + on_posts
    counts = [sum(card.limits_now for card in some) for some in (on_account, on_posts)]
    if since := standing.nothing_known_since:
        return _from_silence(since, counts[0], counts[1])
    unknown = sum(card.limits and card.force is Force.UNKNOWN for card in cards)
    refreshed = standing.refreshed_ms
    moment = words.timed_ms(refreshed) if refreshed else f"the end of {words.dated(as_of)} (UTC)"
    lead = f"As of {moment}." if is_fresh else "Nothing newer is known."
    if any(counts):
        more = f"{counted(unknown, 'more label')} may still apply." if unknown else ""
        lead = _sentences(lead, more, _without_effect(cards))
        return View("", f"{_limiting(counts[0], counts[1], verb)} {when}", lead, is_limited=True)
    if unknown:
        lead = f"No other is known to have limited you at {moment}."
        return View("", f"{counted(unknown, 'label')} may still limit you", _sentences(lead, _without_effect(cards)))
    lead = _sentences(lead, _without_effect(cards), *(IN_WORDS[caveat] for caveat in standing.caveats))
    headline = _all_clear(standing.caveats, f"{verb(1)} you {when}")
    return View("", headline, lead, is_clean=is_fresh and not standing.caveats)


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
