"""`uth factcheck serve`. It lists nothing: a dossier is found only by its address."""

import logging
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from uth_factcheck import records
from uth_factcheck.dossier.index import Index
from uth_factcheck.evidence.fetcher import ROBOT
from uth_factcheck.frozen import Altered, Verdicts
from uth_factcheck.outcomes import is_established
from uth_factcheck.retractions import Retractions, subject_of
from uth_idl.dossiers import SECRET_VARIABLE, dossier_secret, how_to_appeal
from uth_idl.errors import Refused
from uth_idl.settings.factcheck import FactcheckSettings
from uth_idl.text import web_address
from uth_importers.verdicts.gate import RELIABLE_TIERS
from uth_net.listening import address_of, listen

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address is the secret
    "X-Robots-Tag": "noindex, nofollow",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_KINDS: dict[type, str] = {
    records.Supported: "Supported",
    records.Refuted: "Contradicted",
    records.Disputed: "Disputed",
    records.Unsettled: "Not settled",
    records.Context: "Context",
    records.Counterpoint: "A counterpoint",
    records.Perspective: "One view",
}
_ACTIONS = {
    records.Action.VERIFY: "check the facts",
    records.Action.PROVIDE_CONTEXT: "add context",
    records.Action.CHALLENGE_OPINION: "give the case against it",
    records.Action.SURFACE_PERSPECTIVES: "set out the views",
    records.Action.DECLINE: "decline",
}
_READING = ["GET", "HEAD"]


def dossier_address(dossier_url: str, verdict_id: str) -> str:
    return f"{dossier_url.rstrip('/')}/verdicts/{verdict_id}"


def require_about_page(settings: FactcheckSettings) -> None:
    if not (settings.operator and settings.opt_out):
        raise Refused("set [factcheck] operator and opt_out, which the about page tells people")


def _templates(settings: FactcheckSettings) -> Environment:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    templates.tests["web_address"] = lambda url: bool(web_address(url))
    templates.globals |= {"settings": settings, "robot": ROBOT, "reliable": RELIABLE_TIERS, "actions": _ACTIONS}
    templates.globals |= {"kind_of": lambda finding: _KINDS[type(finding)], "is_established": is_established}
    templates.globals |= {"how_to_appeal": how_to_appeal(settings)}
    return templates


def create_app(settings: FactcheckSettings) -> FastAPI:
    require_about_page(settings)
    verdicts, templates = Verdicts(settings.verdicts_folder), _templates(settings)
    index, app = Index(verdicts, dossier_secret()), FastAPI(openapi_url=None, redirect_slashes=False)

    def page(name: str, status: int = 200, **values: object) -> Response:
        return HTMLResponse(templates.get_template(f"{name}.html").render(values), status, _HEADERS)

    @app.exception_handler(HTTPException)
    def missing(request: Request, error: HTTPException) -> Response:
        return page("missing", error.status_code, is_altered=False)

    @app.exception_handler(Altered)
    def altered(request: Request, error: Altered) -> Response:
        log.warning("%s", error)
        return page("missing", 500, is_altered=True)

    @app.api_route("/", methods=_READING)
    @app.api_route("/about", methods=_READING)
    def about() -> Response:
        return page("about")

    @app.api_route("/verdicts/{verdict_id}", methods=_READING)
    def dossier(verdict_id: str) -> Response:
        if (verdict := verdicts.find(verdict_id)) is None:
            raise HTTPException(404)
        if withdrawn := Retractions(verdicts).time_of(subject_of(verdict)):
            return page("withdrawn", written=verdict.invocation_time.date(), withdrawn=withdrawn.date())
        return page("dossier", verdict=verdict, later=index.later_than(verdict), lifting=index.lifting(verdict))

    @app.api_route("/labels/{key}", methods=_READING)
    def behind_label(key: str) -> Response:
        if (verdict_id := index.behind_label(key)) is None:
            raise HTTPException(404)
        return RedirectResponse(dossier_address("..", verdict_id), headers=_HEADERS)

    return app


def serve(settings: FactcheckSettings, host: str, port: int, on_listening: Callable[[str], object]) -> None:
    """Until the process is told to stop. No access log is kept, since it would be a list of the addresses."""
    app = create_app(settings)
    if not dossier_secret():
        log.warning("%s is not set, so labels on reports do not lead here", SECRET_VARIABLE)
    listener = listen(host, port)
    on_listening(address_of(host, listener))
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
