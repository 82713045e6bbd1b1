"""What the texts of the standing and of the history share."""

from uth_idl.days import from_ms
from uth_reporting.language import _


def moment(ms: int) -> str:
    return from_ms(ms).strftime("%Y-%m-%d %H:%M")


def reason_line(reason: str) -> str:
    """On one line and in quotes, so that users' text cannot pass for ours."""
    return _('The reason given: "{reason}"', reason=" ".join(reason.split()))
