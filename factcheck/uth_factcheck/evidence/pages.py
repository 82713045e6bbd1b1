"""A page's text, and the parts of it that bear on a question."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import bm25s

_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\"”]{3}[.!?])(?<!\b[A-Z][a-z]{3}\.)\s+(?=[A-Z\"“])|\s*\n\s*")
"""Not after a short word with a capital, like "Prof."."""
_LONGEST_SENTENCE, _LEAST_QUOTE_LENGTH, _CONTEXT_LENGTH = 600, 20, 160
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u00ad\u200b")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS).split())


class Quotation(NamedTuple):
    """Words that are cut from their place can say the opposite, so what stands around them is kept too."""

    before: str
    words: str
    after: str


class Page(NamedTuple):
    url: str
    """Where it was found, after any redirect."""
    text: str
    title: str = ""
    published: date | None = None

    def quotation(self, quote: str) -> Quotation | None:
        """Case, spacing and the shape of quotation marks aside. A scrap of a few letters stands in any page."""
        words, text = _plain(quote), _plain(self.text)
        whole = rf"(?<![A-Za-z0-9])(?<![0-9][.,](?=[0-9])){re.escape(words)}(?![A-Za-z0-9]|[.,][0-9])"
        found = re.search(whole, text) or re.search(whole, text, re.IGNORECASE)
        if not found or len(words) < _LEAST_QUOTE_LENGTH:
            return None
        before, after = text[: found.start()], text[found.end() :]
        if len(before) > _CONTEXT_LENGTH:
            before = "… " + before[-_CONTEXT_LENGTH:].split(" ", 1)[-1]
        if len(after) > _CONTEXT_LENGTH:
            after = after[:_CONTEXT_LENGTH].rsplit(" ", 1)[0] + " …"
        return Quotation(before, found[0], after)

    def sentences(self) -> list[str]:
        return [sentence for sentence in _SENTENCE_END.split(self.text) if sentence.strip()]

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
