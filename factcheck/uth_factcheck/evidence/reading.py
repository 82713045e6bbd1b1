"""The readable text of a document, with one paragraph, list item or table row on each line."""

import re
import warnings

from uth_factcheck.evidence.pages import Page, day_of

_NOT_THE_SITES_WORDS = ["//del", "//s", "//strike", "//blockquote[contains(@class, 'tweet')]"]
_STATED_DATE = {"original_date": True, "extensive_search": False, "max_date": "2999-12-31"}


def unwrapped_lines(text: str) -> str:
    """Of plain text, in which an empty line ends a paragraph."""
    return "\n".join(" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text.strip()))


def page_of_html(url: str, html: bytes | str) -> Page | None:
    """Readers' comments, embedded tweets and struck-out words are left out, since a site does not stand behind them."""
    with warnings.catch_warnings(action="ignore"):  # it warns of a missing SOCKS package, which we do not use
        import trafilatura  # takes most of a second

    if (tree := trafilatura.load_html(html)) is None:
        return None
    for raised in tree.iter("sup"):
        if (raised.text or "").isdecimal():  # or a power or a footnote's mark would join the number before it
            raised.text = f"^{raised.text}"
    found = trafilatura.bare_extraction(
        tree,
        url=url,
        with_metadata=True,
        include_comments=False,
        prune_xpath=_NOT_THE_SITES_WORDS,
        date_extraction_params=_STATED_DATE,
    )
    assert not isinstance(found, dict)
    return Page(url, found.text, found.title or "", day_of(found.date)) if found and found.text else None
