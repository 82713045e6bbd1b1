"""Brings the shipped gettext files in step with the messages in the code. `make translations` runs it."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parent / "uth_reporting"
_READERS = [("**.py", "python"), ("page/templates/**.html", "jinja2.ext:babel_extract")]


def _texts_of_the_default_catalog() -> Iterator[str]:
    for entries in tomllib.loads((PACKAGE / "catalog.toml").read_text(encoding="utf-8")).values():
        yield from (entry[key] for entry in entries.values() for key in ("title", "about", "effect"))


def messages() -> Catalog:
    found = Catalog()
    for _, _, message, comments, _ in extract_from_dir(
        PACKAGE, _READERS, keywords=DEFAULT_KEYWORDS, comment_tags=["Translators:"], strip_comment_tags=True
    ):
        found.add(message, auto_comments=comments)
    for text in _texts_of_the_default_catalog():
        found.add(text)
    return found


def main() -> None:
    wanted = messages()
    for file in sorted(PACKAGE.glob("language/*.po")):
        with file.open("rb") as stream:
            translated = read_po(stream)
        translated.update(wanted, no_fuzzy_matching=True, update_creation_date=False)
        with file.open("wb") as stream:
            write_po(stream, translated, width=120, ignore_obsolete=True)


if __name__ == "__main__":
    main()
