"""Why a month has no report, and what the person can do next."""

from collections.abc import Sequence
from datetime import date

from uth_idl.days import Days, Month
from uth_idl.text import counted
from uth_reporting.eligibility import Shortfall, age_in_words
from uth_reporting.month_choice import due_on
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Step, View
from uth_reporting.serving import Answer, State

_APPEAL_WITHOUT_ADVICE = "Follow the notice that you got about the suspension, or contact the site's support."


def lateness(month: Month, window: int, today: date) -> str | None:
    """None until the month is due."""
    due = due_on(month, window)
    if today < due:
        return None
    return "is due today, and is not ready yet" if today == due else f"is late: it was due on {words.dated(due)}"


def _suspended(background: Background) -> View:
    appeal = background.catalog.how_to_appeal or _APPEAL_WITHOUT_ADVICE
    return View("", "Your account is suspended", "No report is given while it is.", how_to_appeal=appeal)


def no_record() -> View:
    lead = (
        "So we cannot say whether anything limits it. Its records may have been erased, or it may be too new. "
        "If that seems wrong, tell the site's support."
    )
    return View("", "We have no record of this account", lead)


def _pending(answer: Answer, served: Sequence[Month], today: date) -> View:
    title = answer.month.title
    if any(month > answer.month for month in served):
        lead = "Reports for that month were never made, or are no longer kept."
        return View(title, f"There is no report for {title}", lead)
    if late := lateness(answer.month, answer.window, today):
        lead = "The delay is ours, and says nothing about your account. Look again in a few days."
        return View(title, f"The report for {title} {late}", lead)
    lead = (
        "A report is published once every post of its month has had time to be checked. "
        f"Look again on {words.dated(due_on(answer.month, answer.window))}."
    )
    return View(title, f"The report for {title} is not ready", lead)


def _unmet(shortfall: Shortfall, month: Month, background: Background) -> list[str]:
    settings, unmet = background.settings, []
    age = age_in_words(settings.min_account_age_days)
    if shortfall.posts is not None:
        when = words.during(background.covered or Days(month.first, month.last))
        unmet.append(
            f"We counted {counted(shortfall.posts, 'post')} of yours {when}, "
            f"and a report needs {settings.min_posts:,}. Reposts do not count. Each month is judged on its own."
        )
    if shortfall.old_enough_on:
        unmet.append(
            f"An account must be {age} old. Look again on {words.dated(shortfall.old_enough_on)}, when yours is."
        )
    if shortfall.is_age_unknown:
        unmet.append(
            f"An account must be {age} old, and we have no record of when yours was made. "
            "If yours is older than that, tell the site's support."
        )
    return unmet


def _not_eligible(answer: Answer, background: Background) -> View:
    title, checks = answer.month.title, answer.checks or {}
    if answer.shortfall:
        checks = dict.fromkeys(_unmet(answer.shortfall, answer.month, background), False)
    lead = "This is no penalty, and it says nothing about labels on your posts."
    return View(title, f"There is no report for {title}", lead, checks=checks)


def view_without_report(answer: Answer, served: Sequence[Month], background: Background) -> View:
    if answer.state is State.SUSPENDED:
        return _suspended(background)
    if background.is_unknown and not background.other_month:
        return no_record()
    is_pending = answer.state is State.PENDING
    view = _pending(answer, served, background.today) if is_pending else _not_eligible(answer, background)
    if other := background.other_month:
        view.steps.append(Step(f"See your report for {other.title}", f"?month={other}"))
    return view
