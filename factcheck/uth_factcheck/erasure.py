"""What `uth erase` does in the folder of verdicts. It needs no extra."""

import logging
from collections.abc import Collection
from pathlib import Path

from uth_factcheck.bot.state import each_memory
from uth_factcheck.frozen import Verdicts
from uth_factcheck.retractions import Retractions, subject_of
from uth_idl.dossiers import ERASED_FOLDER
from uth_idl.ids import erasure_digest, stable_id
from uth_idl.text import printable
from uth_importers.atproto.subjects import author_in

log = logging.getLogger(__name__)


def _stored_ids(name: str) -> set[int]:
    """What a warehouse may call an account or a post: by its number, or with `text_ids` by a text that names it."""
    number = int(name) if name.isdecimal() else stable_id(name)
    return {number, stable_id(name), stable_id(str(number))}


def _mark_of(verdicts: Verdicts, user_id: int) -> Path:
    return verdicts.folder / ERASED_FOLDER / erasure_digest(user_id)


def is_erased(verdicts: Verdicts, account: str) -> bool:
    return bool(account) and any(_mark_of(verdicts, user_id).exists() for user_id in _stored_ids(account))


def _erase_from_memories(verdicts: Verdicts, their_verdicts: Collection[str]) -> None:
    for platform, memory in each_memory(verdicts.folder):
        accounts = [account for account in memory.known_accounts() if is_erased(verdicts, account)]
        for verdict_id in memory.verdicts_asked_by(accounts):  # older verdicts do not say who asked
            verdicts.erase_request(verdict_id)
        under_mentions = (f"to {mention_id}" for mention_id in memory.perhaps_answered(their_verdicts))
        for reply in (*memory.replies(their_verdicts).values(), *under_mentions):
            log.warning("on %s, the bot's reply %s is not deleted; delete it there", platform, printable(reply))
        under_their_posts = [one for one in memory.waiting() if is_erased(verdicts, author_in(one.parent or ""))]
        memory.erase(accounts, their_verdicts, under_their_posts)


def erase(verdicts: Verdicts, user_ids: Collection[int], their_posts: set[int]) -> int:
    """Gives how many verdicts were deleted. `their_posts` are for those that name no author. Safe to repeat."""
    (verdicts.folder / ERASED_FOLDER).mkdir(exist_ok=True)
    for user_id in user_ids:
        _mark_of(verdicts, user_id).touch()
    on_posts = [verdict for verdict in verdicts.unverified() if verdict.target_tweet_id]
    for verdict in on_posts:
        if is_erased(verdicts, verdict.asked_by):
            verdicts.erase_request(verdict.invocation_id)
    subjects = {
        subject_of(verdict)
        for verdict in on_posts
        if is_erased(verdicts, verdict.author) or their_posts & _stored_ids(verdict.target_tweet_id)
    }
    theirs = [verdict for verdict in on_posts if subject_of(verdict) in subjects]
    _erase_from_memories(verdicts, {verdict.invocation_id for verdict in theirs})
    for verdict in sorted(theirs, key=lambda verdict: verdict.author):  # one with an author leads to the others
        verdicts.file_of(verdict.invocation_id).unlink()
    for subject in subjects:
        Retractions(verdicts).file_of(subject).unlink(missing_ok=True)
    return len(theirs)
