"""The subject and the text of a notification."""

from collections.abc import Mapping, Sequence

from uth_idl.cohorts import ACCOUNT
from uth_idl.decisions import PROFILE
from uth_reporting.decisions.history import Change, Event
from uth_reporting.language import N_, _, ngettext
from uth_reporting.page.decisions import decision_card
from uth_reporting.page.text import decision_in_full, decision_in_short, one_line
from uth_reporting.store.change_log import FLOOD


def _subject(change: Change, title: str) -> str:
    entry = change.entry
    if change.event is Event.APPEAL_CLOSED:
        is_granted = entry.appeal and entry.appeal.is_granted
        subject = N_("Your appeal was granted: {label}") if is_granted else N_("Your appeal was denied: {label}")
    elif change.event is Event.ENDED:
        subject = N_("A label has ended: {label}")
    elif change.is_new_end:
        subject = N_("A decision has a new end: {label}")
    elif entry.kind in (ACCOUNT, PROFILE):
        subject = N_("A decision about your account: {label}")
    else:
        subject = N_("A decision about something you posted: {label}")
    return one_line(_(subject, label=title))


def letter(change: Change, url: str, post_url: str) -> tuple[str, str]:
    """It tells the decision as it stands now, which may be later than the change."""
    card = decision_card(change.entry, post_url)
    subject = _subject(change, card.title)
    return subject, "\n\n".join([f"{subject}.", decision_in_full(card), f"{_('See the decision')}\n{url}\n"])


def most_pressing_first(changes: Sequence[Change]) -> list[Change]:
    """One for each decision: those on the account first, then those in force, then the newest."""
    last = {change.entry.id: change for change in changes}.values()
    return sorted(last, key=lambda one: (one.entry.kind != ACCOUNT, bool(one.entry.decision.ending), -one.time_ms))


def digest(changes: Sequence[Change], urls: Mapping[str, str], post_url: str) -> tuple[str, str]:
    """For changes that are `most_pressing_first`. The first is told in full."""
    subject = ngettext("News of {n} decision about you", "News of {n} decisions about you", len(changes))
    first, *others = (decision_card(change.entry, post_url) for change in changes[:FLOOD])
    if changes[0].entry.kind == ACCOUNT:
        subject = f"{_subject(changes[0], first.title)}. {subject}"
    parts = [f"{subject}.", f"{decision_in_full(first)}\n{urls[first.id]}"]
    parts += (f"{decision_in_short(card)}\n  {urls[card.id]}" for card in others)
    if rest := len(changes[FLOOD:]):
        parts.append(
            ngettext(
                "{n} more is in the history of your label report.",
                "{n} more are in the history of your label report.",
                rest,
            )
        )
    return subject, "\n\n".join(parts) + "\n"
