"""What a reply may hold, and how long it may be."""

import re
import unicodedata
from functools import cache

import regex
from publicsuffixlist import PublicSuffixList

from uth_factcheck.numerals import numerals
from uth_factcheck.records import Presentation
from uth_idl.settings.factcheck import BLUESKY, X

LINK_TEXT = "Sources (AI-written)"
"""On Bluesky, these words carry the link to the dossier."""

_BLUESKY_GRAPHEMES, _BLUESKY_BYTES = 300, 3_000
_X_WEIGHT, _X_URL_WEIGHT = 280, 23
_X_LIGHT = ((0, 0x10FF), (0x2000, 0x200D), (0x2010, 0x201F), (0x2032, 0x2037))
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Emoji}\uFE0F")
_TAG = regex.compile(r"[#@\uFF03\uFF20]\w|(?<!\w)\$\p{L}")
_UNSEEN = regex.compile(r"[\p{Cc}\p{Bidi_Control}]")


def _x_weight(grapheme: str) -> int:
    if _EMOJI.match(grapheme):
        return 2
    return sum(1 if any(low <= ord(letter) <= high for low, high in _X_LIGHT) else 2 for letter in grapheme)


def room_left(text: str, platform: str | None) -> int:
    """With the link to the dossier on a line below. Negative if it is too long. With no platform, it must fit both."""
    if platform == BLUESKY:
        whole = f"{text}\n{LINK_TEXT}"
        return min(_BLUESKY_GRAPHEMES - len(regex.findall(r"\X", whole)), _BLUESKY_BYTES - len(whole.encode()))
    if platform == X:
        graphemes = regex.findall(r"\X", unicodedata.normalize("NFC", f"{text}\n"))
        return _X_WEIGHT - _X_URL_WEIGHT - sum(map(_x_weight, graphemes))
    return min(room_left(text, BLUESKY), room_left(text, X))


@cache
def _known_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)


def _has_url(text: str) -> bool:
    """Platforms also make a link of a bare domain."""
    endings = re.findall(r"(?<=[\w-])\.(\w+)", text)
    return "://" in text or any(_known_suffixes().is_public(ending) for ending in endings)


def fault_of(reply: str, presentation: Presentation, platform: str | None) -> str | None:
    facts = " ".join([presentation.headline_finding, presentation.claim, *presentation.statements])
    if _has_url(reply):
        return "it has a URL"
    if _TAG.search(reply):
        return "it has a hashtag or a mention"
    if _UNSEEN.search(reply):
        return "it has a control character"
    if not numerals(reply) <= numerals(facts):
        return "it has a numeral that the verdict lacks"
    return "it is too long" if room_left(reply, platform) < 0 else None
