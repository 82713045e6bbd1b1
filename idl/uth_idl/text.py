"""Small things about text that is shown to people."""

import re
from collections import Counter

_MOST_LISTED = 10


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def printable(text: str) -> str:
    """Control characters become escapes, so that they can neither move the cursor nor start a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def web_address(url: str) -> str | None:
    """Any other kind of link could run a script."""
    return url if re.match(r"https?://", url) else None


def listed_with_counts(counts: Counter[str]) -> str:
    """The commonest names, like `add (90), remove (18)`."""
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_LISTED]
    text = ", ".join(f"{printable(name)} ({count:,})" for name, count in commonest)
    return f"{text}, and {len(counts) - _MOST_LISTED:,} more" if len(counts) > _MOST_LISTED else text
