"""A local folder of documents, which stands in for both the search and the web."""

from datetime import date
from email.parser import HeaderParser
from pathlib import Path

from uth_factcheck.budget import Budget
from uth_factcheck.evidence.pages import Page, Ranking
from uth_factcheck.evidence.reading import unwrapped_lines
from uth_factcheck.evidence.search import Hit
from uth_idl.days import parse_day
from uth_idl.errors import Refused

_ENDINGS, _HEADERS = (".txt", ".md"), ("url", "title", "date")


def _published(file: Path, text: str) -> date | None:
    try:
        return parse_day(text) if text else None
    except Refused as error:
        raise Refused(f"{file}: {error}") from error


def _document(file: Path) -> Page:
    try:
        document = HeaderParser().parsestr(file.read_text(encoding="utf-8-sig").lstrip())
    except UnicodeDecodeError as error:
        raise Refused(f"{file} is not UTF-8 text; save it as UTF-8") from error
    url, title, day = (str(document.get(name, "")).strip() for name in _HEADERS)
    if not url.startswith(("https://", "http://")):
        raise Refused(f"{file} must start with a line like `url: https://example.org/page`, by which it is rated")
    names = [name.lower() for name in document]
    if document.defects or len(names) > len(set(names) & set(_HEADERS)):
        raise Refused(f"{file} must have an empty line after its url:, title: and date:, and no other line before that")
    return Page(url, unwrapped_lines(str(document.get_payload())), title, _published(file, day))


def _files_in(folder: Path) -> list[Path]:
    """Without hidden ones, such as those in a trash folder."""
    found = (file for file in folder.rglob("*") if file.suffix.lower() in _ENDINGS and file.is_file())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(folder).parts))


class Folder:
    def __init__(self, folder: str) -> None:
        if not (files := _files_in(Path(folder))):
            raise Refused(f"{folder} is not a folder that holds a {' or '.join(_ENDINGS)} file")
        self._pages: dict[str, Page] = {}
        for file in files:
            page = _document(file)
            if self._pages.setdefault(page.url, page) != page:
                raise Refused(f"{file} has the url of another document")
        self._hits = [Hit(page.url, page.title, page.published) for page in self._pages.values()]
        self._ranking = Ranking([f"{page.title}\n{page.text}" for page in self._pages.values()])

    def search(self, query: str, budget: Budget) -> list[Hit]:
        return [self._hits[index] for index in self._ranking.best(query)]

    def fetch(self, url: str, seconds: float) -> Page:
        return self._pages[url]
