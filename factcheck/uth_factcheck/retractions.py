"""A person's withdrawal of every check of a post. It lies beside the verdicts, where the import finds it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from uth_factcheck import clock
from uth_factcheck.case import PostId
from uth_factcheck.frozen import Altered, Verdicts, write_once
from uth_factcheck.records import Retraction, Verdict
from uth_idl.errors import Refused
from uth_idl.ids import stable_id
from uth_idl.text import printable
from uth_importers.atproto.subjects import Subject


def subject_of(verdict: Verdict) -> str:
    """The number of its post. The check of a claim that is no post stands alone."""
    return str(PostId.in_verdict(verdict).number) if verdict.target_tweet_id else verdict.invocation_id


class Retractions:
    def __init__(self, verdicts: Verdicts) -> None:
        self._folder = verdicts.folder / "retractions"

    def file_of(self, subject: str) -> Path:
        return self._folder / f"{subject}.json"

    def add(self, verdict: Verdict) -> None:
        """The first retraction stands."""
        record = Retraction(retracted_at=clock.now(), target_tweet_id=verdict.target_tweet_id, id_kind=verdict.id_kind)
        self._folder.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            write_once(self.file_of(subject_of(verdict)), record)

    def time_of(self, subject: str) -> datetime | None:
        file = self.file_of(subject)
        try:
            return Retraction.model_validate_json(file.read_bytes()).retracted_at if file.exists() else None
        except ValueError as error:
            raise Altered(f"{file} is not a retraction; delete it, and retract again") from error


def post_at(address: str, did_of: Callable[[str], str]) -> str:
    """The id of a post whose address was copied from an app, where it has a handle. Any other name stays as it is."""
    if on_x := re.match(r"(?:https?://)?(?:\w+\.)?(?:x|twitter)\.com/[\w/]+/status/([0-9]+)", address):
        return on_x[1]
    if on_bluesky := re.match(r"(?:https?://)?bsky\.app/profile/([^/]+)/post/([^/?#]+)", address):
        return Subject(did_of(on_bluesky[1]), on_bluesky[2]).name
    return address


def _is_named(verdict: Verdict, name: str) -> bool:
    post, dossier = verdict.checked_post, re.search(r"(?:^|/)([0-9a-f]{32})(?:\.json|/|[?#].*)?$", name)
    if dossier and dossier[1] == verdict.invocation_id:
        return True
    is_hashed = name.startswith("at://") and verdict.target_tweet_id == str(stable_id(name))
    return is_hashed or name in filter(None, [verdict.target_tweet_id, post and post.url])


def retract(verdicts: Verdicts, name: str) -> list[Verdict]:
    """Gives the checks that are now withdrawn. `name` is a post's id or address, or a dossier's."""
    every = list(verdicts.unverified())
    subjects = {subject_of(verdict) for verdict in every if _is_named(verdict, name)}
    if not subjects:
        raise Refused(
            f"{verdicts.folder} holds no check of {printable(name[:200])}; give the address of its dossier, "
            "and the --config or --verdicts with which it was checked"
        )
    withdrawn = [verdict for verdict in every if subject_of(verdict) in subjects]
    for verdict in withdrawn:
        Retractions(verdicts).add(verdict)
    return withdrawn
