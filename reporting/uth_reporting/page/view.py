"""What a page says, for a report and for each state that has none."""

from collections.abc import Sequence
from dataclasses import replace

from uth_idl.caveats import Caveat
from uth_idl.days import Days, Month
from uth_idl.settings import ReportSettings
from uth_idl.text import counted
from uth_reporting.caveats import IN_WORDS
from uth_reporting.page import cards, verdict, words
from uth_reporting.page.background import Background
from uth_reporting.page.no_report import no_record, view_without_report
from uth_reporting.page.parts import Card, Group, Step, View
from uth_reporting.page.reading import Report
from uth_reporting.serving import Answer, State

__all__ = ["Group", "Step", "View", "view_of_answer", "view_of_report"]

_ACCOUNT, _POSTS = "On your account", "On your posts"


def _group(title: str, found: list[Card], if_none: str) -> Group:
    return Group(title, "" if found else if_none, found)


def _scope(report: Report, period: Days, covered: Days | None) -> str:
    when = words.during(covered or period)
    if report.only_labelled_posts_known:
        posts = f"The number of your posts {when} is not known, so no share of them is shown."
    elif covered:
        posts = f"We counted {counted(report.post_count, 'post')} of yours {when}."
    else:
        posts = f"The report counts {counted(report.post_count, 'post')} {when}."
    if covered and covered != period:
        return f"Our records begin on {words.dated(covered.first)}, so earlier days are not covered. {posts}"
    days_counted = min((row.days_in_period for row in report.account_labels or ()), default=len(period))
    if days_counted < len(period):
        return f"{posts} It covers only {days_counted} of those {len(period)} days."
    return posts


def _notes(report: Report) -> list[str]:
    counted_to = report.generated_at and f"The month was counted up to {report.generated_at.partition('T')[0]}, UTC."
    return list(filter(None, [report.notes, counted_to]))


def view_of_report(report: Report, post_url: str, background: Background | None = None) -> View:
    """`post_url` is for when there is no background."""
    background = background or Background(ReportSettings(post_url=post_url))
    period = Days(report.period.start_date, report.period.end_date)
    days, total = background.covered or period, None if report.only_labelled_posts_known else report.post_count
    on_account = cards.on_account(report.account_labels or (), days, background)
    on_posts = cards.on_posts(report.post_labels, report.late_labels or (), total, period, background)
    if background.is_unknown and not (on_account or on_posts):
        return no_record()
    speaks_of_account = report.account_labels is not None
    if background.standing:
        view = verdict.from_standing(on_account, on_posts, background.standing.as_of, background)
    else:
        account = on_account if speaks_of_account else None
        may_lack_labels = not {Caveat.LOST_ACCOUNT_EVENTS, Caveat.BEHIND}.isdisjoint(background.caveats)
        is_certain = background.covered is not None and not may_lack_labels
        view = verdict.from_month(account, on_posts, days, are_days_certain=is_certain)
        view.is_clean &= not may_lack_labels
    view.period = Month.of(period.first).title if words.is_whole_month(period) else str(period)
    view.scope, view.notes = _scope(report, period, background.covered), _notes(report)
    if on_account or on_posts:
        of_account = "The report lists no label on it." if speaks_of_account else "The report says nothing of it."
        view.groups = [
            _group(_ACCOUNT, on_account, of_account),
            _group(_POSTS, on_posts, "The report lists no label on them."),
        ]
    elif speaks_of_account:
        view.scope += " None of the labels that this report covers was found on them, or on your account."
    view.scope = " ".join([view.scope, *(IN_WORDS[caveat] for caveat in background.caveats)])
    return view


def view_of_answer(
    answer: Answer, served: Sequence[Month], post_url: str, background: Background | None = None
) -> View:
    background = background or Background(ReportSettings(post_url=post_url))
    if answer.report is not None:
        return view_of_report(Report.model_validate(answer.report), post_url, background)
    no_report = view_without_report(answer, served, background)
    if background.standing is None:
        return no_report
    on_account = cards.on_account((), Days(answer.month.first, answer.month.last), background)
    on_posts = cards.on_posts((), (), None, None, background)
    view = verdict.from_standing(on_account, on_posts, background.standing.as_of, background)
    groups = [Group(title, "", found) for title, found in ((_ACCOUNT, on_account), (_POSTS, on_posts)) if found]
    if answer.state is State.SUSPENDED:  # that is the news, whatever the labels are
        why = "What is in force is listed below." if groups else "We have no record of the decision behind it."
        return replace(no_report, lead=f"{why} No monthly report is given meanwhile.", groups=groups, is_limited=True)
    return replace(view, period=no_report.period, groups=groups, no_report=no_report)
