"""The card of a label on the account."""

from uth_idl.days import Days, stretches
from uth_idl.sources import APPLIED_BY, UNKNOWN
from uth_idl.text import counted
from uth_reporting.decisions.served import Decision, LabelDecisions
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.headings import headed_card, is_takedown, row_of, standing_speaks_of
from uth_reporting.page.parts import Card, Force, Reason
from uth_reporting.page.reading import AccountRow
from uth_reporting.percentages import is_above_100, percentage

_EXTENT = "your account"


def _terms(decision: Decision) -> str:
    until = "with no end set" if decision.until_ms is None else f"until {words.dated_expiry(decision.until_ms)}"
    who = "" if decision.source == UNKNOWN else f" It was applied by {APPLIED_BY[decision.source]}."
    place = f" in {decision.scope}" if decision.scope else ""
    return f"In force{place} since {words.dated_ms(decision.since_ms)}, {until}.{who}"


def _mark_in_force(card: Card, label: LabelDecisions) -> None:
    card.force, card.status = Force.IN_FORCE, " ".join(map(_terms, label.decisions))
    card.reasons = [Reason(decision.reason, decision.scope) for decision in label.decisions if decision.reason]
    if all(scopes := [decision.scope or "" for decision in label.decisions]):
        card.extent = f"{_EXTENT}, in {words.listed(scopes)}"


def _force_outside_standing(row: AccountRow, period: Days, background: Background) -> tuple[Force, str]:
    if background.standing and standing_speaks_of(row, background.catalog.accounts, background):
        return Force.ENDED, f"It was no longer in force on {words.dated(background.judged_on)}."
    # A day counts by its first instant, so nothing is known of the last day's other hours.
    last_day = words.dated(period.last)
    if row.active_at_period_end is None:
        return Force.UNKNOWN, "The report does not say whether it has ended."
    if row.active_at_period_end:
        return Force.UNKNOWN, f"It was in force when {last_day} began. The report does not say what happened after."
    return Force.ENDED, f"It had ended by the time {last_day} began."


def _figure(days: int, whole: int) -> str:
    if is_above_100(days, whole):
        return counted(days, "day")
    return f"{days:,} of {counted(whole, 'day')} · {percentage(days, whole)}"


def account_card(row: AccountRow, period: Days, background: Background | None = None) -> Card:
    background = background or Background()
    labels = background.catalog.accounts
    card = headed_card(row, labels, background)
    card.extent = _EXTENT
    card.figure = _figure(row.days, row.days_in_period)
    card.force, card.status = _force_outside_standing(row, period, background)
    for label in background.standing.on_account if background.standing else ():
        if label.name == row.label:
            _mark_in_force(card, label)
    card.comparison = words.comparison(row.peers, "days")
    if not is_takedown(row, labels, background):
        card.shares = words.shares({part.source: part.days for part in row.sources}, "day")
    if active := {day for day in row.active_dates if day in period}:
        card.calendar = {day: day in active for day in period}
        card.facts.append(
            f"In force at the start of {words.listed(list(map(words.days_in_words, stretches(active))))}."
        )
    return card


def card_in_force(label: LabelDecisions, background: Background) -> Card:
    """For one that the month's report does not have."""
    card = headed_card(row_of(label, background), background.catalog.accounts, background)
    card.extent = _EXTENT
    _mark_in_force(card, label)
    return card
