"""Which words in the place of an action may be shown to an operator."""

_VERBS = """accept ack acknowledge add allow appeal apply applied approve archive assign ban block cancel clear close
confirm create delete demote deny denied destroy disable dismiss distinguish edit enable escalate expire feature filter
flag grant hide hidden ignore insert label lift limit lock mute negate note noted open pin promote purge quarantine
reject remove report resolve restore restrict retract reverse revert review revoke sensitive set silence spam sticky
suspend tag takedown undo update upheld uphold warn"""
_OTHERS = """account action all as auto comment content down event false flair from link media message mod no off on
post status take temp thread to topic true up user yes"""


def _any_of(words: str) -> str:
    return "|".join(words.split())


_VERB = rf"(?:un|re|de)?(?:{_any_of(_VERBS)})(?:d|[glnpt]?ed|[glnpt]?ing|s)?"
_OTHER = rf"(?:(?:{_any_of(_OTHERS)})s?|[ #.:_-])"
ACTION_WORD = rf"(?i)^(?:{_OTHER}*(?:{_VERB}{_OTHER}*){{1,3}}|-?[0-9]{{1,3}}|[tfynicud]|true|false|yes|no|on|off)$"
"""Words of moderation, like `unban_user`, or a short code. Anything else could be a name, or another column's text."""
