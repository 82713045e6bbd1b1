"""Days, countries, sources and figures in the person's language."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from babel import dates, lists, numbers

from uth_idl import sources
from uth_idl.cohorts import ALL
from uth_idl.days import DAY_MS, Days, Month, from_ms
from uth_idl.dossiers import CONTEXT_LABEL, REFUTED_LABEL
from uth_idl.sections import WORLDWIDE
from uth_reporting.language import ENGLISH, N_, _, current, ngettext, translated
from uth_reporting.page.parts import Share
from uth_reporting.page.reading import Comparison
from uth_reporting.percentages import of_hundredths

_WHO = {
    sources.AUTOMATED: N_("a rule"),
    sources.LLM: N_("an AI model"),
    sources.MANUAL: N_("a person"),
    sources.UNKNOWN: N_("a source that was not recorded"),
}
_BY_WHOM = {
    sources.AUTOMATED: N_("by a rule"),
    sources.LLM: N_("by an AI model"),
    sources.MANUAL: N_("by a person"),
    sources.UNKNOWN: N_("by a source that was not recorded"),
}
_COHORTS = (
    N_("100K and more followers"),
    N_("10K to 100K followers"),
    N_("1K to 10K followers"),
    N_("under 1K followers"),
    N_("over 100 posts"),
    N_("over 10 posts"),
)
_UNKNOWN_REGION = "ZZ"


def _in_pattern(skeleton: str, day: date) -> str:
    return dates.format_skeleton(skeleton, day, locale=current().locale)


def month_title(month: Month) -> str:
    return _in_pattern("yMMMM", month.first)


def day_in_words(day: date) -> str:
    return _in_pattern("MMMMd", day)


def dated(day: date) -> str:
    return dates.format_date(day, "long", locale=current().locale)


def dated_ms(ms: int) -> str:
    return dated(from_ms(ms).date())


def timed_ms(ms: int) -> str:
    time = dates.format_time(from_ms(ms), "short", locale=current().locale)
    return _("{date}, {time} UTC", date=dated_ms(ms), time=time)


def dated_expiry(ms: int) -> str:
    """With its time, since a limit may last only hours."""
    return dated_ms(ms) if ms % DAY_MS == 0 else timed_ms(ms)


def _first_of(days: Days) -> str:
    """Without what the last day repeats."""
    if days.first.year != days.last.year:
        return dated(days.first)
    may_be_bare = len(days.months()) == 1 and current().code == ENGLISH  # German, for one, needs a dot after it
    return str(days.first.day) if may_be_bare else day_in_words(days.first)


def days_in_words(days: Days) -> str:
    last = day_in_words(days.last)
    return last if len(days) == 1 else _("{first} to {last}", first=_first_of(days), last=last)


def is_whole_month(days: Days) -> bool:
    month = Month.of(days.first)
    return days == Days(month.first, month.last)


def during(days: Days) -> str:
    """Like `in July 2026`, or `from 20 to 31 July 2026`."""
    if is_whole_month(days):
        return _("in {month}", month=month_title(Month.of(days.first)))
    if len(days) == 1:
        return _("on {date}", date=dated(days.first))
    return _("from {first} to {last}", first=_first_of(days), last=dated(days.last))


def listed(names: Sequence[str]) -> str:
    return lists.format_list(names, locale=current().locale)


def whose_labels(labelers: Sequence[str]) -> str:
    return _("This page is about the labels of {labelers}.", labelers=listed(labelers)) if labelers else ""


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def country_name(code: str) -> str:
    if code.upper() == WORLDWIDE:
        return _("every country")
    return code if code.upper() == _UNKNOWN_REGION else current().locale.territories.get(code.upper(), code)


_TITLES = {REFUTED_LABEL: N_("Called false by an AI fact check"), CONTEXT_LABEL: N_("Context from an AI fact check")}
"""Spelled out, the first would read as if the check had been refuted."""


def title_from_id(label: str) -> str:
    """For a label to which the catalog gives no title."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", label.lstrip("!"))
    return _TITLES.get(label) or " ".join(spaced.split()).capitalize() or label


def by_whom(source: str) -> str:
    return _(_BY_WHOM[source])


def who_decided(*found: str) -> str:
    if set(found) == {sources.UNKNOWN}:
        return _("We have no record of who decided it.")
    return _("It was decided {by_whom}.", by_whom=listed(list(map(by_whom, found))))


def posts(count: int) -> str:
    return ngettext("{n} post", "{n} posts", count)


def days(count: int) -> str:
    return ngettext("{n} day", "{n} days", count)


def percent(share: str) -> str:
    """From the way in which reportJson writes it."""
    if not re.fullmatch(r"[0-9]{1,9}\.[0-9]{2}%", share):
        return share
    locale = current().locale
    with_decimals = locale.percent_formats[None].pattern.replace("0", "0.00", 1)
    return numbers.format_percent(Decimal(share[:-1]) / 100, with_decimals, locale=locale)


def shares(counts: Mapping[str, int], unit: str) -> list[Share]:
    """`unit` is `post` or `day`."""
    found, start, amount = [], 0.0, posts if unit == "post" else days
    for source in (source for source in _WHO if counts.get(source)):
        width = 100 * counts[source] / sum(counts.values())
        found.append(Share(source, _(_WHO[source]), amount(counts[source]), start, width))
        start += width
    return found


def _average(peers: Comparison) -> str:
    pairs = ((peers.followers, "followers"), (peers.posts, "posts"))
    traits = [translated(f"{amount} {noun}") for amount, noun in pairs if amount != ALL]
    if not traits:
        return ngettext(
            "Among the {n} account that posted this month, the average is {mean}.",
            "Among the {n} accounts that posted this month, the average is {mean}.",
            peers.accounts,
            mean=percent(peers.mean),
        )
    return ngettext(
        "Among the {n} account with {traits} this month, the average is {mean}.",
        "Among the {n} accounts with {traits} this month, the average is {mean}.",
        peers.accounts,
        traits=listed(traits),
        mean=percent(peers.mean),
    )


def comparison(peers: Comparison | None, unit: str) -> str | None:
    """`unit` is `posts` or `days`."""
    if peers is None:
        return None
    half, most = (
        percent(rate) if rate == of_hundredths(0) else _("{share} or less", share=percent(rate))
        for rate in (peers.p50, peers.p90)
    )
    own = N_("You had it on {share} of your posts.") if unit == "posts" else N_("You had it on {share} of your days.")
    spread = (
        N_("At least nine in ten have {most}.")
        if half == most
        else N_("Half have {half}, and nine in ten have {most}.")
    )
    return sentences(_(own, share=percent(peers.rate)), _average(peers), _(spread, half=half, most=most))
