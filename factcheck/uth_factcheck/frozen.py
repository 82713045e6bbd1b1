"""The folder of frozen verdicts. Each is written once, whole, and never again."""

import json
import os
import re
import secrets
import tempfile
from pathlib import Path

from uth_factcheck.records import Verdict
from uth_idl.errors import UthError
from uth_importers.verdicts.digests import digest_of

_ID = "[0-9a-f]{32}"


def new_id() -> str:
    return secrets.token_hex(16)


class Altered(UthError):
    """The file is not the verdict that was frozen."""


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
        content = verdict.model_dump(mode="json")
        text = json.dumps(content | {"digest": digest_of(content)}, ensure_ascii=False, indent=2)
        draft = self.folder / f".{new_id()}.draft"
        try:
            with draft.open("x", encoding="utf-8") as stream:
                print(text, file=stream, flush=True)
                os.fsync(stream.fileno())
            draft.chmod(draft.stat().st_mode & 0o444)
            self.file_of(verdict.invocation_id).hardlink_to(draft)  # unlike a rename, this never replaces a file
        finally:
            draft.unlink(missing_ok=True)

    def ids(self) -> set[str]:
        return {file.stem for file in self.folder.glob("*.json") if re.fullmatch(_ID, file.stem)}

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
