"""Who applied a label: the tokens, and the names that map to them."""

AUTOMATED, MANUAL, LLM, UNKNOWN = "automated", "manual", "llm", "unknown"

STORED = (AUTOMATED, LLM, MANUAL)
"""The only tokens that are stored, weakest first: at one millisecond a later one here wins. Unset loses to all."""

REPORTED = (*STORED, UNKNOWN)

MEMBERS = {"botmakeraction": AUTOMATED, "toolaction": MANUAL}
"""Union members by whole name, in lower case and without underscores."""

MEMBER_PREFIXES = {"grokannotation": LLM}

PADDING = "".join(map(chr, range(0x21)))
"""What cleaning strips from both ends of a token: every character up to U+0020."""


def reported(token: str | None) -> str:
    """The source that a report shows for a stored token."""
    cleaned = (token or "").strip(PADDING).lower()
    return cleaned if cleaned in STORED else UNKNOWN
