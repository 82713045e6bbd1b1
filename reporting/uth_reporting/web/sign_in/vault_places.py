"""Where sessions are kept. The service and the commands that look for its sessions both ask here."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from uth_idl.errors import UthError
from uth_idl.places import local_path
from uth_idl.settings import Settings
from uth_reporting.store import DEFAULT_FILE, is_postgres
from uth_reporting.web.sign_in.vault import NoVault, Vault, open_vault

log = logging.getLogger(__name__)


def _default_urls(warehouse: str, settings: Settings) -> list[str]:
    """The best first. Machines that share a PostgreSQL store must share their sessions too."""
    store_url, in_warehouse = settings.store.url, f"{warehouse}/{DEFAULT_FILE}"
    if store_url and is_postgres(store_url):
        return [store_url, *_file_beside(in_warehouse)]
    return _file_beside(store_url or in_warehouse)


def _file_beside(store_url: str) -> list[str]:
    """Named after the store, so that two sites with their stores in one folder share no session."""
    store = local_path(store_url)
    return [str(store.with_suffix(".sessions.sqlite"))] if store else []


def default_url(warehouse: str, settings: Settings) -> str | None:
    """For a service with no `sessions_url`: the best place that it can write, if there is one."""
    for url in _default_urls(warehouse, settings):
        try:
            open_vault(url).close()
        except UthError as error:
            loss = "a sign-in holds on this machine only" if is_postgres(url) else "a restart signs everyone out"
            log.warning("%s; so %s, until [serve] sessions_url is set", error, loss)
        else:
            return url
    return None


@contextmanager
def lasting_vaults(warehouse: str, settings: Settings) -> Iterator[list[Vault]]:
    """For a command: all that a service with these settings may use. None is made, since it might not read that one."""
    urls = [settings.serve.sessions_url] if settings.serve.sessions_url else _default_urls(warehouse, settings)
    with ExitStack() as stack:
        vaults = []
        for url in urls:
            with suppress(NoVault):
                vaults.append(stack.enter_context(closing(open_vault(url, create=False))))
        yield vaults
