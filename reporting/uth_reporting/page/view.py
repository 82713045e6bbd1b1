"""What a page says: what is in force now, then the history, and then a month's report or why there is none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from uth_idl.caveats import Caveat
from uth_idl.days import Days, Month
from uth_idl.settings import ReportSettings
from uth_reporting.caveats import IN_WORDS
from uth_reporting.language import _, ngettext, number, translated
from uth_reporting.page import cards, verdict, words
from uth_reporting.page.background import Background
from uth_reporting.page.decisions import history_list
from uth_reporting.page.no_report import no_record, view_without_report
from uth_reporting.page.parts import Card, Group, Step, View
from uth_reporting.page.reading import Report
from uth_reporting.report import NOTES, ONLY_LABELLED_NOTE, UNCOUNTED_NOTE
from uth_reporting.serving import Answer, State

__all__ = ["Group", "Step", "View", "view_of_answer", "view_of_report"]


def _posts_counted(report: Report, when: str, *, are_days_certain: bool) -> str:
    if report.only_labelled_posts_known:
        return _("The number of your posts {when} is not known, so no share of them is shown.", when=when)
    count = report.post_count
    if are_days_certain:
        return ngettext(
            "We counted {n} post of yours {when}.", "We counted {n} posts of yours {when}.", count, when=when
        )
    return ngettext("The report counts {n} post {when}.", "The report counts {n} posts {when}.", count, when=when)


def _has_no_figures(report: Report) -> bool:
    """Neither a total nor a labelled post, so that there is no share whose absence needs a word."""
    return report.only_labelled_posts_known and not report.post_labels


def _scope(report: Report, period: Days, covered: Days | None) -> str:
    posts = _posts_counted(report, words.during(covered or period), are_days_certain=covered is not None)
    if _has_no_figures(report):
        posts = ""
    if covered and covered != period:
        begin = _("Our records begin on {date}, so earlier days are not covered.", date=words.dated(covered.first))
        return words.sentences(begin, posts)
    days_counted = min((row.days_in_period for row in report.account_labels or ()), default=len(period))
    if days_counted < len(period):
        some = _("It covers only {some} of those {days}.", some=number(days_counted), days=words.days(len(period)))
        return words.sentences(posts, some)
    return posts


def _none_found(report: Report) -> str:
    if _has_no_figures(report):
        return _("None of the labels that this report covers was found on that month's posts, or on your account.")
    return _("None of the labels that this report covers was found on them, or on your account.")


def _notes(report: Report) -> list[str]:
    notes = [translated(report.notes)]
    if report.window:  # they are ours, so we have them in other languages
        of_shares = () if _has_no_figures(report) else (ONLY_LABELLED_NOTE, UNCOUNTED_NOTE)
        more = (_(note) for note in of_shares if note in report.notes)
        notes = [words.sentences(_(NOTES, window=words.days(report.window)), *more)]
    with suppress(ValueError):
        day = date.fromisoformat(report.generated_at.partition("T")[0])
        notes.append(_("The month was counted up to {date} (UTC).", date=words.dated(day)))
    return list(filter(None, notes))


def _title_of_now(background: Background) -> str:
    assert background.standing
    if background.standing.nothing_known_since:
        return _("Last known to be in force")
    return _("In force now") if background.is_fresh else _("In force on {date}", date=words.dated(background.judged_on))


def _from_standing(on_account: list[Card], on_posts: list[Card], background: Background) -> View:
    """The cards are the month's."""
    assert background.standing
    in_force = cards.in_force(background)
    others = ([card for card in some if not card.is_shown_above] for some in (on_account, on_posts))
    accounts, posts = (now + more for now, more in zip(in_force, others, strict=True))
    view = verdict.from_standing(accounts, posts, background.standing.as_of, background)
    view.now = Group(_title_of_now(background), "", cards.most_pressing_first([*in_force[0], *in_force[1]]))
    view.history = history_list(background.history, background) if background.history else None
    return view


def _from_month(report: Report, on_account: list[Card], on_posts: list[Card], days: Days, known: Background) -> View:
    may_lack_labels = not {Caveat.LOST_ACCOUNT_EVENTS, Caveat.BEHIND, Caveat.OUTAGE}.isdisjoint(known.caveats)
    account = None if report.account_labels is None else on_account
    may_lack_labels |= bool(known.catalog.labelers)
    is_certain = known.covered is not None and not may_lack_labels
    view = verdict.from_month(account, on_posts, days, are_days_certain=is_certain)
    view.is_clean &= not may_lack_labels
    return view


def _groups(report: Report, on_account: list[Card], on_posts: list[Card]) -> list[Group]:
    if report.account_labels is None:
        of_account = _("The report says nothing of your account.")
    else:
        of_account = _("The report lists no label on your account.")
    return [
        Group(_("On your account"), "" if on_account else of_account, on_account),
        Group(_("On your posts"), "" if on_posts else _("The report lists no label on your posts."), on_posts),
    ]


def view_of_report(report: Report, post_url: str, background: Background | None = None) -> View:
    """`post_url` is for when there is no background."""
    background = background or Background(ReportSettings(post_url=post_url))
    background = replace(background, window=report.window or background.window)
    period = Days(report.period.start_date, report.period.end_date)
    days, total = background.covered or period, None if report.only_labelled_posts_known else report.post_count
    on_account = cards.on_account(report.account_labels or (), days, background)
    on_posts = cards.on_posts(report.post_labels, report.late_labels or (), total, period, background)
    if background.is_unknown and not (on_account or on_posts or background.standing):
        return no_record()
    if background.standing:
        view = _from_standing(on_account, on_posts, background)
    else:
        view = _from_month(report, on_account, on_posts, days, background)
    view.period = words.month_title(Month.of(period.first)) if words.is_whole_month(period) else str(period)
    scope, view.notes = [_scope(report, period, background.covered)], _notes(report)
    if on_account or on_posts:
        view.groups = _groups(report, on_account, on_posts)
    elif report.account_labels is not None:
        scope.append(_none_found(report))
    if background.catalog.labelers:
        scope.append(_("A month does not count labels on a profile, a list or a feed."))
    view.labelers = background.catalog.labelers
    view.scope = words.sentences(*scope, *(_(IN_WORDS[caveat]) for caveat in background.caveats))
    return view


def view_of_answer(
    answer: Answer, served: Sequence[Month], post_url: str, background: Background | None = None
) -> View:
    background = background or Background(ReportSettings(post_url=post_url))
    if answer.report is not None:
        return view_of_report(Report.model_validate(answer.report), post_url, background)
    no_report = replace(view_without_report(answer, served, background), labelers=background.catalog.labelers)
    if background.standing is None:
        return no_report
    view = _from_standing([], [], background)
    if answer.state is State.SUSPENDED:  # that is the news, whatever the labels are
        why = (
            _("What is in force is listed below.")
            if view.overview
            else _("We have no record of the decision behind it.")
        )
        lead = words.sentences(why, _("No monthly report is given meanwhile."))
        return replace(no_report, lead=lead, now=view.now, history=view.history, is_limited=True)
    return replace(view, period=no_report.period, no_report=no_report, labelers=no_report.labelers)
