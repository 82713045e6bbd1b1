"""Why a month has no report, and what the person can do next."""

from collections.abc import Sequence
from datetime import date

from uth_idl.days import Days, Month
from uth_reporting.catalog_texts import spoken
from uth_reporting.eligibility import Shortfall
from uth_reporting.language import _, ngettext, number
from uth_reporting.month_choice import due_on
from uth_reporting.page import words
from uth_reporting.page.background import Background
from uth_reporting.page.parts import Step, View
from uth_reporting.serving import Answer, State


def lateness(month: Month, window: int, today: date) -> str | None:
    """None until the month is due."""
    due = due_on(month, window)
    if today < due:
        return None
    # Translators: this and the next are {is_late} in "The report for {month} {is_late}".
    is_due_today = _("is due today, and is not ready yet")
    return is_due_today if today == due else _("is late: it was due on {date}", date=words.dated(due))


def _suspended(background: Background) -> View:
    appeal = spoken(background.catalog.how_to_appeal) or _(
        "Follow the notice that you got about the suspension, or contact the site's support."
    )
    return View("", _("Your account is suspended"), _("No report is given while it is."), how_to_appeal=appeal)


def no_record() -> View:
    lead = _(
        "So we cannot say whether anything limits it. Its records may have been erased, or it may be too new. "
        "If that seems wrong, tell the site's support."
    )
    return View("", _("We have no record of this account"), lead)


def _none_for(month: Month, lead: str) -> View:
    title = words.month_title(month)
    return View(title, _("There is no report for {month}", month=title), lead)


def _pending(answer: Answer, served: Sequence[Month], background: Background) -> View:
    if any(month > answer.month for month in served):
        return _none_for(answer.month, _("Reports for that month were never made, or are no longer kept."))
    month = background.awaited or answer.month
    title = words.month_title(month)
    if late := lateness(month, answer.window, background.today):
        lead = _("The delay is ours, and says nothing about your account. Look again in a few days.")
        return View(title, _("The report for {month} {is_late}", month=title, is_late=late), lead)
    lead = _(
        "A report is published once every post of its month has had time to be checked. Look again on {date}.",
        date=words.dated(due_on(month, answer.window)),
    )
    return View(title, _("The report for {month} is not ready", month=title), lead)


def _age_needed(days: int) -> str:
    if days % 365:
        return ngettext("An account must be {n} day old.", "An account must be {n} days old.", days)
    return ngettext("An account must be {n} year old.", "An account must be {n} years old.", days // 365)


def _unmet(shortfall: Shortfall, month: Month, background: Background) -> list[str]:
    settings, unmet = background.settings, []
    age = _age_needed(settings.min_account_age_days)
    if shortfall.posts is not None:
        counted = ngettext(
            "We counted {n} post of yours {when}, and a report needs {needed}.",
            "We counted {n} posts of yours {when}, and a report needs {needed}.",
            shortfall.posts,
            when=words.during(background.covered or Days(month.first, month.last)),
            needed=number(settings.min_posts),
        )
        unmet.append(words.sentences(counted, _("Reposts do not count. Each month is judged on its own.")))
    if day := shortfall.old_enough_on:
        unmet.append(words.sentences(age, _("Look again on {date}, when yours is.", date=words.dated(day))))
    if shortfall.is_age_unknown:
        unknown = _("We have no record of when yours was made. If it is older than that, tell the site's support.")
        unmet.append(words.sentences(age, unknown))
    return unmet


def _not_eligible(answer: Answer, background: Background) -> View:
    view = _none_for(answer.month, _("This is no penalty, and it says nothing about labels on your posts."))
    view.checks = answer.checks or {}
    if answer.shortfall:
        view.checks = dict.fromkeys(_unmet(answer.shortfall, answer.month, background), False)
    return view


def view_without_report(answer: Answer, served: Sequence[Month], background: Background) -> View:
    if answer.state is State.SUSPENDED:
        return _suspended(background)
    if background.is_unknown and not background.other_month:
        return no_record()
    is_pending = answer.state is State.PENDING
    view = _pending(answer, served, background) if is_pending else _not_eligible(answer, background)
    if other := background.other_month:
        view.steps.append(Step(_("See your report for {month}", month=words.month_title(other)), f"?month={other}"))
    return view
