"""The cards of a label on the account: for a month, and for now."""

from uth_idl.days import Days, stretches
from uth_reporting.decisions.served import Decision, LabelDecisions
from uth_reporting.language import _, ngettext, number
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.decisions import with_history
from uth_reporting.page.headings import headed_card, is_takedown, mark_as_shown_above, row_of, standing_speaks_of
from uth_reporting.page.parts import Card, Force, Post
from uth_reporting.page.reading import AccountRow
from uth_reporting.percentages import is_above_100, percentage


def _terms(decision: Decision) -> str:
    since = words.dated_ms(decision.since_ms)
    if decision.until_ms is None:
        lasting = _("In force since {date}, with no end set.", date=since)
    else:
        lasting = _("In force since {date}, until {time}.", date=since, time=words.dated_expiry(decision.until_ms))
    place = decision.scope and _("It applies in {place}.", place=decision.scope)
    return words.sentences(lasting, place, words.who_decided(decision.source))


def card_in_force(label: LabelDecisions, background: Background) -> Card:
    card = headed_card(row_of(label, background), background.catalog.accounts, background)
    card.force, card.extent = Force.IN_FORCE, _("your account")
    if all(scopes := [decision.scope or "" for decision in label.decisions]):
        card.extent = _("{what}, in {place}", what=card.extent, place=words.listed(scopes))
    card.on_account = [
        with_history(Post("", None, None, state=_terms(one), reason=one.reason), background.in_history(label.name, one))
        for one in label.decisions
    ]
    return card


def _force_outside_standing(row: AccountRow, period: Days, background: Background) -> tuple[Force, str]:
    has_ended = background.has_ended_on_account(row.label, period.last)
    if standing_speaks_of(row, background.catalog.accounts, background, is_end_on_record=has_ended):
        return Force.ENDED, _("It was no longer in force on {date}.", date=words.dated(background.judged_on))
    # A day counts by its first instant, so nothing is known of the last day's other hours.
    last_day = words.dated(period.last)
    if row.active_at_period_end is None:
        return Force.UNKNOWN, _("The report does not say whether it has ended.")
    if row.active_at_period_end:
        status = _("It was in force when {date} began. The report does not say what happened after.", date=last_day)
        return Force.UNKNOWN, status
    return Force.ENDED, _("It had ended by the time {date} began.", date=last_day)


def _figure(days: int, whole: int) -> str:
    if is_above_100(days, whole):
        return words.days(days)
    some = ngettext("{some} of {n} day", "{some} of {n} days", whole, some=number(days))
    return f"{some} · {words.percent(percentage(days, whole))}"


def account_card(row: AccountRow, period: Days, background: Background | None = None) -> Card:
    background = background or Background()
    labels = background.catalog.accounts
    card = headed_card(row, labels, background)
    card.extent, card.figure = _("your account"), _figure(row.days, row.days_in_period)
    card.force, card.status = _force_outside_standing(row, period, background)
    if background.standing and any(label.name == row.label for label in background.standing.on_account):
        mark_as_shown_above(card)
    card.comparison = words.comparison(row.peers, "days")
    if not is_takedown(row, labels, background):
        card.shares = words.shares({part.source: part.days for part in row.sources}, "day")
    if active := {day for day in row.active_dates if day in period}:
        card.calendar = {day: day in active for day in period}
        days = words.listed(list(map(words.days_in_words, stretches(active))))
        card.facts.append(_("In force at the start of {days}.", days=days))
    return card
