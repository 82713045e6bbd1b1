"""The folder of frozen verdicts. Each is written once and whole, and only an erasure changes it."""

import json
import logging
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uth_factcheck.records import Record, Verdict
from uth_idl.errors import UthError
from uth_importers.fields import Object
from uth_importers.verdicts.digests import digest_of, is_altered

log = logging.getLogger(__name__)

_ID = "[0-9a-f]{32}"


def new_id() -> str:
    return secrets.token_hex(16)


class Altered(UthError):
    """The file is not the verdict that was frozen."""


def _with_digest(content: Object) -> Object:
    return content | {"digest": digest_of(content)}


@contextmanager
def _drafted(folder: Path, content: Object) -> Iterator[Path]:
    """A hidden, read-only file that is whole and on disk."""
    draft = folder / f".{new_id()}.draft"
    try:
        with draft.open("x", encoding="utf-8") as stream:
            print(json.dumps(content, ensure_ascii=False, indent=2), file=stream, flush=True)
            os.fsync(stream.fileno())
        draft.chmod(draft.stat().st_mode & 0o444)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_once(file: Path, record: Record) -> None:
    with _drafted(file.parent, _with_digest(record.model_dump(mode="json"))) as draft:
        file.hardlink_to(draft)  # unlike a rename, this never replaces a file


class Verdicts:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def file_of(self, verdict_id: str) -> Path:
        return self.folder / f"{verdict_id}.json"

    def prepare(self) -> None:
        """Before a check, so that a folder that cannot be written costs no call."""
        self.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.folder, prefix=".").close()

    def freeze(self, verdict: Verdict) -> None:
        write_once(self.file_of(verdict.invocation_id), verdict)

    def erase_request(self, verdict_id: str) -> None:
        """Takes out who asked for the check, and their words. A verdict that was altered stays so."""
        if (file := self.file_of(verdict_id)).exists():
            content = json.loads(file.read_bytes())
            erased = content | {"request": "", "asked_by": ""}
            with _drafted(self.folder, erased if is_altered(content) else _with_digest(erased)) as draft:
                draft.replace(file)

    def ids(self) -> set[str]:
        return {file.stem for file in self.folder.glob("*.json") if re.fullmatch(_ID, file.stem)}

    def unverified(self) -> Iterator[Verdict]:
        """All of them, and so also one that was altered, whose label and words may have to be taken back."""
        for verdict_id in sorted(self.ids()):
            try:
                verdict = Verdict.model_validate_json(self.file_of(verdict_id).read_bytes())
            except ValueError:
                log.warning("%s is not a verdict of this checker, and is passed over", self.file_of(verdict_id))
            else:
                yield verdict.model_copy(update={"invocation_id": verdict_id})

    def find(self, verdict_id: str) -> Verdict | None:
        file = self.file_of(verdict_id)
        if not re.fullmatch(_ID, verdict_id) or not file.is_file():
            return None
        try:
            content = json.loads(file.read_bytes())
            verdict = Verdict.model_validate(content)
        except ValueError as error:
            raise Altered(f"{file} is not a verdict") from error
        if content.get("digest") != digest_of(content) or verdict.invocation_id != verdict_id:
            raise Altered(f"{file} was changed after it was frozen")
        return verdict
