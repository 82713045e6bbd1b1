"""What a person is told of one decision, and of their history."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from urllib.parse import quote

from uth_idl.cohorts import ACCOUNT
from uth_idl.days import from_ms, iso_seconds
from uth_idl.decisions import Ending
from uth_idl.sources import MANUAL
from uth_reporting.catalog_texts import spoken
from uth_reporting.caveats import IN_WORDS, WHY_NOTHING_IS_KNOWN
from uth_reporting.decisions import served
from uth_reporting.decisions.history import History, HistoryEntry
from uth_reporting.decisions.post_states import ListedPost
from uth_reporting.language import _, ngettext
from uth_reporting.page import kinds, posts, words
from uth_reporting.page.background import Background
from uth_reporting.page.headings import title_of
from uth_reporting.page.parts import DecisionCard, Force, HistoryList, Post, View


def _where(entry: HistoryEntry) -> str:
    scope, what = entry.decision.scope, _("your account") if entry.kind == ACCOUNT else kinds.one_of(entry.kind)
    if scope:
        what = _("{what}, in {place}", what=what, place=words.country_name(scope) if entry.is_takedown else scope)
    return _("On {what}", what=what)


def _state(entry: HistoryEntry) -> tuple[Force, str, str]:
    """With its badge, and as a sentence."""
    decision = entry.decision
    if decision.ending is Ending.NOTED:
        return Force.NOTED, _("Noted"), _("It was noted, and has no duration.")
    if decision.ended_ms is None:
        badge = _("In force") if entry.entry.limits else _("No effect")
        if decision.is_deleted:
            return Force.IN_FORCE, badge, spoken(entry.entry.effect)
        if decision.until_ms:
            return Force.IN_FORCE, badge, _("In force until {time}.", time=words.timed_ms(decision.until_ms))
        return Force.IN_FORCE, badge, _("In force, with no end set.")
    ended = words.timed_ms(decision.ended_ms)
    if entry.ended_by:
        status = _("Lifted on {time}, {by_whom}.", time=ended, by_whom=words.by_whom(entry.ended_by))
        return Force.ENDED, _("Lifted"), status
    return Force.ENDED, _("Ran out"), _("It ran out on {time}.", time=ended)


def _checked(entry: HistoryEntry) -> str | None:
    if entry.is_confirmed:
        return _("A person has checked it, and agreed.")
    if MANUAL in (entry.decision.source, entry.ended_by):
        return None
    return _("We have no record that a person has checked it.")


def _appeal(entry: HistoryEntry) -> str | None:
    if (appeal := entry.appeal) is None:
        return None
    opened = words.dated_ms(appeal.opened_ms)
    if appeal.closed_ms is None:
        return _("Your appeal has been open since {date}.", date=opened)
    dates = {"opened": opened, "closed": words.dated_ms(appeal.closed_ms)}
    if not appeal.is_granted:
        return _("Your appeal of {opened} was denied on {closed}.", **dates)
    granted = _("Your appeal of {opened} was granted on {closed}.", **dates)
    if entry.decision.ending:
        return granted
    if entry.kind == ACCOUNT:
        return words.sentences(granted, _("But by our records the label has not been lifted."))
    return words.sentences(granted, _("But by our records the post has not been restored."))


def with_history(post: Post, entry: HistoryEntry | None) -> Post:
    """Gives an item of a card the way to its decision, and the news of its appeal."""
    return replace(post, decision_id=entry.id, appeal=_appeal(entry)) if entry else post


def _appeal_url(entry: HistoryEntry) -> str | None:
    url = str(spoken(entry.entry.appeal_url))
    for name, value in {"id": entry.id, "label": entry.label, "since": iso_seconds(entry.decision.since_ms)}.items():
        url = url.replace(f"{{{name}}}", quote(value, safe="", errors="replace"))
    return url or None


def decision_card(entry: HistoryEntry, post_url: str, times: int = 1) -> DecisionCard:
    """`times` is how often the label has been put on its subject."""
    decision, texts, (force, badge, status) = entry.decision, entry.entry, _state(entry)
    again = ngettext(
        "This label keeps coming back: it was put here {n} time.",
        "This label keeps coming back: it was put here {n} times.",
        times,
    )
    return DecisionCard(
        id=entry.id,
        label=entry.label,
        title=title_of(entry.label, texts),
        where=_where(entry),
        post=posts.shown_post(ListedPost.of(decision), post_url) if decision.post_id else None,
        started=words.timed_ms(decision.since_ms),
        force=force,
        limits=texts.limits,
        badge=badge,
        status=status,
        who=words.sentences(words.who_decided(decision.source), _checked(entry)),
        reason=decision.reason,
        appeal=_appeal(entry),
        recurrence=again if times > 1 else None,
        about=spoken(texts.about),
        effect=spoken(texts.effect),
        ground=spoken(texts.ground),
        how_to_appeal=spoken(texts.how_to_appeal),
        appeal_url=_appeal_url(entry),
        redress=spoken(texts.redress),
    )


def doubts_about(history: History, today: date) -> Iterator[str]:
    """How far the state of a decision can be trusted."""
    yield _("As of {time}.", time=words.timed_ms(history.as_of_ms))
    if not served.is_fresh(from_ms(history.as_of_ms).date(), today):
        yield _("Nothing newer is known.")
    if since := history.nothing_known_since:
        yield words.sentences(_("Nothing is known since {date}.", date=words.dated(since)), _(WHY_NOTHING_IS_KNOWN))


def history_list(history: History, background: Background, after: str | None = None) -> HistoryList:
    page = history.page(after, background.history_length)
    found = [decision_card(one, background.settings.post_url, history.times_put(one)) for one in page.entries]
    notes = [] if history.entries else [_("No decision about you is on record.")]
    if day := history.deleted_through:
        notes.append(_("Decisions that had ended by {date} are no longer kept.", date=words.dated(day)))
    return HistoryList(found, words.sentences(*notes), page.next)


def view_of_history(history: History, background: Background, after: str | None = None) -> View:
    lead = words.sentences(*doubts_about(history, background.today), *(_(IN_WORDS[one]) for one in history.caveats))
    listed, labelers = history_list(history, background, after), background.catalog.labelers
    return View("", _("The decisions about you"), lead, history=listed, labelers=labelers)


def view_of_decision(entry: HistoryEntry, history: History, background: Background, *, is_alone: bool) -> View:
    """One that `is_alone` says nothing of any other decision."""
    times = 1 if is_alone else history.times_put(entry)
    card = decision_card(entry, background.settings.post_url, times)
    lead = words.sentences(card.status, *doubts_about(history, background.today))
    is_limited = card.limits and card.force is Force.IN_FORCE
    return View("", card.title, lead, is_limited=is_limited, decision=card, labelers=background.catalog.labelers)
