"""The Commission's categories and their keywords, which statements and the yearly report share."""

import csv
from importlib import resources
from typing import NamedTuple

CATEGORY, KEYWORD = "STATEMENT_CATEGORY_", "KEYWORD_"
OTHER = f"{KEYWORD}OTHER"
FOR_TERMS, FOR_ORDERS, FOR_NOTICES = (
    CATEGORY + name for name in ("OTHER_VIOLATION_TC", "NOT_SPECIFIED_ORDER", "NOT_SPECIFIED_NOTICE")
)


class Named(NamedTuple):
    number: str
    title: str
    key: str


_TEXT = resources.files(__package__).joinpath("categories.csv").read_text(encoding="utf-8")
NAMES = [Named(*row) for row in csv.reader(_TEXT.splitlines())]
"""Each category, and after it its keywords."""


def _keywords() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for named in NAMES:
        if named.key.startswith(CATEGORY):
            own = found[named.key] = []
        else:
            own.append(named.key)
    return found


KEYWORDS = _keywords()
"""By category."""


def categories_with(*special: str) -> list[str]:
    """Those of illegal content, and some of the three that have a single use."""
    return [name for name in KEYWORDS if name in special or name not in (FOR_TERMS, FOR_ORDERS, FOR_NOTICES)]


class Topic(NamedTuple):
    """A row of a sheet. Only a category that has no keywords is without one."""

    category: str
    keyword: str | None = None
    description: str = ""
    """Of the keyword `OTHER`."""

    @classmethod
    def of(cls, category: str | None, keyword: str | None, unspecified: str) -> "Topic":
        """From a platform's words, with or without their prefixes. Any other keyword describes an `OTHER`."""
        name = CATEGORY + category.upper().removeprefix(CATEGORY) if category else unspecified
        if name not in categories_with(unspecified):
            raise ValueError("category is not one of the Commission's for illegal content")
        if not KEYWORDS[name]:
            return cls(name)
        known = KEYWORD + keyword.upper().removeprefix(KEYWORD) if keyword else OTHER
        if known in KEYWORDS[name]:
            return cls(name, known)
        if any(known in own for own in KEYWORDS.values()):
            raise ValueError("keyword is of another category")
        return cls(name, OTHER, str(keyword))
