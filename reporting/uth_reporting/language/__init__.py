"""The language in which a person is addressed.

Each sentence for a person passes through `_` or `ngettext`, whole, with its values named in braces. The language is
that of the present request or command, and English unless one was chosen. Babel is loaded only once it is needed.
"""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from babel import Locale

ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    code: str = ENGLISH
    """Like `de` or `pt-BR`."""
    messages: gettext.NullTranslations = field(default_factory=gettext.NullTranslations)

    @cached_property
    def locale(self) -> "Locale":
        """Our English writes the day before the month, and has 24 hours."""
        from babel import Locale

        return Locale.parse("en-GB" if self.code == ENGLISH else self.code, sep="-")

    @property
    def direction(self) -> str:
        return self.locale.text_direction

    @property
    def name(self) -> str:
        """In itself."""
        return "English" if self.code == ENGLISH else self.locale.get_display_name() or self.code


_current = ContextVar("language", default=Language())  # noqa: B039  (it is frozen)


def current() -> Language:
    return _current.get()


def speak(language: Language) -> None:
    """For the rest of this task, such as one request."""
    _current.set(language)


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _current.set(language)
    try:
        yield
    finally:
        _current.reset(token)


def number(value: int) -> str:
    from babel.numbers import format_decimal

    return format_decimal(value, locale=current().locale)


def _(message: str, /, **values: object) -> str:
    return current().messages.gettext(message).format(**values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """`{n}` is the count."""
    return current().messages.ngettext(singular, plural, count).format(**{"n": number(count)} | values)


def N_(message: str) -> str:
    """Marks a message that is translated later, when the language is known."""
    return message


class Foreign(str):
    """Text that is not in the person's language. A page marks it with its own."""

    language: str

    def __new__(cls, text: str, language: str) -> Self:
        made = super().__new__(cls, text)
        made.language = language
        return made

    def __html__(self) -> str:
        return f'<span lang="{escape(self.language)}" dir="auto">{escape(self)}</span>'


def translated(text: str, written_in: str = ENGLISH) -> str:
    """For text that need not be among our messages, such as a catalog's."""
    language = current()
    if not text or written_in.partition("-")[0] == language.code.partition("-")[0]:
        return text
    found = language.messages.gettext(text) if written_in == ENGLISH else text
    return Foreign(text, written_in) if found == text else found
