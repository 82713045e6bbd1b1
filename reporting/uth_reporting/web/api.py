"""The routes under /v1."""

import json
import logging
import re
from datetime import UTC, date, datetime
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Path, Request, Response
from pydantic import BaseModel, Field

from uth_idl.caveats import Caveat
from uth_idl.days import iso_seconds, to_ms
from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.sections import Section
from uth_reporting.decisions.audience import is_barred
from uth_reporting.decisions.history import history_of
from uth_reporting.decisions.post_states import post_states
from uth_reporting.decisions.standing import standing_of
from uth_reporting.language import N_
from uth_reporting.notifications.reading import CURSOR, Notifier
from uth_reporting.report import compact_json
from uth_reporting.serving import Answer, Reporter, is_suspended
from uth_reporting.store import Store
from uth_reporting.web.responses import tagged
from uth_reporting.web.service import MONTH_PATTERN, Service, Visit

audit = logging.getLogger("uth.audit")

# `Visit` checks the month, so that a caller is known, and an operator logged, before any refusal.
_MONTH_PARAMETER = {
    "name": "month",
    "in": "query",
    "description": "YYYY-MM. By default, the newest that is due and final.",
    "schema": {"type": "string", "pattern": f"^({MONTH_PATTERN})?$"},
}
_USUAL_PAGE, _LONGEST_PAGE = 100, 1_000
_CURSOR = "([0-9]{15}-[0-9a-f]{24})?"
_PAGE_PARAMETERS = [
    {"name": "after", "in": "query", "schema": {"type": "string", "pattern": f"^{_CURSOR}$"}},
    {
        "name": "limit",
        "in": "query",
        "schema": {"type": "integer", "minimum": 1, "maximum": _LONGEST_PAGE, "default": _USUAL_PAGE},
    },
]
_UserId = Annotated[str, Path(description="A user id, a DID, or with text ids any text.", examples=["1001"])]


class Problem(BaseModel):
    detail: str


class ReportInfo(BaseModel):
    reportPeriod: str = Field(examples=["July 2026"])
    eligibilityChecks: dict[str, bool]


class ReportAnswer(BaseModel):
    reportJson: str | None = Field(description="The report, as JSON text. Null unless every check holds.")
    reportInfo: ReportInfo | None = Field(description="Null while the month is not final and published.")
    caveats: list[Caveat] | None = Field(default=None, description="Only if the report may have something wrong.")


class StandingAnswer(BaseModel):
    asOf: date = Field(description="The last day run, or that of the last refresh.")
    asOfTime: datetime
    nothingKnownSince: date | None = Field(
        default=None, description="Only while a feed is silent: its first day with no row. Labels may have changed."
    )
    caveats: list[Caveat] = Field(description="What it may lack. Empty lists are an all-clear only if there is none.")
    accountLabels: list[dict[str, Any]]
    postLabels: list[dict[str, Any]]


class HistoryAnswer(BaseModel):
    asOf: datetime
    nothingKnownSince: date | None = Field(default=None, description="As in the standing.")
    deletedThrough: date | None = Field(default=None, description="Decisions that had ended by then are not kept.")
    caveats: list[Caveat]
    decisions: list[dict[str, Any]]
    next: str | None = Field(default=None, description="Only if there are more: give it as `after`.")


class NotificationsAnswer(BaseModel):
    notifications: list[dict[str, Any]] = Field(description="Ask again after the last one's cursor, until none comes.")


class Months(BaseModel):
    months: list[str] = Field(description="The months that can be asked for, newest first.")
    expected: str = Field(description="The newest month that is due.")
    pending: bool = Field(description="Whether the expected month is not among them yet.")


_PROBLEMS = {
    401: "There is no token, or it does not verify.",
    403: "The account is suspended, or the token lacks the operator scope.",
    404: "There is no such report, standing or history.",
    422: "A parameter is wrong.",
    503: "The store or the JWKS cannot be reached.",
}
_SHARED: dict[str, Any] = {
    "responses": {304: {"description": "The ETag still holds."}}
    | {status: {"model": Problem, "description": text} for status, text in _PROBLEMS.items()},
    "openapi_extra": {"security": [{"bearer": []}]},
}
_BY_MONTH = _SHARED | {"openapi_extra": _SHARED["openapi_extra"] | {"parameters": [_MONTH_PARAMETER]}}
_IN_PAGES = _SHARED | {"openapi_extra": _SHARED["openapi_extra"] | {"parameters": _PAGE_PARAMETERS}}
_CURSOR_PARAMETERS = [
    {"name": "after", "in": "query", "schema": {"type": "string", "pattern": f"^({CURSOR})?$"}},
    {"name": "since", "in": "query", "schema": {"type": "string", "format": "date"}},
    _PAGE_PARAMETERS[1],
]
_AFTER_A_CURSOR = _SHARED | {"openapi_extra": _SHARED["openapi_extra"] | {"parameters": _CURSOR_PARAMETERS}}


def month_asked(request: Request) -> str:
    return request.query_params.get("month", "")


def _refuse_if_suspended(visit: Visit) -> None:
    if is_suspended(visit.holdings):
        raise HTTPException(403, N_("the account is suspended"))


def _allowed(service: Service, visit: Visit, month: str) -> Answer:
    answer = visit.answer(service.reporter, month)
    if answer.report is None:
        _refuse_if_suspended(visit)
    return answer


def _with_decisions(service: Service, visit: Visit, reporter: Reporter) -> Visit:
    if is_barred(visit.holdings, reporter.settings):
        raise HTTPException(403, "the account is suspended")
    if Section.DECISIONS not in service.settings.report.sections:
        raise HTTPException(404, "this needs the section decisions, which is off")
    return visit


def _standing(request: Request, service: Service, visit: Visit, reporter: Reporter) -> Response:
    holdings = _with_decisions(service, visit, reporter).holdings
    return tagged(request, compact_json(standing_of(holdings, reporter, visit.now).as_json()))


def _limit(request: Request) -> int:
    limit = request.query_params.get("limit") or str(_USUAL_PAGE)
    if not (re.fullmatch("[0-9]{1,4}", limit) and 1 <= int(limit) <= _LONGEST_PAGE):
        raise HTTPException(422, f"limit must be from 1 to {_LONGEST_PAGE}")
    return int(limit)


def _history(request: Request, service: Service, visit: Visit, reporter: Reporter) -> Response:
    after, limit = request.query_params.get("after", ""), _limit(request)
    if not re.fullmatch(_CURSOR, after):
        raise HTTPException(422, "after must be the `next` of an earlier answer")
    found = history_of(visit.user_id, _with_decisions(service, visit, reporter).holdings, reporter, visit.now)
    return tagged(request, compact_json(found.page(after, limit).as_json()))


async def require_operator(service: Service, request: Request, id: str, what: str) -> None:
    """Logs the use, also one that is refused."""
    caller, month = await service.caller(request), month_asked(request)
    use = {"caller": caller.subject, "user": id[:256], "month": month[:16] or None, "allowed": caller.is_operator}
    now = iso_seconds(to_ms(datetime.now(UTC)))
    audit.info("%s", json.dumps({"time": now, "event": "operator_read"} | use | {"what": what}))
    if not caller.is_operator:
        raise HTTPException(403, f"this needs a token that grants {service.settings.serve.operator_scope}")


def _notifications(service: Service, request: Request, store: Store) -> NotificationsAnswer:
    after, since = request.query_params.get("after"), request.query_params.get("since")
    notifier = Notifier(store, service.reporter, service.decision_links, service.now())
    if after and not re.fullmatch(CURSOR, after):
        raise HTTPException(422, "after must be the cursor of an earlier notification")
    try:
        first = None if since is None else date.fromisoformat(since)
    except ValueError as error:
        raise HTTPException(422, "since must be a day, written as YYYY-MM-DD") from error
    return NotificationsAnswer(notifications=list(islice(notifier.after(after, first), _limit(request))))


async def _user_for_operator(service: Service, request: Request, id: str, what: str) -> int:
    await require_operator(service, request, id, what)
    try:
        return parse_id(id, text_ids=service.settings.inputs.text_ids)
    except Refused as error:
        raise HTTPException(404, str(error)) from error


def _respond(request: Request, answer: Answer) -> Response:
    body = {"reportJson": answer.report_json, "reportInfo": answer.report_info}
    return tagged(request, compact_json(body | ({"caveats": answer.caveats} if answer.caveats else {})))


def add_routes(app: FastAPI, service: Service) -> None:
    @app.get("/v1/me/report", response_model=ReportAnswer, **_BY_MONTH)
    async def my_report(request: Request) -> Response:
        """The report of the user whom the token names."""
        return _respond(request, _allowed(service, await service.own_visit(request), month_asked(request)))

    @app.get("/v1/me/report/download", response_model=dict[str, Any], **_BY_MONTH)
    async def download(request: Request) -> Response:
        """The bytes of reportJson, as a file."""
        caller = await service.caller(request)
        answer = _allowed(service, await service.visit_of(caller), month_asked(request))
        whose = re.sub(r"[^A-Za-z0-9._-]+", "-", caller.subject)[:64]
        name = f'attachment; filename="report-{whose}-{answer.month}.json"'
        return tagged(request, compact_json(answer.require_report()), headers={"Content-Disposition": name})

    @app.get("/v1/me/report/posts", response_model=dict[str, Any], **_BY_MONTH)
    async def my_posts(request: Request) -> Response:
        """Each post that the report lists, with its date and whether its label holds, and the posts of late labels."""
        visit = _with_decisions(service, await service.own_visit(request, with_decisions=True), service.reporter)
        answer = _allowed(service, visit, month_asked(request))
        return tagged(request, compact_json(post_states(visit.holdings, service.reporter, answer, visit.now).as_json()))

    @app.get("/v1/me/standing", response_model=StandingAnswer, **_SHARED)
    async def my_standing(request: Request) -> Response:
        """What is in force on the user's account and posts, as of the last run or refresh."""
        return _standing(request, service, await service.own_visit(request, with_decisions=True), service.reporter)

    @app.get("/v1/me/history", response_model=HistoryAnswer, **_IN_PAGES)
    async def my_history(request: Request) -> Response:
        """Every decision about the user, newest first."""
        return _history(request, service, await service.own_visit(request, with_history=True), service.reporter)

    @app.get("/v1/me/months", response_model=Months, **_SHARED)
    async def my_months(request: Request) -> Response:
        """The months that are served, and whether the one that is due is still missing."""
        visit = await service.own_visit(request)
        _refuse_if_suspended(visit)
        found = Months(
            months=list(map(str, visit.months)),
            expected=str(visit.expected),
            pending=visit.expected not in visit.months,
        )
        return tagged(request, found.model_dump_json())

    @app.get("/v1/notifications", response_model=NotificationsAnswer, **_AFTER_A_CURSOR)
    async def notifications(request: Request) -> Response:
        """The changes that people should hear of, for a token with the operator scope. Each use is logged."""
        await require_operator(service, request, "", "notifications")
        found = await service.ask(partial(_notifications, service, request))
        return tagged(request, found.model_dump_json())

    @app.get("/v1/users/{id:path}/report", include_in_schema=False)  # a text id may have a slash in it
    @app.get("/v1/users/{id}/report", response_model=ReportAnswer, **_BY_MONTH)
    async def user_report(request: Request, id: _UserId) -> Response:
        """Any user's report, for a token with the operator scope. Each use is logged."""
        visit = await service.visit(await _user_for_operator(service, request, id, "report"))
        return _respond(request, _allowed(service, visit, month_asked(request)))

    @app.get("/v1/users/{id:path}/standing", include_in_schema=False)
    @app.get("/v1/users/{id}/standing", response_model=StandingAnswer, **_SHARED)
    async def user_standing(request: Request, id: _UserId) -> Response:
        """Any user's standing, even a suspended one's, for a token with the operator scope. Each use is logged."""
        visit = await service.visit(await _user_for_operator(service, request, id, "standing"), with_decisions=True)
        return _standing(request, service, visit, service.reporter.for_support())

    @app.get("/v1/users/{id:path}/history", include_in_schema=False)
    @app.get("/v1/users/{id}/history", response_model=HistoryAnswer, **_IN_PAGES)
    async def user_history(request: Request, id: _UserId) -> Response:
        """Any user's history, even a suspended one's, for a token with the operator scope. Each use is logged."""
        visit = await service.visit(await _user_for_operator(service, request, id, "history"), with_history=True)
        return _history(request, service, visit, service.reporter.for_support())
