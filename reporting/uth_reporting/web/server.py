"""Runs the application, in one process or in several."""

import gc
import logging
import os
import pickle
import socket
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI

from uth_idl import dossiers
from uth_idl.errors import Refused
from uth_idl.places import local_path
from uth_idl.sections import Section
from uth_idl.settings import ReportSettings, Settings
from uth_net.listening import address_of, listen
from uth_reporting.store import NothingPublished
from uth_reporting.web.api import audit
from uth_reporting.web.app import LOOPBACK, create_app
from uth_reporting.web.monitoring import SHARED_FOLDER_VARIABLE
from uth_reporting.web.service import Demo, Service
from uth_reporting.web.sign_in.vault import open_vault
from uth_reporting.web.sign_in.vault_places import default_url
from uth_reporting.web.sign_in.ways import ways_of
from uth_reporting.web.tokens import SECRET_VARIABLE, Verifier

log = logging.getLogger(__name__)

_RECIPE_FILE, _SESSIONS_FILE = "recipe.pickle", "sessions.sqlite"
# No access log: an address can hold a user's id, or the code of a sign-in.
_LOGGING: dict[str, Any] = {"log_level": "warning", "access_log": False}


@dataclass(frozen=True)
class Recipe:
    """What each process needs to make its own service."""

    warehouse: str
    settings: Settings
    demo: Demo | None = None
    now: datetime | None = None

    def service(self) -> Service:
        secret = os.environ.get(SECRET_VARIABLE)
        gate = self.demo or Verifier(self.settings.serve, secret, needs_key=not ways_of(self.settings))
        return Service(self.warehouse, self.settings, gate, self.now)


def _app(service: Service) -> FastAPI:
    audit.handlers, audit.propagate = [logging.StreamHandler()], False
    audit.setLevel(logging.INFO)
    app = create_app(service)
    gc.freeze()  # or each full collection walks every library's objects, and stalls the requests behind it
    return app


def worker_app() -> FastAPI:
    return _app(pickle.loads(Path(os.environ[SHARED_FOLDER_VARIABLE], _RECIPE_FILE).read_bytes()).service())


def _check_store(service: Service) -> None:
    try:
        service.store()
    except NothingPublished:
        folder = local_path(service.warehouse)
        if not service.settings.store.url and not (folder and folder.is_dir()):
            raise
        log.warning("nothing is published yet; the service is not ready until a month is")


def _with_sessions_in(recipe: Recipe, url: str | None) -> Recipe:
    return replace(recipe, settings=replace(recipe.settings, serve=replace(recipe.settings.serve, sessions_url=url)))


def _check_dossier_links(settings: ReportSettings) -> None:
    """A weak secret is refused now, and not on someone's page."""
    if settings.dossier_url and not (dossiers.dossier_secret() and Section.POST_IDS in settings.sections):
        log.warning(
            "fact-check labels link to their dossiers only with %s and the section post_ids", dossiers.SECRET_VARIABLE
        )


def _run_workers(recipe: Recipe, listener: socket.socket, workers: int) -> None:
    with tempfile.TemporaryDirectory(prefix="uth-serve-") as folder:
        if not recipe.settings.serve.sessions_url:
            recipe = _with_sessions_in(recipe, str(Path(folder, _SESSIONS_FILE)))
            open_vault(recipe.settings.serve.sessions_url).close()  # before the workers could race to make it
        Path(folder, _RECIPE_FILE).write_bytes(pickle.dumps(recipe))
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        app = f"{__name__}:{worker_app.__name__}"
        uvicorn.run(app, factory=True, fd=listener.fileno(), workers=workers, **_LOGGING)


def serve(recipe: Recipe, host: str, port: int, workers: int, on_listening: Callable[[str], object]) -> None:
    """Until the process is told to stop."""
    if recipe.demo and host not in LOOPBACK:
        raise Refused(f"--demo asks for no token, so it listens only on {' or '.join(LOOPBACK)}")
    if recipe.demo:
        recipe = _with_sessions_in(recipe, None)
    service = recipe.service()
    if isinstance(service.gate, Verifier):
        service.gate.warn_of_risks()
    _check_dossier_links(recipe.settings.report)
    _check_store(service)
    if not (recipe.demo or recipe.settings.serve.sessions_url):  # last, so that a refused start leaves no file
        recipe = _with_sessions_in(recipe, default_url(recipe.warehouse, recipe.settings))
        service.sessions.vault = open_vault(recipe.settings.serve.sessions_url)
    listener = listen(host, port)
    on_listening(address_of(host, listener))
    if workers == 1:
        uvicorn.Server(uvicorn.Config(_app(service), **_LOGGING)).run([listener])
    else:
        _run_workers(recipe, listener, workers)
