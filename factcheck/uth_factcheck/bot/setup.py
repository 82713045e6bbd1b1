"""Puts the bot together from the settings."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from uth_factcheck.bot.bluesky import Bluesky
from uth_factcheck.bot.listener import Listener
from uth_factcheck.bot.platform import Platform, open_web
from uth_factcheck.bot.state import each_memory, open_state, state_file
from uth_factcheck.bot.x import XApi
from uth_factcheck.checker import open_checker
from uth_factcheck.dossier.app import require_about_page
from uth_idl.errors import Refused, UthError
from uth_idl.settings import Settings
from uth_idl.settings.factcheck import BLUESKY, LOCAL
from uth_idl.text import printable
from uth_net.atproto_identity import Identities, parse_name
from uth_net.public_web import PublicWeb

log = logging.getLogger(__name__)


def _web_for(platform: str, settings: Settings) -> PublicWeb:
    return open_web(allow_loopback=(settings.atproto if platform == BLUESKY else settings.factcheck).allow_loopback)


def _signed_in(platform: str, settings: Settings, web: PublicWeb) -> Platform:
    return Bluesky(settings.atproto, web) if platform == BLUESKY else XApi(settings.factcheck.x_api_url, web)


def account_named(name: str, platform: str, settings: Settings) -> str:
    """Its lasting id. A handle can pass to someone else."""
    if platform != BLUESKY:
        if not re.fullmatch("[1-9][0-9]{0,18}", name.strip()):
            raise Refused("name an account on X by its numeric id, and not by its handle")
        return name.strip()
    if (parsed := parse_name(name)).startswith("did:"):
        return parsed
    with _web_for(platform, settings) as web:
        return Identities(settings.atproto, web).find(parsed).did


def _require_fit_to_post(settings: Settings) -> None:
    if settings.factcheck.judge == LOCAL and not settings.factcheck.trust_local_judge:
        raise Refused("the local judge errs too often to post unattended; [factcheck] trust_local_judge allows it")
    if not settings.report.dossier_url:
        raise Refused("set [report] dossier_url, since each reply links to its dossier")
    require_about_page(settings.factcheck)


@contextmanager
def _as_the_only_listener(file: Path) -> Iterator[None]:
    try:
        held = FileLock(f"{file}.lock").acquire(blocking=False)
    except Timeout as error:
        raise UthError(f"another listener is using {file}") from error
    with held:
        yield


@contextmanager
def open_listener(name: str, settings: Settings, say: Callable[[str], object], *, is_live: bool) -> Iterator[Listener]:
    if is_live:
        _require_fit_to_post(settings)
    file = state_file(settings.factcheck.verdicts_folder, name)
    with (
        _as_the_only_listener(file),
        open_state(file) as state,
        _web_for(name, settings) as web,
        open_checker(settings, is_dry_run=not is_live) as checker,
    ):
        platform = _signed_in(name, settings, web)
        if is_live:
            state.reopen_tried()
        yield Listener(platform, checker, state, settings.report.dossier_url, say)


def delete_replies(verdict_ids: Collection[str], settings: Settings, say: Callable[[str], object]) -> None:
    """Those that were posted with these verdicts. It signs in only where there is one. A listener may be running."""
    for name, state in each_memory(Path(settings.factcheck.verdicts_folder)):
        for mention_id in map(printable, state.perhaps_answered(verdict_ids)):
            log.warning("on %s, the id of a reply to %s is not known; if there is one, delete it", name, mention_id)
        if replies := state.replies(verdict_ids):
            with _web_for(name, settings) as web:
                platform = _signed_in(name, settings, web)
                for verdict_id, reply_id in replies.items():
                    platform.delete(reply_id)
                    state.note_deleted(verdict_id)
                    say(f"deleted the reply {printable(reply_id)}")
