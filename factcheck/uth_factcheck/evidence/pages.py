"""A page's readable text, and the parts of it that bear on a question."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import bm25s

_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\"”]{3}[.!?])\s+(?=[A-Z\"“])|\s*\n\s*")
_LONGEST_SENTENCE, _LEAST_QUOTE_LENGTH = 600, 20
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u00ad\u200b")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold().split())


class Page(NamedTuple):
    url: str
    """Where it was found, after any redirect."""
    text: str
    title: str = ""
    published: date | None = None

    def has(self, quote: str) -> bool:
        """Case, spacing and the shape of quotation marks aside. A scrap of a few letters stands in any page."""
        words = _plain(quote)
        is_whole = rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9]|[.,][0-9])"
        return len(words) >= _LEAST_QUOTE_LENGTH and bool(re.search(is_whole, _plain(self.text)))

    def sentences(self) -> list[str]:
        return [sentence for sentence in _SENTENCE_END.split(self.text) if sentence.strip()]

    def sentence_around(self, quote: str) -> str:
        """Words that are cut from a sentence can say its opposite. A quote that lies in no one sentence stays."""
        words = _plain(quote)
        around = (one for one in self.sentences() if len(one) <= _LONGEST_SENTENCE and words in _plain(one))
        return " ".join(next(around, quote).split())

    def excerpt(self, question: str, length: int) -> str:
        """The sentences that best fit the question, with their neighbours, in the page's order."""
        if len(self.text) <= length:
            return self.text
        sentences = [sentence[:_LONGEST_SENTENCE] for sentence in self.sentences()]
        best = Ranking(sentences).best(question)
        wanted = [near for index in best for near in (index, index + 1, index - 1) if 0 <= near < len(sentences)]
        chosen = set()
        for index in dict.fromkeys([*wanted, *range(len(sentences))]):
            if (length := length - len(sentences[index])) < 0:
                break
            chosen.add(index)
        return " ".join(sentences[at] if at + 1 in chosen else f"{sentences[at]} […]" for at in sorted(chosen))


def day_of(text: object) -> date | None:
    """Of an ISO date or time."""
    with suppress(ValueError):
        return date.fromisoformat(str(text)[:10])
    return None


def page_of_html(url: str, html: bytes) -> Page | None:
    """Readers' comments are left out, since a site does not stand behind them."""
    with warnings.catch_warnings(action="ignore"):  # it warns of a missing SOCKS package, which we do not use
        import trafilatura  # takes most of a second

    found = trafilatura.extract_with_metadata(
        html, url=url, include_comments=False, date_extraction_params={"original_date": True, "extensive_search": False}
    )
    return Page(url, found.raw_text, found.title or "", day_of(found.date)) if found and found.raw_text else None


def words_of(texts: Sequence[str]) -> list[list[str]]:
    """In lower case, without the commonest English ones."""
    words: list[list[str]] = bm25s.tokenize(list(texts), return_ids=False, show_progress=False)
    return words


class Ranking:
    """Texts by their BM25 score."""

    def __init__(self, texts: Sequence[str]) -> None:
        words = words_of(texts)
        self._known, self._index = {word for text in words for word in text if word}, bm25s.BM25()
        if self._known:
            self._index.index(words, show_progress=False)

    def best(self, question: str) -> list[int]:
        """The places of the texts that share a word with the question, best first."""
        words = [word for word in words_of([question])[0] if word in self._known]
        scores = self._index.get_scores(words) if words else []
        return sorted((index for index, score in enumerate(scores) if score > 0), key=lambda index: -scores[index])
