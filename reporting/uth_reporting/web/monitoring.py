"""Health, readiness and Prometheus metrics. They need no token and tell nothing about any user."""

import math
import os
import time
from functools import partial

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uth_idl.days import end_ms, to_ms
from uth_idl.errors import UthError
from uth_idl.sections import Section
from uth_reporting.decisions.served import as_of_ms
from uth_reporting.month_choice import expected_month
from uth_reporting.serving import awaited_month, final_months, window_of
from uth_reporting.store import Store
from uth_reporting.web.service import Service

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where the processes of one server keep their metrics, if there are several."""

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)


class _Timed:
    def __init__(self, app: ASGIApp, requests: Histogram) -> None:
        self.app, self.requests = app, requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def note(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")  # the template: a path may hold a user's id
                self.requests.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self.app(scope, receive, note)


def add_routes(app: FastAPI, service: Service) -> None:
    registry = CollectorRegistry()
    requests = Histogram(
        "uth_request_seconds", "Time to answer.", ["route", "status"], buckets=_BUCKETS, registry=registry
    )
    app.add_middleware(_Timed, requests=requests)
    gauge = partial(Gauge, registry=registry, multiprocess_mode="mostrecent")
    is_up = gauge("uth_store_up", "1 if the store can be read.")
    month_age = gauge("uth_newest_month_age_seconds", "Time since the newest served month ended.")
    publish_age = gauge("uth_last_publish_age_seconds", "Time since any month was published.")
    is_pending = gauge("uth_expected_month_pending", "1 if the month that is due is not served.")

    standing_age = gauge(
        "uth_standing_age_seconds", "Time since the moment as of which the standing is. 0 if it is off."
    )
    no_standing_age = math.inf if Section.DECISIONS in service.settings.report.sections else 0

    collected = MultiProcessCollector(None) if SHARED_FOLDER_VARIABLE in os.environ else registry

    def measure(store: Store) -> None:
        holdings, now = store.read(None, with_decisions=bool(no_standing_age)), service.now()
        months = final_months(holdings)
        published = [publication.published_at_ms for publication in store.publications()]
        month_age.set((to_ms(now) - end_ms(months[0].last)) / 1000 if months else math.inf)
        publish_age.set(time.time() - max(published) / 1000 if published else math.inf)
        expected = expected_month(now, window_of(holdings))
        is_pending.set(expected not in months and awaited_month(holdings, expected) == expected)
        standing_age.set((to_ms(now) - as_of_ms(holdings.standing)) / 1000 if holdings.standing else no_standing_age)

    @app.get("/healthz", response_class=PlainTextResponse)
    async def health() -> str:
        """Whether the process answers."""
        return "ok"

    @app.get("/readyz", response_class=PlainTextResponse, responses={503: {"content": {"application/json": {}}}})
    async def readiness() -> str:
        """Whether the store can be read and holds a published month."""
        if not (await service.ask(lambda store: store.read(None))).months:
            raise HTTPException(503, "no month is published")
        return "ok"

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics."""
        try:
            await service.ask(measure)
            is_up.set(1)
        except UthError:  # nothing is served, and an age of 0 would look healthy
            is_up.set(0)
            month_age.set(math.inf)
            publish_age.set(math.inf)
            standing_age.set(no_standing_age)
            is_pending.set(1)
        return Response(generate_latest(collected), media_type=CONTENT_TYPE_LATEST)
