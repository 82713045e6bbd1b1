"""A local folder of documents, which stands in for both the search and the web."""

from datetime import date
from email.parser import HeaderParser
from pathlib import Path

from uth_factcheck.budget import Budget
from uth_factcheck.evidence.pages import Page, Ranking
from uth_factcheck.evidence.search import Hit
from uth_idl.days import parse_day
from uth_idl.errors import Refused

_ENDINGS = (".txt", ".md")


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
    url, title, day = (str(document.get(name, "")).strip() for name in ("url", "title", "date"))
    if not url.startswith(("https://", "http://")):
        raise Refused(f"{file} must start with a line like `url: https://example.org/page`, by which it is rated")
    paragraphs = str(document.get_payload()).split("\n\n")
    text = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    return Page(url, text, title, _published(file, day))


class Folder:
    def __init__(self, folder: str) -> None:
        files = sorted(file for file in Path(folder).rglob("[!.]*") if file.suffix.lower() in _ENDINGS)
        if not files:
            raise Refused(f"{folder} holds no {' or '.join(_ENDINGS)} file")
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
