"""The languages that there are: English, and one for each gettext file here or in the operator's folder."""

import gettext
import io
import string
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages.catalog import Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from uth_idl.errors import Refused
from uth_reporting.language import ENGLISH, Language

_ENDING = ".po"


def _values_named(*texts: str) -> set[str]:
    return {name for text in texts for _, name, _, _ in string.Formatter().parse(text) if name is not None}


def _require_same_values(message: Message) -> None:
    ours, theirs = ([part] if isinstance(part, str) else part or () for part in (message.id, message.string))
    if unknown := _values_named(*theirs) - _values_named(*ours) - ({"n"} if message.pluralizable else set()):
        raise ValueError(f"the translation of {ours[0]!r} has {{{min(unknown)}}}, which the English lacks")


def _read(file: Traversable) -> Language:
    code, compiled = file.name.removesuffix(_ENDING).replace("_", "-"), io.BytesIO()
    try:
        text = io.StringIO(file.read_text(encoding="utf-8-sig"))
        messages = read_po(text, Locale.parse(code, sep="-"), abort_invalid=True)
        for message in messages:
            if message.id:
                _require_same_values(message)
        write_mo(compiled, messages)
        return Language(code, gettext.GNUTranslations(io.BytesIO(compiled.getvalue())))
    except (PoFileError, UnknownLocaleError, ValueError, OSError) as error:
        raise Refused(f"{file} must be a gettext file in UTF-8, named like de.po or pt-BR.po: {error}") from error


def _files_in(folder: Traversable) -> list[Traversable]:
    return [file for file in folder.iterdir() if file.name.endswith(_ENDING) and not file.name.startswith(".")]


def _preferred(accept_language: str) -> Iterator[str]:
    """The codes of such a header, the most wanted first."""
    weights = {}
    for part in accept_language.split(","):
        code, _, weight = part.partition(";")
        with suppress(ValueError):
            weights[code] = float(weight.strip().removeprefix("q=") or 1)
    return (code for code in sorted(weights, key=lambda code: -weights[code]) if weights[code] > 0)


class Languages:
    def __init__(self, folder: str | None = None) -> None:
        """A file in `folder` is asked before ours of the same language."""
        if folder and not Path(folder).is_dir():
            raise Refused(f"[report] translations: there is no folder {folder}")
        self._by_code = {ENGLISH: Language()}
        for file in (*_files_in(resources.files(__package__)), *(_files_in(Path(folder)) if folder else ())):
            language = _read(file)
            if earlier := self._by_code.get(language.code.lower()):
                language.messages.add_fallback(earlier.messages)
            self._by_code[language.code.lower()] = language

    def __iter__(self) -> Iterator[Language]:
        return (self._by_code[code] for code in sorted(self._by_code))

    def find(self, code: str) -> Language | None:
        """`de-AT` gives German, and `pt` gives `pt-BR` if that is the only Portuguese."""
        wanted = code.strip().lower().replace("_", "-")
        base = wanted.partition("-")[0]
        kin = (language for language in self if language.code.lower().startswith(f"{base}-"))
        return self._by_code.get(wanted) or self._by_code.get(base) or next(kin, None)

    def named(self, code: str) -> Language:
        if found := self.find(code):
            return found
        raise Refused(f"there is no translation into {code!r} (known: {', '.join(one.code for one in self)})")

    def for_request(self, asked: str, accept_language: str) -> Language:
        return next(filter(None, map(self.find, (asked, *_preferred(accept_language)))), self._by_code[ENGLISH])


@cache
def languages(folder: str | None = None) -> Languages:
    return Languages(folder)
