"""What the routes share: the store, the clock, and who is calling."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from uth_idl.days import Month
from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_reporting.language import N_
from uth_reporting.language.choice import languages
from uth_reporting.month_choice import expected_month
from uth_reporting.notifications.links import LOCAL_ADDRESS, DecisionLinks
from uth_reporting.serving import Answer, Reporter, awaited_month, final_months, require_kind_of_ids, window_of
from uth_reporting.store import Holdings, Store, open_store
from uth_reporting.web.live_catalog import LiveReporters
from uth_reporting.web.sign_in.sessions import Sessions
from uth_reporting.web.sign_in.vault import open_vault
from uth_reporting.web.sign_in.ways import Way, ways_of
from uth_reporting.web.tokens import BadToken, Caller, Verifier

T = TypeVar("T")

MONTH_PATTERN = "2[0-9]{3}-(0[1-9]|1[0-2])"


def valid_month(text: str | None) -> str | None:
    return text if text and re.fullmatch(MONTH_PATTERN, text) else None


@dataclass(frozen=True)
class Demo:
    """Stands in for a key: every caller is this user."""

    user_id: int | str
    is_remote = False

    def caller(self, token: str | None) -> Caller:
        return Caller(str(self.user_id))


@dataclass(frozen=True)
class Visit:
    """One user's holdings at one moment."""

    holdings: Holdings
    now: datetime
    user_id: int = 0

    @property
    def months(self) -> list[Month]:
        return final_months(self.holdings)

    @property
    def expected(self) -> Month:
        return awaited_month(self.holdings, expected_month(self.now, window_of(self.holdings)))

    def answer(self, reporter: Reporter, month: str | None) -> Answer:
        if month and not valid_month(month):
            raise HTTPException(422, N_("month must be written as YYYY-MM"))
        return reporter.answer(self.holdings, self.now, Month.parse(month) if month else None)


def user_of(caller: Caller, *, text_ids: bool = False) -> int:
    if not caller.is_user:
        raise BadToken(N_("the token names no user"))
    try:
        return parse_id(caller.subject, text_ids=text_ids)
    except Refused as error:
        raise BadToken(N_("the token's user claim is not a user id")) from error


class Service:
    def __init__(self, warehouse: str, settings: Settings, gate: Verifier | Demo, now: datetime | None = None) -> None:
        self.warehouse, self.settings, self.gate, self._now = warehouse, settings, gate, now
        self._reporters = LiveReporters(settings.report)
        self.languages = languages(settings.report.translations)
        secret = gate.secret if isinstance(gate, Verifier) else None
        self.decision_links = DecisionLinks(settings.serve.public_url or LOCAL_ADDRESS, secret)
        self.ways: Sequence[Way] = () if isinstance(gate, Demo) else ways_of(settings)
        self.sessions = Sessions(settings.serve, open_vault(settings.serve.sessions_url), self.verify)
        self._store: Store | None = None
        self._opening = threading.Lock()

    @property
    def reporter(self) -> Reporter:
        return self._reporters.current()[0]

    @property
    def page_reporter(self) -> Reporter:
        return self._reporters.current()[1]

    def now(self) -> datetime:
        return self._now or datetime.now(UTC)

    def store(self) -> Store:
        """Opened when it is first there, so the service may start before the first publish."""
        with self._opening:
            self._store = self._store or open_store(self.warehouse, self.settings.store)
            return self._store

    async def ask(self, question: Callable[[Store], T]) -> T:
        # A read of SQLite takes less time than handing it to a thread.
        if self._store and not self._store.is_remote:
            return question(self._store)
        return await run_in_threadpool(lambda: question(self.store()))

    async def verify(self, token: str | None) -> Caller:
        return await run_in_threadpool(self.gate.caller, token) if self.gate.is_remote else self.gate.caller(token)

    async def caller(self, request: Request) -> Caller:
        return (await self.sessions.identify(request)).caller

    async def visit(self, user_id: int, *, with_decisions: bool = False, with_history: bool = False) -> Visit:
        """Decisions are read only where their section is on."""
        is_on = Section.DECISIONS in self.settings.report.sections
        holdings = await self.ask(
            lambda store: store.read(
                user_id, with_decisions=with_decisions and is_on, with_history=with_history and is_on
            )
        )
        require_kind_of_ids(holdings, self.settings.inputs.text_ids)
        return Visit(holdings, self.now(), user_id)

    async def visit_of(self, caller: Caller, *, with_decisions: bool = False, with_history: bool = False) -> Visit:
        text_ids = self.settings.inputs.text_ids
        user_id = user_of(caller, text_ids=text_ids)
        visit = await self.visit(user_id, with_decisions=with_decisions, with_history=with_history)
        if visit.holdings.is_erased:  # `uth erase` cannot reach the sessions that this process keeps in memory
            await run_in_threadpool(self.sessions.vault.erase, [user_id], text_ids=text_ids)
        return visit

    async def own_visit(self, request: Request, *, with_decisions: bool = False, with_history: bool = False) -> Visit:
        return await self.visit_of(await self.caller(request), with_decisions=with_decisions, with_history=with_history)
