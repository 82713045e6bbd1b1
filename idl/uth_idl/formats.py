"""The format of a warehouse. Even a reader of its serving store must know it, and refuse a newer one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cattrs

from uth_idl.errors import NewerFormat, UthError
from uth_idl.places import local_path

FORMAT_VERSION = 3
FILE_NAME = "manifest.json"


@contextmanager
def manifest_values(text: str, warehouse: str) -> Iterator[dict[str, Any]]:
    """The manifest's JSON. Whatever the block finds wrong with it is reported as damage."""
    try:
        values = json.loads(text)
        if values["format_version"] > FORMAT_VERSION:
            raise NewerFormat(
                f"the warehouse {warehouse} has format {values['format_version']}, "
                f"and this uth reads up to format {FORMAT_VERSION}; upgrade uth"
            )
        yield values
    except (ValueError, KeyError, TypeError, AttributeError, cattrs.BaseValidationError) as error:
        raise UthError(f"{FILE_NAME} in {warehouse} is damaged; restore it from a backup") from error


def local_manifest(warehouse: str) -> str | None:
    """The text of the manifest of a warehouse on this machine, if there is one."""
    folder = local_path(warehouse)
    return (folder / FILE_NAME).read_text(encoding="utf-8") if folder and (folder / FILE_NAME).exists() else None


def require_known_format(warehouse: str) -> None:
    if (text := local_manifest(warehouse)) is not None:
        with manifest_values(text, warehouse):
            pass
