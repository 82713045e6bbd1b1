"""The numbers in a text, so that one that was made up can be told."""

import regex

_NUMERAL = regex.compile(r"\p{N}+(?:[.,]\p{N}+)*")
_THOUSANDS_MARK = regex.compile(r",(?=\d{3}\b)")


def numerals(text: str) -> set[str]:
    """In any script. 1,500 and 1500 are one."""
    return {_THOUSANDS_MARK.sub("", numeral) for numeral in _NUMERAL.findall(text)}
