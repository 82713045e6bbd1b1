"""JSON that is a list of objects, or objects that span lines, as one object on each line.

This module travels to the executors by value, so it imports only the standard library.
"""

import json
import re
from collections.abc import Iterable, Iterator

_SPACE = re.compile(r"[\s\ufeff]*")
_COMMA_OR_END = re.compile(r"\s*(?:,\s*|(?=\]))")


def items(text: str) -> Iterator[str]:
    """Each keeps its own text, so no id passes through a float. Raises ValueError where the JSON is broken."""
    decoder, place, is_in_a_list = json.JSONDecoder(), 0, False
    while (place := _after(_SPACE, text, place)) < len(text) or is_in_a_list:
        if text.startswith("]" if is_in_a_list else "[", place):
            place, is_in_a_list = place + 1, not is_in_a_list
            continue
        end = decoder.raw_decode(text, place)[1]
        yield re.sub(r"[\r\n]\s*", "", text[place:end])
        place = _after(_COMMA_OR_END, text, end) if is_in_a_list else end


def _after(pattern: re.Pattern[str], text: str, place: int) -> int:
    if not (found := pattern.match(text, place)):
        raise ValueError("a list is broken")
    return found.end()


def rows(lines: Iterable[str]) -> Iterator[tuple[str | None]]:
    """A null stands for all that follows a break."""
    try:
        yield from ((item,) for item in items("\n".join(lines)))
    except ValueError:
        yield (None,)
