"""The routes under /v1."""

import json
import logging
from datetime import UTC, date, datetime
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Path, Request, Response
from pydantic import BaseModel, Field

from uth_idl.days import iso_seconds, to_ms
from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.sections import Section
from uth_reporting.decisions.post_states import post_states
from uth_reporting.decisions.standing import standing_of
from uth_reporting.report import compact_json
from uth_reporting.serving import Answer, is_suspended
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


class Problem(BaseModel):
    detail: str


class ReportInfo(BaseModel):
    reportPeriod: str = Field(examples=["July 2026"])
    eligibilityChecks: dict[str, bool]


class ReportAnswer(BaseModel):
    reportJson: str | None = Field(description="The report, as JSON text. Null unless every check holds.")
    reportInfo: ReportInfo | None = Field(description="Null while the month is not final and published.")


class StandingAnswer(BaseModel):
    asOf: date = Field(description="The last day run.")
    nothingKnownSince: date | None = Field(
        default=None, description="Only while a feed is silent: its first day with no row. Labels may have changed."
    )
    accountLabels: list[dict[str, Any]]
    postLabels: list[dict[str, Any]]


class Months(BaseModel):
    months: list[str] = Field(description="The months that can be asked for, newest first.")
    expected: str = Field(description="The newest month that is due.")
    pending: bool = Field(description="Whether the expected month is not among them yet.")


_PROBLEMS = {
    401: "There is no token, or it does not verify.",
    403: "The account is suspended, or the token lacks the operator scope.",
    404: "There is no such report or standing.",
    422: "A parameter is wrong.",
    503: "The store or the JWKS cannot be reached.",
}
_SHARED: dict[str, Any] = {
    "responses": {304: {"description": "The ETag still holds."}}
    | {status: {"model": Problem, "description": text} for status, text in _PROBLEMS.items()},
    "openapi_extra": {"security": [{"bearer": []}]},
}
_BY_MONTH = _SHARED | {"openapi_extra": _SHARED["openapi_extra"] | {"parameters": [_MONTH_PARAMETER]}}


def month_asked(request: Request) -> str:
    return request.query_params.get("month", "")


def _refuse_if_suspended(visit: Visit) -> None:
    if is_suspended(visit.holdings):
        raise HTTPException(403, "the account is suspended")


def _allowed(service: Service, visit: Visit, month: str) -> Answer:
    answer = visit.answer(service.reporter, month)
    if answer.report is None:
        _refuse_if_suspended(visit)
    return answer


async def _visit_with_decisions(service: Service, request: Request) -> Visit:
    visit = await service.own_visit(request, with_decisions=True)
    _refuse_if_suspended(visit)
    if Section.DECISIONS not in service.settings.report.sections:
        raise HTTPException(404, "this needs the section decisions, which is off")
    return visit


def _respond(request: Request, answer: Answer) -> Response:
    return tagged(request, compact_json({"reportJson": answer.report_json, "reportInfo": answer.report_info}))


def add_routes(app: FastAPI, service: Service) -> None:
    @app.get("/v1/me/report", response_model=ReportAnswer, **_BY_MONTH)
    async def my_report(request: Request) -> Response:
        """The report of the user whom the token names."""
        return _respond(request, _allowed(service, await service.own_visit(request), month_asked(request)))

    @app.get("/v1/me/report/download", response_model=dict[str, Any], **_BY_MONTH)
    async def download(request: Request) -> Response:
        """The bytes of reportJson, as a file."""
        answer = _allowed(service, await service.own_visit(request), month_asked(request))
        text = compact_json(answer.require_report())
        return tagged(
            request, text, headers={"Content-Disposition": f'attachment; filename="report-{answer.month}.json"'}
        )

    @app.get("/v1/me/report/posts", response_model=dict[str, Any], **_BY_MONTH)
    async def my_posts(request: Request) -> Response:
        """Each post that the report lists, with its date and whether its label holds, and the posts of late labels."""
        visit = await _visit_with_decisions(service, request)
        answer = _allowed(service, visit, month_asked(request))
        return tagged(request, compact_json(post_states(visit.holdings, service.reporter, answer).as_json()))

    @app.get("/v1/me/standing", response_model=StandingAnswer, **_SHARED)
    async def my_standing(request: Request) -> Response:
        """What is in force on the user's account and posts, as of the last day run."""
        visit = await _visit_with_decisions(service, request)
        return tagged(request, compact_json(standing_of(visit.holdings, service.reporter, visit.now).as_json()))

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

    @app.get("/v1/users/{id:path}/report", include_in_schema=False)  # a text id may have a slash in it
    @app.get("/v1/users/{id}/report", response_model=ReportAnswer, **_BY_MONTH)
    async def user_report(
        request: Request,
        id: Annotated[str, Path(description="A user id, a DID, or with text ids any text.", examples=["1001"])],
    ) -> Response:
        """Any user's report, for a token with the operator scope. Each use is logged."""
        caller, month = await service.caller(request), month_asked(request)
        use = {"caller": caller.subject, "user": id[:256], "month": month[:16] or None, "allowed": caller.is_operator}
        audit.info("%s", json.dumps({"time": iso_seconds(to_ms(datetime.now(UTC))), "event": "operator_read"} | use))
        if not caller.is_operator:
            raise HTTPException(403, f"this needs a token that grants {service.settings.serve.operator_scope}")
        try:
            user_id = parse_id(id, text_ids=service.settings.inputs.text_ids)
        except Refused as error:
            raise HTTPException(404, str(error)) from error
        return _respond(request, _allowed(service, await service.visit(user_id), month))
