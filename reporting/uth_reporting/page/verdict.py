"""The first thing that a page says: whether anything limits the person."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from uth_idl.caveats import Caveat
from uth_idl.cohorts import POST
from uth_idl.days import Days
from uth_idl.decisions import KINDS_APART
from uth_reporting.caveats import IN_WORDS, WHAT_AN_ALL_CLEAR_RESTS_ON, WHY_NOTHING_IS_KNOWN
from uth_reporting.decisions import served
from uth_reporting.decisions.standing import Standing
from uth_reporting.language import N_, _, ngettext
from uth_reporting.page import kinds, words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Card, Force, View
from uth_reporting.page.words import sentences

_OF_MISSING_ACTIONS = (Caveat.UNREAD, Caveat.BEHIND, Caveat.AHEAD, Caveat.OUTAGE)
"""With these a label that is shown may have been lifted, so they are also said to those who have one."""
_COVERED = {
    # Translators: this and the next three are joined into {covered} of "No label that we {covered} …".
    Caveat.HIDDEN_LABELS: N_("disclose"),
    Caveat.OTHER_LABELERS: N_("have from {labelers}"),
    Caveat.UNPLACED: N_("can trace to you"),
    **dict.fromkeys((*_OF_MISSING_ACTIONS, Caveat.OLD_RECORDS), N_("have on record")),
}


class _Limits(NamedTuple):
    """How many labels limit."""

    on_account: int
    on_others: Counter[str]
    """By POST, or one of KINDS_APART."""

    @classmethod
    def among(cls, on_account: list[Card], on_posts: list[Card], limits: Callable[[Card], bool]) -> "_Limits":
        return cls(sum(map(limits, on_account)), Counter(card.kind or POST for card in on_posts if limits(card)))

    @property
    def total(self) -> int:
        return self.on_account + self.on_others.total()

    @property
    def what(self) -> str:
        if self.on_account and set(self.on_others) == {POST}:
            return _("your account and posts")
        others = [kinds.all_of(kind) for kind in (POST, *KINDS_APART) if self.on_others[kind]]
        return words.listed([_("your account")] * bool(self.on_account) + others)

    def now(self) -> str:
        return ngettext("{n} label limits {what} now", "{n} labels limit {what} now", self.total, what=self.what)

    def then(self, when: str) -> str:
        values = {"what": self.what, "when": when}
        return ngettext("{n} label limited {what} {when}", "{n} labels limited {what} {when}", self.total, **values)


def _without_effect(cards: list[Card]) -> str | None:
    if not (count := sum(not card.limits for card in cards)):
        return None
    return ngettext(
        "{n} label below changes nothing about who sees what.",
        "{n} labels below change nothing about who sees what.",
        count,
    )


def _all_clear(caveats: Sequence[Caveat], when: str | None, labelers: Sequence[str]) -> str:
    """With no caveat it speaks of every label. Otherwise it says of which. With no `when`, it speaks of now."""
    verbs = dict.fromkeys(_COVERED[caveat] for caveat in caveats if caveat in _COVERED)
    covered = words.listed([_(verb, labelers=words.listed(labelers)) for verb in verbs])
    if when:
        claim = N_("No label that we {covered} limited you {when}") if covered else N_("No label limited you {when}")
    else:
        claim = N_("No label that we {covered} limits you now") if covered else N_("No label limits you now")
    claim = _(claim, covered=covered, when=when)
    return _("{claim}, apart from any takedowns", claim=claim) if Caveat.TAKEDOWNS in caveats else claim


def _from_silence(since: date, limits: _Limits) -> View:
    last = ngettext(
        "The last we knew, {n} label limited {what}.",
        "The last we knew, {n} labels limited {what}.",
        limits.total,
        what=limits.what,
    )
    doubt = _("What this page says of a label may be out of date.")
    lead = sentences(_(WHY_NOTHING_IS_KNOWN), last if limits.total else None, doubt)
    return View("", _("Nothing is known about your labels since {date}", date=words.dated(since)), lead)


def _as_of(standing: Standing) -> str:
    if standing.refreshed_ms:
        return _("As of {time}.", time=words.timed_ms(standing.refreshed_ms))
    return _("As of the end of {date} (UTC).", date=words.dated(standing.as_of))


def from_standing(on_account: list[Card], on_posts: list[Card], as_of: date, background: Background) -> View:
    standing, is_fresh = background.standing or Standing(as_of, [], []), served.is_fresh(as_of, background.today)
    when, cards = None if is_fresh else words.during(Days(as_of, as_of)), on_account + on_posts
    limits = _Limits.among(on_account, on_posts, lambda card: card.limits_now)
    if since := standing.nothing_known_since:
        return _from_silence(since, limits)
    unknown = sum(card.limits and card.force is Force.UNKNOWN for card in cards)
    lead = _as_of(standing) if is_fresh else _("Nothing newer is known.")
    doubts = [_(IN_WORDS[caveat]) for caveat in standing.caveats if caveat in _OF_MISSING_ACTIONS]
    if limits.total:
        more = ngettext("{n} more label may still apply.", "{n} more labels may still apply.", unknown)
        lead = sentences(lead, more if unknown else None, _without_effect(cards), *doubts)
        return View("", limits.then(when) if when else limits.now(), lead, is_limited=True)
    if unknown:
        no_other = _("No other is known to have limited you then.")
        lead = sentences(_as_of(standing), no_other, _without_effect(cards), *doubts)
        return View("", ngettext("{n} label may still limit you", "{n} labels may still limit you", unknown), lead)
    limits_of_knowledge = [*(IN_WORDS[caveat] for caveat in standing.caveats), WHAT_AN_ALL_CLEAR_RESTS_ON]
    lead = sentences(lead, _without_effect(cards), *map(_, limits_of_knowledge))
    headline = _all_clear(standing.caveats, when, background.catalog.labelers)
    return View("", headline, lead, is_clean=is_fresh and not standing.caveats)


def _endings(ended: int, of: int) -> str | None:
    if ended == of:
        return _("It has ended.") if ended == 1 else _("All of them have ended.")
    return ngettext("{n} of them has ended.", "{n} of them have ended.", ended) if ended else None


def from_month(on_account: list[Card] | None, on_posts: list[Card], days: Days, *, are_days_certain: bool) -> View:
    """`on_account` is None where a file says nothing of it. A file does not say whether it covers all its days."""
    cards, when = (on_account or []) + on_posts, words.during(days)
    limits = _Limits.among(on_account or [], on_posts, lambda card: card.limits)
    lead = sentences(_without_effect(cards), _("This report does not say what is in force today."))
    if limits.total:
        ended = sum(card.limits and card.has_ended for card in cards)
        return View("", limits.then(when), sentences(_endings(ended, limits.total), lead))
    if on_account is None:
        headline = _("This report lists no limit on your posts {when}", when=when)
        return View("", headline, _("It says nothing of your account."))
    if cards:
        headline = N_("No label limited you {when}") if are_days_certain else N_("This report lists no limit {when}")
    else:
        headline = N_("No labels {when}") if are_days_certain else N_("This report lists no labels {when}")
    return View("", _(headline, when=when), lead, is_clean=True)
