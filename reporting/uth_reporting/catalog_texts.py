"""A catalog's texts for people, and their translations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from uth_reporting import language

T = TypeVar("T")

LANGUAGE_CODE = re.compile("[a-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


@dataclass(frozen=True)
class Translation:
    """A table like `[post_labels.SPAM.de]`, or `[de]` for the texts at the top of the file."""

    title: str | None = None
    about: str | None = None
    effect: str | None = None
    how_to_appeal: str | None = None
    appeal_url: str | None = None
    ground: str | None = None
    redress: str | None = None


class CatalogText(str):
    """As text it is in the catalog's own language, which is what reportJson has."""

    written_in = language.ENGLISH
    translations: Mapping[str, str] = {}


def _key(code: str) -> str:
    return code.lower().replace("_", "-")


def with_translations_gathered(table: Any) -> Any:
    """Moves the tables that are named after a language under the key `translations`."""
    if not isinstance(table, dict):
        return table
    found = {key: value for key, value in table.items() if isinstance(value, dict) and LANGUAGE_CODE.fullmatch(key)}
    return {key: value for key, value in table.items() if key not in found} | {"translations": found}


def with_catalog_texts(table: T, translations: Mapping[str, Translation], written_in: str) -> T:
    """The dataclass, with each of its texts as a `CatalogText`."""
    texts = {}
    for name in (field.name for field in fields(Translation) if getattr(table, field.name, None)):
        texts[name] = text = CatalogText(getattr(table, name))
        text.written_in = written_in.replace("_", "-")
        text.translations = {_key(code): words for code, one in translations.items() if (words := getattr(one, name))}
    return replace(table, **texts)  # type: ignore[type-var]


def spoken(text: str | None) -> str:
    """In the person's language if the catalog or our own messages have it, and else marked as foreign."""
    if not isinstance(text, CatalogText):
        return language.translated(text or "")
    code = _key(language.current().code)
    own = text.translations.get(code) or text.translations.get(code.partition("-")[0])
    return own or language.translated(text, text.written_in)
