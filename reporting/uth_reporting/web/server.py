"""Runs the application."""

import logging
import socket
from collections.abc import Callable

import uvicorn

from uth_idl.errors import Refused, UthError
from uth_idl.places import local_path
from uth_reporting.store import NothingPublished
from uth_reporting.web.api import audit
from uth_reporting.web.app import LOOPBACK, create_app
from uth_reporting.web.service import Demo, Service

log = logging.getLogger(__name__)


def _check_store(service: Service) -> None:
    try:
        service.store()
    except NothingPublished:
        folder = local_path(service.warehouse)
        if not service.settings.store.url and not (folder and folder.is_dir()):
            raise
        log.warning("nothing is published yet; the service is not ready until a month is")


def serve(service: Service, host: str, port: int, on_listening: Callable[[str], object]) -> None:
    """Until the process is told to stop."""
    if isinstance(service.gate, Demo) and host not in LOOPBACK:
        raise Refused(f"--demo asks for no token, so it listens only on {' or '.join(LOOPBACK)}")
    _check_store(service)
    audit.handlers, audit.propagate = [logging.StreamHandler()], False
    audit.setLevel(logging.INFO)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UthError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    config = uvicorn.Config(create_app(service), log_level="warning", access_log=False, server_header=False)
    on_listening(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    uvicorn.Server(config).run([listener])
