"""What a page can know beyond reportJson. For a file that is the catalog alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property

from uth_idl.caveats import Caveat
from uth_idl.cohorts import ACCOUNT
from uth_idl.days import Days, Month, start_ms
from uth_idl.decisions import Ending
from uth_idl.errors import NoReport
from uth_idl.sections import Section
from uth_idl.settings import PostSettings, ReportSettings
from uth_reporting.catalog import Catalog, load_catalog
from uth_reporting.decisions.history import History, HistoryEntry, history_of
from uth_reporting.decisions.post_states import PostStates, post_states
from uth_reporting.decisions.served import Decision, is_fresh
from uth_reporting.decisions.standing import Standing, standing_of
from uth_reporting.serving import (
    Answer,
    Reporter,
    awaited_month,
    caveats_of,
    covered_days,
    final_months,
    may_have_no_record,
)
from uth_reporting.store import Holdings


@dataclass(frozen=True)
class Background:
    settings: ReportSettings = field(default_factory=ReportSettings)
    catalog: Catalog = field(default_factory=load_catalog)
    today: date = field(default_factory=lambda: datetime.now(UTC).date())
    covered: Days | None = None
    """reportJson names the whole month, also where the records began inside it."""
    standing: Standing | None = None
    posts: PostStates | None = None
    other_month: Month | None = None
    """For someone with no report of this month, the newest for which they have one."""
    caveats: Sequence[Caveat] = ()
    """Of the month."""
    is_unknown: bool = False
    """Whether the person was erased, or `users` lacks them."""
    history: History | None = None
    history_length: int = 500
    """The most decisions that are listed."""
    window: int = PostSettings.observation_days
    awaited: Month | None = None
    """The month to speak of, if the one that was asked for has no reports yet."""

    @cached_property
    def _entries(self) -> dict[tuple[str, str | None, int, str | None], HistoryEntry]:
        """The standing puts a takedown's countries into its name, and gives it no scope."""
        return {
            (
                one.label,
                one.decision.post_id,
                one.decision.since_ms,
                None if one.is_takedown else one.decision.scope,
            ): one
            for one in (self.history.entries if self.history else ())
            if one.decision.ending is not Ending.NOTED
        }

    def in_history(self, label: str, decision: Decision | None) -> HistoryEntry | None:
        """For one that the standing or a month lists under that label."""
        if decision is None:
            return None
        keys = (
            (name, decision.post_id, decision.since_ms, decision.scope) for name in (label, label.partition("(")[0])
        )
        return next(filter(None, map(self._entries.get, keys)), None)

    def has_ended_on_account(self, label: str, since: date) -> bool:
        """Whether the history has a decision of that label that ended on that day or later."""
        decisions = (one.decision for one in self._entries.values() if one.label == label and one.kind == ACCOUNT)
        return any((one.ended_ms or 0) >= start_ms(since) for one in decisions)

    @property
    def is_fresh(self) -> bool:
        """Whether there is a standing that can speak for now."""
        return self.standing is not None and is_fresh(self.standing.as_of, self.today)

    @property
    def judged_on(self) -> date:
        """The day as of which the standing's expiries have taken effect."""
        return self.today if self.standing is None or self.is_fresh else self.standing.as_of


def background_of(
    holdings: Holdings, reporter: Reporter, answer: Answer, now: datetime, user_id: int | None = None
) -> Background:
    """Where the section `decisions` is on, `holdings` must have been read `with_decisions`.

    With a `user_id`, and holdings that were read `with_history`, it has their history too.
    """
    standing = history = posts = other_month = None
    if Section.DECISIONS in reporter.settings.sections:
        with suppress(NoReport):
            standing = standing_of(holdings, reporter, now)
            history = None if user_id is None else history_of(user_id, holdings, reporter, now)
    if answer.report is not None:
        posts = post_states(holdings, reporter, answer, now)
    else:
        with_report = (month for month in final_months(holdings) if reporter.answer(holdings, now, month).report)
        other_month = next(with_report, None)
    covered, caveats = covered_days(holdings, answer.month), caveats_of(holdings, answer.month)
    return Background(
        reporter.settings,
        reporter.catalog,
        now.date(),
        covered,
        standing,
        posts,
        other_month,
        caveats,
        may_have_no_record(holdings),
        history,
        awaited=awaited_month(holdings, answer.month),
    )
